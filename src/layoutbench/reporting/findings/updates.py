"""Small changes to a stored table."""

from ...libraries import display
from ..charts import Bars
from ..grid import SuiteResults
from .claims import claim
from .finding import Answer, finding
from .wording import faster


@finding("What does it cost to add a row, delete a row or add a column?")
def changes(results: SuiteResults) -> Answer:
    times = results["time_change"]
    best = {change: times.of(change).least() for change in times.labels(1)}
    sentences = [
        f"To {change}, {display(store)} was {faster(times[store, change], times['parquet', change])} Parquet."
        if store != "parquet"
        else f"To {change}, nothing was faster than Parquet."
        for change, store in best.items()
    ]
    claims = {
        "add a row": ("A", "Adding a row"),
        "delete a row": ("E", "Deleting a row"),
        "add a column": ("E", "Adding a column"),
    }
    return Answer(
        f"{' '.join(sentences)} The table had {times.table['rows']:,} rows, and a rewrite grows with it.",
        [Bars("Time to make one change durably", times)],
        [
            claim(
                source,
                f"{what} means rewriting a Parquet file, which a database spares.",
                times.of(change),
                "parquet",
                "sqlite",
            )
            for change, (source, what) in claims.items()
        ],
    )
