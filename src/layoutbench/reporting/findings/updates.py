"""Small changes to a stored table."""

from ...libraries import display
from ..charts import Bars
from ..grid import Grid, SuiteResults
from .claims import claim
from .finding import Answer, finding
from .wording import faster


@finding("What does it cost to add a row, delete a row or add a column?")
def changes(results: SuiteResults) -> Answer:
    times = results["time_change"]
    sentences = [f"To {change}, {_fastest(times.of(change))}." for change in times.labels(1)]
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


def _fastest(times: Grid) -> str:
    store = times.least()
    if store == "parquet":
        return "nothing was clearly faster than Parquet"
    return f"{display(store)} was {faster(times[store], times['parquet'])} Parquet"
