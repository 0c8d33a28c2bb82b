"""Feeding a training loop."""

from ...units import format_value
from ..charts import Bars
from ..grid import SuiteResults
from .claims import claim
from .finding import Answer, finding
from .wording import faster, size


@finding("What does one shuffled training epoch cost?")
def epoch(results: SuiteResults) -> Answer:
    times, memory = results["time_epoch"].of("pyarrow"), results["track_epoch_memory"].of("pyarrow")
    speed = times.rows_a_second()
    text = (
        f"An epoch over three columns of Parquet was {faster(times['parquet'], times['csv'])} over "
        f"CSV, at {format_value(speed['parquet'].value, speed.unit)}."
    )
    charts = [Bars("Rows a second", speed)]
    if len(memory.values) == len(memory.cases):
        text += f" It needed {size(memory['parquet'])} of memory, against {size(memory['csv'])}."
        charts.append(Bars("Peak memory", memory))
    return Answer(
        text
        + " Parquet’s shuffle is the weaker: row groups in random order, then the rows in each.",
        charts,
        [
            claim(
                "A",
                "CSV is parsed whole at each epoch; Parquet fetches only what is needed.",
                times,
                "csv",
                "parquet",
            )
        ],
    )
