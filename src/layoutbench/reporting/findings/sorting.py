"""What the order of the rows does."""

from ..charts import Bars, Ranges
from ..grid import SuiteResults
from .finding import (
    Answer,
    across_engines,
    claim,
    finding,
    size,
    smaller,
    uncalibrated,
)


@finding("How does the order of the rows change the size?")
def file_size(results: SuiteResults) -> Answer:
    sizes = results["track_file_bytes"].only("published", "by time", "by key", "shuffled")
    published, by_time, shuffled = sizes["published"], sizes["by time"], sizes["shuffled"]
    return Answer(
        f"Sorted by time, the file was {smaller(by_time, published)} in the published order "
        f"({size(published)}). Shuffled, it was {smaller(shuffled, published)} that.",
        [Bars("File size", sizes)],
        [
            uncalibrated(
                results,
                claim("A", "Sorting by time shrinks 158 MB to 144.", more=published, less=by_time),
            ),
            uncalibrated(
                results, claim("A", "Shuffling grows it to 213 MB.", more=shuffled, less=published)
            ),
        ],
    )


@finding("How does the order change a query for one day?", headline=True)
def one_day(results: SuiteResults) -> Answer:
    orders = "by time", "published", "shuffled"
    groups = results["track_one_day_groups"].only(*orders)
    times = results["time_one_day"].only(*orders)
    claims = [
        claim(
            "A",
            "Sorting leaves 1 row group of 10 to read, against all 10.",
            more=groups["shuffled"],
            less=groups["by time"],
        ),
        claim(
            "A",
            "The shuffled file takes nearly twice the time.",
            more=times["shuffled", "polars"],
            less=times["by time", "polars"],
        ),
    ]
    read = times.bytes_read().of("pyarrow")
    if len(read.values) == len(orders):  # where the platform counts bytes
        text = "It costs about 20× the bytes."
        claims.append(claim("A", text, more=read["shuffled"], less=read["by time"]))
    return Answer(
        f"Sorted by time, statistics left {groups['by time'].value:.0f} of the row groups to read, "
        f"against {groups['shuffled'].value:.0f} when shuffled. The query was "
        f"{across_engines(times, 'by time', 'shuffled', 'on the shuffled file')}.",
        [Ranges("Each row group’s range of times", groups), Bars("Time to average one day", times)],
        claims,
    )
