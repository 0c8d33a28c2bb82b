"""Guessing the types of a CSV file."""

from ..charts import Bars, Matrix
from ..grid import SuiteResults
from .claims import observed
from .finding import Answer, finding
from .wording import across_engines, listed

MISREADS = ("changes values", "fails", "leaves text")


@finding("What does it cost to let a reader guess a CSV file’s types?")
def guessing(results: SuiteResults) -> Answer:
    times, misreads = results["time_read"], results["track_misreads"]
    engines = misreads.labels(1)
    cells = {
        table: {engine: misreads.details(table, engine)["guess"] for engine in engines}
        for table in misreads.labels()
    }

    def engines_that(outcome: str) -> str:
        found = [e for e in engines if any(row[e] == outcome for row in cells.values())]
        return listed(found) or "no engine"

    text = (
        "On at least one of these tables, guessing changed values without a word in "
        f"{engines_that('changes values')}, and ended in an error in {engines_that('fails')}. "
        "Here pandas guesses with pyarrow’s parser."
    )
    if any(key[0] == "guessed" for key in times.values):
        speed = across_engines(times, "guessed", "told", "being told")
        text += f" Where a guess was right, it was {speed}."
    return Answer(
        text,
        [
            Matrix(
                "Guessing on the dataset, and on three generated columns", misreads, cells, MISREADS
            ),
            Bars("Time to read CSV", times),
        ],
        [
            observed(
                "A",
                "pyarrow writes 1.0 as 1, so Polars guesses integers and fails at a 0.3 some 80,000 rows on.",
                misreads.details("late decimal", "polars")["guess"] == "fails",
                f"the outcome of its guess was “{cells['late decimal']['polars']}”",
            )
        ],
    )
