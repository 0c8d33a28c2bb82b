"""What each Parquet codec saves and costs."""

import math

from ...measure.estimates import Estimate
from ...measure.verdicts import NEGLIGIBLE
from ...results.records import CaseRecord
from ...units import format_number
from ..charts import Bars, Frontier
from ..grid import Grid, SuiteResults
from .choices import Choice
from .claims import NO_INTERVAL, Claim, Verdict, alike, claim, not_comparable, of_size
from .finding import Answer, finding
from .wording import alone, bounds, faster, size, smaller

CLEAR_VARIANCE = 0.1  # a difference of times that is known to within about a factor of two
AFFORDABLE = 1.5  # times snappy's time, to read and to write
GIGABIT = 1e9 / 8  # in bytes
BOUNDS_KEY = "Solid bars are estimates. Bars marked ≥ are lower bounds: decoding was too quick to tell from noise."
BREAK_EVEN = "zstd saves 91 MB for 24 ms of decoding, so it pays below 25 to 30 Gbit/s."


@finding("Which codec is worth its time?", chooses="Codec")
def frontier(results: SuiteResults) -> Answer:
    sizes = results["track_file_bytes"]
    read, write = results["time_read"].of("pyarrow"), results["time_write"].of("pyarrow")
    choice, smallest = _smallest_affordable(sizes, read, write), sizes.least()
    text = (
        f"Of the codecs that pyarrow read and wrote within {AFFORDABLE}× snappy’s time, the smallest "
        f"file came from {choice.pick}: {choice.words}. {choice.aside}"
    )
    if sizes.name(smallest) not in choice.best:
        text += (
            f" {sizes.name(smallest)} made the smallest file, {size(sizes[smallest])}, but reading it was "
            f"{faster(read[smallest], read['snappy'])} with snappy, and writing it "
            f"{alone(faster(write[smallest], write['snappy']))}."
        )
    rows = f"{sizes.table['rows']:,} rows"
    return Answer(
        text,
        [
            Frontier("Size against time to read it all, in pyarrow", sizes, read),
            Frontier(f"Size of {rows} against time to write, in pyarrow", sizes, write),
        ],
        [
            claim("A", "zstd needs 20% fewer bytes than snappy.", sizes, "snappy", "zstd-1"),
            alike("A", "zstd writes in snappy’s time.", write, "zstd-1", "snappy"),
            claim(
                "A",
                "gzip writes nearly 30× slower than zstd.",
                write,
                "gzip-6",
                "zstd-1",
                note="pyarrow’s default level is 9, which is slower.",
            ),
            claim("A", "brotli reads 2.5× slower than zstd.", read, "brotli-5", "zstd-1"),
        ],
        choice,
    )


def _smallest_affordable(sizes: Grid, read: Grid, write: Grid) -> Choice:
    """A codec ties if its file is as small, and it isn't clearly too slow."""
    measured = [key[0] for key in sizes.values if key in read.values and key in write.values]
    costs = {
        codec: [times[codec] / times["snappy"] for times in (read, write)]
        for codec in sorted({"snappy", *measured}, key=lambda codec: (sizes[codec].value, codec))
    }
    best = next(c for c, ratios in costs.items() if all(r.value <= AFFORDABLE for r in ratios))
    tied = [
        codec
        for codec, ratios in costs.items()
        if codec != best
        and sizes[codec].value <= NEGLIGIBLE * sizes[best].value
        and all(bounds(ratio)[0] <= AFFORDABLE for ratio in ratios)
    ]
    rival = "snappy" if "snappy" not in (best, *tied) else list(costs)[-1]
    return Choice(
        best=list(map(sizes.name, (best, *tied))),
        rival="" if rival in (best, *tied) else sizes.name(rival),
        gain=sizes[rival] / sizes[best],
        words=f"{smaller(sizes[best], sizes[rival])} with {sizes.name(rival)}",
        rough=read[best].variance is None,
        aside=f"In pyarrow, reading was {faster(read[best], read[rival])} with {sizes.name(rival)}, "
        f"and writing {alone(faster(write[best], write[rival]))}.",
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
        gigabits = Estimate.exactly(max(0, sizes["none"].value - sizes[codec].value) / GIGABIT)
        if is_clear(codec):
            return gigabits / decoding(codec)
        # The cost is lost in the noise, so take the most that it could be.
        most = bounds(time / read["none"])[1]
        return gigabits / Estimate((most - 1) * read["none"].value) if most > 1 else None

    codecs = [codec for codec in read.labels() if codec != "none" and (codec,) in read.values]
    limits = read.only(*codecs).derive("Gbit/s", break_even)
    at_least = [codec for codec in codecs if not is_clear(codec)]
    pays, verdict = _where_it_pays(
        sizes["none"].value - sizes["zstd-1"].value,
        limits.values.get(("zstd-1",)),
        is_clear=is_clear("zstd-1"),
    )
    here = f"Here, zstd-1 in pyarrow pays {pays}."
    return Answer(
        f"In pyarrow, zstd-1 pays for its decoding {pays}: its file was "
        f"{smaller(sizes['zstd-1'], sizes['none'])} the one without a codec, and reading it was "
        f"{faster(read['zstd-1'], read['none'])} that.",
        [
            Bars(
                "Break-even bandwidth in pyarrow: on a slower link, the codec saves time",
                limits,
                at_least=at_least,
                key=BOUNDS_KEY if at_least else "",
            )
        ],
        [
            not_comparable("A", BREAK_EVEN, here + NO_INTERVAL)
            if read["zstd-1"].variance is None
            else Claim("A", BREAK_EVEN, verdict, here)
        ],
    )


def _where_it_pays(saved: float, limit: Estimate | None, *, is_clear: bool) -> tuple[str, Verdict]:
    """A `limit` that isn't clear is only a lower bound."""
    if saved <= 0:
        return "at no bandwidth", "doesn't hold"
    if limit is None:  # it is also the faster to read
        return "at any bandwidth", of_size(BREAK_EVEN, math.inf, math.inf)
    below = f"below {format_number(limit.value)} Gbit/s"
    if is_clear:
        return below, of_size(BREAK_EVEN, *bounds(limit))
    verdict = of_size(BREAK_EVEN, limit.value, math.inf)
    if verdict != "same direction, larger here":
        verdict = "too close to call"
    return f"{below}, and perhaps above", verdict
