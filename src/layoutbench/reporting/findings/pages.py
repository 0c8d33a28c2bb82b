"""Settings below the row group."""

from ..charts import Bars
from ..grid import Grid, SuiteResults
from .claims import Claim, claim, not_comparable, observed
from .finding import Answer, finding
from .wording import across_engines, listed, smaller

CLEAR_SAVING = 1.2  # a ratio of bytes read, past which an engine is taken to use a feature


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
    return Answer(
        f"For one day in a single, sorted row group, {_who_gains(times, 'page index', 'no index')}.",
        _time_and_bytes("Time to average one day", times),
        [_skips_finely(times.bytes_read())],
    )


@finding("Which engines gain from a Bloom filter?")
def bloom_filter(results: SuiteResults) -> Answer:
    times = results["time_one_id"]
    return Answer(
        "Looking for one id that minimum and maximum values can’t place, "
        f"{_who_gains(times, 'Bloom filter', 'no filter')}.",
        _time_and_bytes("Time to find one row by a unique id", times),
        [],
    )


def _skips_finely(read: Grid) -> Claim:
    text = "A page index lets a reader skip more finely than row groups do."
    if not read.values:
        return not_comparable("D", text, "This platform doesn’t count the bytes that are read.")
    best = _gains(read, "page index", "no index").greatest()
    return claim("D", text, read, ("no index", best), ("page index", best))


def _time_and_bytes(title: str, times: Grid) -> list[Bars]:
    read = times.bytes_read()
    return [Bars(title, times), Bars(read.title, read)] if read.values else [Bars(title, times)]


def _gains(grid: Grid, feature: str, without: str) -> Grid:
    """For each engine."""
    return grid.flipped().of(without).over(grid.flipped().of(feature))


def _who_gains(times: Grid, feature: str, without: str) -> str:
    """Bytes tell which engines use the feature at all, and they have no noise."""
    saved = _gains(times.bytes_read(), feature, without).values
    users = [engine for (engine,), ratio in saved.items() if ratio.value > CLEAR_SAVING]
    speed = across_engines(times, feature, without, "the one without", users)
    if not saved:  # this platform counts no bytes
        return f"the file with a {feature} was {speed}"
    if not users:
        return f"no engine read clearly fewer bytes with a {feature}, so any difference in time has another cause"
    text = f"a {feature} cut the bytes read in {listed(users)}. That file was {speed}"
    if others := [engine for (engine,) in saved if engine not in users]:
        text += f". It saved {listed(others)} few bytes or none"
    return text
