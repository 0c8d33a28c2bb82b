"""What the order of the rows does."""

from ..charts import Bars, Lines, Ranges
from ..grid import Grid, SuiteResults
from .choices import fastest
from .claims import claim, not_comparable, uncalibrated
from .finding import Answer, finding
from .wording import across_engines, faster, size, smaller


@finding("How does the order of the rows change the size?")
def file_size(results: SuiteResults) -> Answer:
    sizes = results["track_file_bytes"].only(
        "published", "by time", "by key", "z-order", "shuffled"
    )
    published, by_time, shuffled = sizes["published"], sizes["by time"], sizes["shuffled"]
    return Answer(
        f"Sorted by time, the file was {smaller(by_time, published)} in the input’s order "
        f"({size(published)}). Shuffled, it was {smaller(shuffled, published)} that.",
        [Bars("File size", sizes)],
        [
            uncalibrated(
                results,
                claim(
                    "A",
                    "Sorting by time shrinks 158 MB to 144 MB: 9% fewer bytes.",
                    sizes,
                    "published",
                    "by time",
                ),
            ),
            uncalibrated(
                results,
                claim("A", "Shuffling grows it to 213 MB: 1.35×.", sizes, "shuffled", "published"),
            ),
        ],
    )


@finding("How does the order change a query for one day?", chooses="Order, for filters on time")
def one_day(results: SuiteResults) -> Answer:
    orders = "by time", "published", "shuffled"
    groups = results["track_one_day_groups"].only(*orders)
    times = results["time_one_day"].only(*orders)
    claims = [
        claim(
            "A",
            "Sorted, 1 row group is left to read; shuffled, 10× as many.",
            groups,
            "shuffled",
            "by time",
        ),
        claim(
            "A",
            "The shuffled file takes nearly 2× the time.",
            times.of("polars"),
            "shuffled",
            "by time",
        ),
    ]
    read = times.bytes_read().of("pyarrow")
    if len(read.values) == len(orders):  # where the platform counts bytes
        text = "It costs about 20× the bytes."
        claims.append(claim("A", text, read, "shuffled", "by time"))
    return Answer(
        f"Sorted by time, a query for one day had to read {groups['by time'].value:.0f} of "
        f"{len(groups.details('by time')['kept'])} row groups, against "
        f"{groups['shuffled'].value:.0f} when shuffled. It was "
        f"{across_engines(times, 'by time', 'shuffled', 'on the shuffled file')}.",
        [Ranges("Each row group’s range of times", groups), Bars("Time to average one day", times)],
        claims,
        fastest(times, "average one day", "published"),
    )


@finding("What do a few stray timestamps cost?")
def strays(results: SuiteResults) -> Answer:
    groups = results["track_one_day_groups"].only("published", "no strays")
    times = results["time_one_day"].only("published", "no strays").of("duckdb")
    dirty, clean = groups["published"], groups["no strays"]
    count = results.run.dataset.rows - groups.details("no strays")["rows"]
    text = "A few stray rows keep a row group from being skipped."
    return Answer(
        f"With its {count:,} stray rows, the file left {dirty.value:.0f} row groups to read for "
        f"one day; without them, {clean.value:.0f}. In DuckDB the clean file was "
        f"{faster(times['no strays'], times['published'])} the other."
        if count
        else "No row of this table has a time far from all the others.",
        [Ranges("Each row group’s range of times", groups)],
        [
            claim("A", text, groups, "published", "no strays")
            if count
            else not_comparable("A", text, "No strays here.")
        ],
    )


@finding("How does the order change a query for one key?", chooses="Order, for filters on a key")
def one_key(results: SuiteResults) -> Answer:
    times, groups = results["time_one_key"], results["track_one_key_groups"]
    return Answer(
        f"Sorted by key, a query for one key had to read {groups['by key'].value:.0f} of the row groups, "
        f"against {groups['published'].value:.0f} in the input’s order. It was "
        f"{across_engines(times, 'by key', 'published', 'in that order')}.",
        [Bars("Time to average one key’s rows", times)],
        [],
        fastest(times, "average one key’s rows", "published"),
    )


@finding("Can one order serve filters on two columns?")
def z_order(results: SuiteResults) -> Answer:
    orders = "by time", "by key", "z-order"
    day, key = (results[f"track_one_{name}_groups"].only(*orders) for name in ("day", "key"))
    times = {
        f"one {n}": results[f"time_one_{n}"].only(*orders).of("duckdb") for n in ("day", "key")
    }
    return Answer(
        f"Z-order left {day['z-order'].value:.0f} row groups to read for a day and "
        f"{key['z-order'].value:.0f} for a key. Sorting by time left {day['by time'].value:.0f} and "
        f"{key['by time'].value:.0f}; sorting by key, {day['by key'].value:.0f} and "
        f"{key['by key'].value:.0f}.",
        [
            Bars("Row groups left to read", Grid.stack("filter", {"one day": day, "one key": key})),
            Bars("Time in DuckDB", Grid.stack("filter", times)),
        ],
        [
            claim(
                "D",
                "Z-order skips groups for a day, where an order by key can’t.",
                day,
                "by key",
                "z-order",
            ),
            claim(
                "D",
                "It also skips groups for a key, where an order by time can’t.",
                key,
                "by time",
                "z-order",
            ),
        ],
    )


@finding("How narrow must a filter be for sorting to help?")
def selectivity(results: SuiteResults) -> Answer:
    times = results["time_selectivity"].of("duckdb")
    by_time, shuffled = times.of("by time"), times.of("shuffled")
    return Answer(
        f"In DuckDB, for 1% of the rows the sorted file was {faster(by_time['1%'], shuffled['1%'])} "
        f"the shuffled one; for 30%, {faster(by_time['30%'], shuffled['30%'])} it; and for all of "
        f"them, {faster(by_time['100%'], shuffled['100%'])} it.",
        [
            Lines(
                "Time to average a range of times, in DuckDB",
                times,
                "rows in the range (log scale)",
            )
        ],
        [],
    )


@finding("Does sorting help without statistics?")
def no_statistics(results: SuiteResults) -> Answer:
    times = results["time_one_day"].only("by time", "no statistics", "shuffled")
    return Answer(
        "Without its minimum and maximum values, the sorted file was "
        f"{across_engines(times, 'no statistics', 'by time', 'with them')}.",
        [Bars("Time to average one day", times)],
        [],
    )
