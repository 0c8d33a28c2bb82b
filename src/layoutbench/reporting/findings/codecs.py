"""What each Parquet codec saves and costs."""

import math

from ...harness.records import CaseRecord
from ...measure.estimates import Estimate
from ...units import format_number
from ..charts import Bars, Frontier
from ..grid import SuiteResults
from .finding import Answer, claim, faster, finding, size, smaller


@finding("Which codec is worth its time?", headline=True)
def frontier(results: SuiteResults) -> Answer:
    sizes = results["track_file_bytes"]
    read, write = results["time_read"].of("pyarrow"), results["time_write"].of("pyarrow")
    smallest, rows = sizes.least(), write.details("zstd-1")["rows"]
    return Answer(
        f"zstd-1 made a file {smaller(sizes['zstd-1'], sizes['snappy'])} snappy’s, and in pyarrow "
        f"it wrote {faster(write['zstd-1'], write['snappy'])} snappy. The smallest file was "
        f"{smallest}’s, at {size(sizes[smallest])}; reading it was "
        f"{faster(read[smallest], read['zstd-1'])} reading zstd-1’s.",
        [
            Frontier("Size against time to read it all, in pyarrow", sizes, read, "pyarrow"),
            Frontier(
                f"Size against time to write {rows:,} rows, in pyarrow", sizes, write, "pyarrow"
            ),
        ],
        [
            claim(
                "A",
                "zstd needs 20% fewer bytes than snappy.",
                more=sizes["snappy"],
                less=sizes["zstd-1"],
            ),
            claim(
                "A",
                "gzip, at level 9, writes nearly 30× slower than zstd.",
                more=write["gzip-6"],
                less=write["zstd-1"],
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

    def break_even(case: CaseRecord, time: Estimate) -> Estimate:
        """Fetching the bytes that it saves then takes as long as decoding does."""
        gigabits = max(0, sizes["none"].value - sizes[case.params["codec"]].value) * 8 / 1e9
        decoding = time - read["none"]
        if gigabits and (decoding.value <= 0 or (decoding.variance or 0) > 0.25):
            return Estimate(math.inf)  # what decoding costs is lost in the noise
        return Estimate.exactly(gigabits) / decoding

    limits = read.only(*(codec for codec in read.labels() if codec != "none"))
    limits = limits.derive("Gbit/s", break_even)
    zstd, saved = limits["zstd-1"].value, sizes["none"].value - sizes["zstd-1"].value
    pays = (
        "at any bandwidth, as far as the noise lets us tell"
        if math.isinf(zstd)
        else f"on any disk or link slower than {format_number(zstd)} Gbit/s"
    )
    return Answer(
        f"In pyarrow, zstd-1 paid for its decoding {pays}: it saved {size(Estimate(saved))}, and "
        f"reading was {faster(read['zstd-1'], read['none'])} without a codec."
        if saved > 0
        else "zstd-1 saved no bytes on this table, so it paid at no bandwidth.",
        [Bars("A codec pays below this bandwidth, in pyarrow", limits, "pyarrow")],
        [
            claim(
                "A",
                "Decoding costs 24 ms and saves 91 MB, so it pays only below 25 to 30 Gbit/s.",
                more=read["zstd-1"],
                less=read["none"],
            )
        ],
    )
