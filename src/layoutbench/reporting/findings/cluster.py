"""What a layout costs on a Dask cluster."""

from ..charts import Bars
from ..grid import SuiteResults
from .claims import claim, observed
from .finding import Answer, finding
from .wording import faster, seconds


@finding("On a cluster, what does a distinct count gain from Parquet?")
def distinct(results: SuiteResults) -> Answer:
    times = results["time_distinct"].of("dask")
    csv, parquet, columns = times["csv"], times["parquet"], times["columns"]
    return Answer(
        f"On {_workers(times.details('csv')['workers'])}, counting the keys from Parquet was "
        f"{faster(parquet, csv)} from CSV. Reading 1 column of {times.details('parquet')['columns']} "
        f"was {faster(columns, parquet)} reading all. Left to itself, Dask took {seconds(times['automatic'])}.",
        [Bars("Time to count distinct keys", times)],
        [
            claim(
                "E", "Parquet takes 32.4 s for CSV’s 131 s: 4.0× faster.", times, "csv", "parquet"
            ),
            claim(
                "E", "Reading one column leaves 29.8 s: 1.09× faster.", times, "parquet", "columns"
            ),
        ],
    )


@finding("On a cluster, what does a narrow filter gain from pushdown?")
def pushdown(results: SuiteResults) -> Answer:
    times, left = results["time_filter"].of("dask"), results["track_rows_left"]
    parquet, pushed, both = times["parquet"], times["pushdown"], times["both"]
    rows, answer = left["parquet"].value, left.details("parquet")["answer"]
    return Answer(
        f"With pushdown, Dask read {times.details('pushdown')['partitions']} of "
        f"{times.details('parquet')['partitions']} partitions, and was {faster(pushed, parquet)} without. "
        f"With one column as well, it was {faster(both, times['csv'])} on CSV. Statistics alone left "
        f"{rows:,.0f} rows; the answer was {answer:,}.",
        [Bars("Time to count one day’s rows", times)],
        [
            claim("E", "Parquet takes 95 s for CSV’s 189 s: 2.0× faster.", times, "csv", "parquet"),
            claim("E", "Pushdown leaves 3.7 s: 26× faster.", times, "parquet", "pushdown"),
            claim("E", "One column as well leaves 2.2 s: 1.7× faster.", times, "pushdown", "both"),
            observed(
                "E",
                "Statistics leave more rows to read than the answer has.",
                rows > answer,
                f"they left {rows:,.0f} rows for {answer:,}",
            ),
        ],
    )


@finding("What do more workers give?")
def scaling(results: SuiteResults) -> Answer:
    times = results["time_scaling"].of("dask")
    most = max((key[0] for key in times.values), key=int, default="1")
    one = times["1"]
    text = (
        f"Counting the keys in CSV on {_workers(int(most))} was {faster(times[most], one)} on one."
        if most != "1"
        else f"The cluster had one worker, which took {seconds(one)} to count the keys in CSV."
    )
    return Answer(text, [Bars("Time by the number of workers", times)], [])


def _workers(count: int) -> str:
    return "1 worker" if count == 1 else f"{count} workers"
