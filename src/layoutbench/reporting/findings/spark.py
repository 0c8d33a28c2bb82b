"""What a layout costs in Spark."""

from ..charts import Bars
from ..grid import Grid, SuiteResults
from .claims import claim
from .finding import Answer, finding
from .wording import faster


@finding("In Spark, what does Parquet gain over CSV?")
def formats(results: SuiteResults) -> Answer:
    times = results["time_format_mean"].of("spark")
    return Answer(
        f"Averaging a column of Parquet was {faster(times['parquet'], times['csv'])} of CSV.",
        [Bars("Time to average one column", times)],
        [claim("D", "Spark queries Parquet faster than CSV.", times, "csv", "parquet")],
    )


@finding("In Spark, what do chosen columns and pushdown save?")
def pushdown(results: SuiteResults) -> Answer:
    times = results["time_filter"].of("spark")
    everything = times["everything"]
    return Answer(
        f"Counting one key’s rows in 1 column of {times.details('everything')['columns']} was "
        f"{faster(times['columns'], everything)} in all. With pushdown, Spark read "
        f"{_rows(times, 'pushdown', 'everything')}, and was {faster(times['pushdown'], everything)} without.",
        [Bars("Time to count one key’s rows", times)],
        [
            claim(
                "D", "Reading only the needed columns saves time.", times, "everything", "columns"
            ),
            claim("D", "Pushing a filter down saves time.", times, "everything", "pushdown"),
        ],
    )


@finding("In Spark, what do small files cost?")
def files(results: SuiteResults) -> Answer:
    many = results["time_files_mean"].of("spark")
    return Answer(
        f"Averaging a column of 500 files was {faster(many['500 files'], many['1 file'])} of one.",
        [Bars("Time to average one column", many)],
        [claim("D", "Many small files are slow to query.", many, "500 files", "1 file")],
    )


@finding("In Spark, what does partition pruning save?")
def partitions(results: SuiteResults) -> Answer:
    times = results["time_partitions_day"].of("spark")
    return Answer(
        f"For one day of a table partitioned by month, Spark read {_rows(times, 'by month', '1 file')}, "
        f"and was {faster(times['by month'], times['1 file'])} on one shuffled file.",
        [Bars("Time to average one day", times)],
        [claim("D", "Skipping partitions saves time.", times, "1 file", "by month")],
    )


@finding("In Spark, what does sorting save?")
def order(results: SuiteResults) -> Answer:
    key, day = results["time_order_key"].of("spark"), results["time_order_day"].of("spark")
    unhelped = day.details("by time")["rows_read"] == day.details("shuffled")["rows_read"]
    zoneless = "tz=" not in (kind := _time_type(results)) and kind.startswith("timestamp")
    why = " It skips nothing by times that have no zone." if unhelped and zoneless else ""
    return Answer(
        f"For one key of a file sorted by it, Spark read {_rows(key, 'by key', 'shuffled')}, and was "
        f"{faster(key['by key'], key['shuffled'])} on a shuffled file. For one day of a file sorted "
        f"by time, it read {_rows(day, 'by time', 'shuffled')}, and was "
        f"{faster(day['by time'], day['shuffled'])} on the shuffled one.{why}",
        [Bars("Time to average one key’s rows", key), Bars("Time to average one day", day)],
        [claim("D", "Sorting by a filtered column saves time.", key, "shuffled", "by key")],
    )


def _rows(times: Grid, fewer: str, every: str) -> str:
    return (
        f"{times.details(fewer)['rows_read']:,} rows against {times.details(every)['rows_read']:,}"
    )


def _time_type(results: SuiteResults) -> str:
    dataset = results.run.dataset
    return dataset.columns[dataset.roles["time"]]
