"""What each Parquet codec saves and costs."""

from ...measure.estimates import Estimate
from ...results.records import CaseRecord
from ...units import format_number
from ..charts import Bars, Frontier
from ..grid import SuiteResults
from .finding import Answer, alike, bounds, claim, faster, finding, size, smaller

CLEAR_VARIANCE = 0.1  # a difference of times that is known to within about a factor of two


@finding("Which codec is worth its time?", headline=True)
def frontier(results: SuiteResults) -> Answer:
    sizes = results["track_file_bytes"]
    read, write = results["time_read"].of("pyarrow"), results["time_write"].of("pyarrow")
    smallest, rows = sizes.least(), write.details("zstd-1")["rows"]
    return Answer(
        f"zstd-1 made a file {smaller(sizes['zstd-1'], sizes['snappy'])} snappy’s, and writing it "
        f"in pyarrow was {faster(write['zstd-1'], write['snappy'])} with snappy. The smallest file was "
        f"{smallest}’s, at {size(sizes[smallest])}; reading it was "
        f"{faster(read[smallest], read['zstd-1'])} reading zstd-1’s.",
        [
            Frontier("Size against time to read it all, in pyarrow", sizes, read),
            Frontier(f"Size against time to write {rows:,} rows, in pyarrow", sizes, write),
        ],
        [
            claim(
                "A",
                "zstd needs 20% fewer bytes than snappy.",
                more=sizes["snappy"],
                less=sizes["zstd-1"],
            ),
            alike("A", "zstd writes in snappy’s time.", write["zstd-1"], write["snappy"]),
            claim(
                "A",
                "gzip writes nearly 30× slower than zstd.",
                more=write["gzip-6"],
                less=write["zstd-1"],
                here="at level 6, not pyarrow’s default of 9",
            ),
            claim(
                "A",
                "brotli reads 2.5× slower than zstd.",
                more=read["brotli-5"],
                less=read["zstd-1"],
            ),
        ],
    )


@finding("Below which bandwidth does compression pay?")
def bandwidth(results: SuiteResults) -> Answer:
    sizes, read = results["track_file_bytes"], results["time_read"].of("pyarrow")

    def decoding(codec: str) -> Estimate:
        return read[codec] - read["none"]

    def is_clear(codec: str) -> bool:
        cost = decoding(codec)
        return cost.value > 0 and cost.variance is not None and cost.variance < CLEAR_VARIANCE

    def break_even(case: CaseRecord, time: Estimate) -> Estimate | None:
        """Fetching the bytes that a codec saves then takes as long as decoding does."""
        codec = case.params["codec"]
        gigabits = Estimate.exactly(max(0, sizes["none"].value - sizes[codec].value) * 8 / 1e9)
        if is_clear(codec):
            return gigabits / decoding(codec)
        # The cost is lost in the noise, so take the most that it could be.
        most = bounds(time / read["none"])[1]
        return gigabits / Estimate((most - 1) * read["none"].value) if most > 1 else None

    codecs = [codec for codec in read.labels() if codec != "none" and (codec,) in read.values]
    limits = read.only(*codecs).derive("Gbit/s", break_even)
    saved = sizes["none"].value - sizes["zstd-1"].value
    pays = "at any bandwidth"  # it is clearly the faster to read
    if zstd := limits.values.get(("zstd-1",)):
        limit = f"{'' if is_clear('zstd-1') else 'at least '}{format_number(zstd.value)}"
        pays = f"on disks and links of up to {limit} Gbit/s"
    at_least = [codec for codec in codecs if not is_clear(codec)]
    return Answer(
        f"In pyarrow, zstd-1 paid for its decoding {pays}: it saved {size(Estimate(saved))}, and "
        f"reading was {faster(read['zstd-1'], read['none'])} without a codec."
        if saved > 0
        else "zstd-1 saved no bytes on this table, so it paid at no bandwidth.",
        [Bars("A codec pays below this bandwidth, in pyarrow", limits, at_least=at_least)],
        [
            claim(
                "A",
                "Decoding costs 24 ms and saves 91 MB, so it pays only below 25 to 30 Gbit/s.",
                more=read["zstd-1"],
                less=read["none"],
            )
        ],
    )
