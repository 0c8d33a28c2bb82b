"""What a layout has to beat: the user's table, and each library's defaults."""

from dataclasses import replace
from functools import partial

from ..errors import UserError
from ..layouts.parquet import Parquet, WriterDefaults
from ..libraries import display
from ..measure.outcomes import Outcome, outcome_of
from ..workload.statement import Statement
from .advice import AS_PLAIN_PARQUET, WRITERS
from .inputs import OwnFiles
from .trials import Trial, Trials


def written_defaults(trials: Trials, deadline: float) -> tuple[list[Trial], list[str]]:
    """Each library's, and what there was no time for. One that can't write the table is a fault."""
    defaults: list[Trial] = []
    untried = []

    def write(label: str, layout: WriterDefaults) -> Outcome:
        defaults.append(trials.write(label, layout))
        trials.plain_write_seconds = max(trials.plain_write_seconds, defaults[0].write_seconds or 0)
        return Outcome()

    for writer in WRITERS:
        label = f"{display(writer)} default"
        if defaults and trials.clock() + trials.plain_write_seconds > deadline:
            untried.append(f"the {label}")
        elif outcome_of(partial(write, label, WriterDefaults(writer))).reason:
            trials.timer.faults[label] = f"{display(writer)} can't write this table"
    return defaults, untried


def timed_input(
    own: OwnFiles | None, trials: Trials, rounds: dict[int, list[Statement]], beside: list[Trial]
) -> Trial:
    """These first timings calibrate the model."""
    before = own and Trial(own.label, own.stored, own.bytes, partitions=trials.folder.keys)
    if files := [before, *beside] if before else beside:
        trials.time(files, rounds)
    if not (before and before.rounds):
        before = replace(trials.write(AS_PLAIN_PARQUET, Parquet()), layout=None)
        if not trials.time([before], rounds):
            raise UserError(
                f"Even on plain Parquet, {trials.timer.faults[before.label]}. Leave that query out."
            )
    return before
