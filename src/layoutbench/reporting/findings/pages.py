"""Settings below the row group."""

from ..charts import Bars
from ..grid import Grid, SuiteResults
from .claims import claim, observed
from .finding import Answer, finding
from .wording import across_engines, listed, smaller


@finding("Do page size, page version or format version matter?")
def settings(results: SuiteResults) -> Answer:
    times, sizes, pages = results["time_read"], results["track_file_bytes"], results["track_pages"]
    default, constant = pages.details("pyarrow default"), pages.details("constant")
    return Answer(
        f"Pages of 1,000 rows made a file {smaller(sizes['1k rows'], sizes['20k rows'])} pages of "
        f"20,000, and reading it was {across_engines(times, '1k rows', '20k rows', 'reading that')}. "
        f"Version-2 pages were {across_engines(times, 'page v2', '20k rows', 'version 1')}. The "
        "format version is another setting, which decides the types that may be used: 1.0 was "
        f"{across_engines(times, 'format 1.0', '20k rows', '2.6')}. By default pyarrow "
        f"cut {default['values']:,} values into {pages['pyarrow default'].value:.0f} pages.",
        [Bars("Time to read three columns", times)],
        [
            observed(
                "A",
                "pyarrow puts 20,000 values in a page, so 1,048,576 make 53 pages.",
                default["page_values"] == min(20_000, default["values"]),
                f"a page has {default['page_values']:,} values",
            ),
            observed(
                "A",
                "A page of equal values takes 13 bytes before compression.",
                constant["page_bytes"] == 13,
                f"it takes {constant['page_bytes']:,} bytes",
            ),
        ],
    )


@finding("Which engines gain from a page index?")
def page_index(results: SuiteResults) -> Answer:
    times = results["time_one_day"]
    read = times.bytes_read()
    best = _gains(read, "page index", "no index").greatest()
    return Answer(
        f"For one day in a single, sorted row group, {_who_gains(times, 'page index', 'no index')}.",
        [Bars("Time to average one day", times), Bars("Bytes read", times.bytes_read())],
        [
            claim(
                "D",
                "A page index lets a reader skip more finely than row groups do.",
                read,
                ("no index", best),
                ("page index", best),
            )
        ],
    )


@finding("Which engines gain from a Bloom filter?")
def bloom_filter(results: SuiteResults) -> Answer:
    times = results["time_one_id"]
    return Answer(
        "Looking for one id that minimum and maximum values can’t place, "
        f"{_who_gains(times, 'Bloom filter', 'no filter')}.",
        [
            Bars("Time to find one row by a unique id", times),
            Bars("Bytes read", times.bytes_read()),
        ],
        [],
    )


def _gains(times: Grid, feature: str, without: str) -> Grid:
    return times.flipped().of(without).over(times.flipped().of(feature))


def _who_gains(times: Grid, feature: str, without: str) -> str:
    """Bytes tell which engines use the feature at all, and they have no noise."""
    saved = _gains(times.bytes_read(), feature, without).values
    users = [engine for (engine,), ratio in saved.items() if ratio.value > 1.2]
    speed = across_engines(times, feature, without, "the one without", users)
    if not saved:  # this platform counts no bytes
        return f"the file with a {feature} was {speed}"
    if not users:
        return f"no engine read clearly fewer bytes with a {feature}, so any difference in time has another cause"
    others = [engine for (engine,) in saved if engine not in users]
    ignored = f". It saved {listed(others)} few bytes or none" * bool(others)
    return f"a {feature} cut the bytes read in {listed(users)}. That file was {speed}{ignored}"
