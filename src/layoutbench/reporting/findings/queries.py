"""A user's own SQL."""

from ...libraries import display
from ...measure.estimates import Estimate, geometric_mean
from ..charts import Bars
from ..grid import Grid, SuiteResults
from .finding import Answer, finding
from .wording import across_engines

SHOWN_QUERIES = 12


@finding("Which format suits your queries?")
def formats(results: SuiteResults) -> Answer:
    return _each_query(
        results["time_format"], "csv", Bars("File size", results["track_format_bytes"])
    )


@finding("Which codec suits your queries?")
def codecs(results: SuiteResults) -> Answer:
    return _each_query(
        results["time_codec"], "zstd-3", Bars("File size", results["track_codec_bytes"])
    )


@finding("Which order of the rows suits your queries?")
def orders(results: SuiteResults) -> Answer:
    return _each_query(results["time_order"], "as it is")


@finding("Which size of row group suits your queries?")
def row_groups(results: SuiteResults) -> Answer:
    return _each_query(results["time_row_groups"], "131,072 rows")


def _each_query(times: Grid, usual: str, *sizes: Bars) -> Answer:
    """The fastest of the other choices, beside the usual one."""
    times.require_value()
    queries = list(dict.fromkeys(key[-1] for key in times.values))
    sentences, charts = [], []
    for query in queries[:SHOWN_QUERIES]:
        own = times.of(query)
        sql = f"{query}, `{own.table['sql']}`"
        charts.append(Bars(f"Time for {sql}", own))
        gains = {
            label: geometric_mean(ratios).value
            for label in own.labels()
            if label != usual and (ratios := _over(own, label, usual))
        }
        if best := min(gains, key=gains.__getitem__, default=None):
            compared = across_engines(own, best, usual, f"“{display(usual)}”")
            sentences.append(f"For {sql}, “{display(best)}” was {compared}.")
    if more := len(queries[SHOWN_QUERIES:]):
        sentences.append(f"The numbers hold {more} more.")
    return Answer(
        " ".join(sentences) or "Nothing was timed beside the usual choice.", [*charts, *sizes], []
    )


def _over(times: Grid, label: str, usual: str) -> list[Estimate]:
    engines = (e for e in times.labels(1) if {(label, e), (usual, e)} <= times.values.keys())
    return [times[label, engine] / times[usual, engine] for engine in engines]
