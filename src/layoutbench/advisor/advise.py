"""From a table and a workload to advice: baselines, the search, and a fresh measurement."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from ..data.dataset import Dataset, write_table
from ..data.intake.pandas_index import labels_to_store, with_stored_index
from ..data.intake.parquet_file import keeps_int96, read_parquet
from ..data.sources import Source, UserTable
from ..engines.workload import Statement, default_workload
from ..errors import UserError
from ..layouts.layout import Stored
from ..layouts.parquet import Parquet, WriterDefaults
from ..layouts.plan import save_plan
from ..layouts.sorting import in_memory_bytes
from ..libraries import display
from ..measure.outcomes import Outcome, outcome_of
from ..progress import Progress
from ..resources import available_memory
from ..storage.files import require_space, size_of
from ..storage.location import Location
from ..units import format_bytes
from .advice import AS_PLAIN_PARQUET, WRITERS, Advice
from .column_encodings import READERS, Clock, EncodingChooser
from .conclusion import conclude
from .confirmation import LEAST_ROUNDS, PLANNED_ROUNDS, confirm
from .for_size import smallest
from .for_speed import fastest
from .request import Request
from .search import SORTING_COST, Search
from .timer import Timer
from .trials import Trial, Trials

FILES_AT_ONCE = 14
MAX_BUILDERS = 4
BUILDER_COPIES, BUILDER_BYTES = 3, 10**9  # each holds copies of the table, and more
# Each stage plans to end within the budget. Only past this many budgets is a query cut off.
OVERRUN, LEAST_CUT_OFF = 1.5, 30
SPARE_SHARE, TOLERATED_SHARE = 0.02, 0.2  # of the budget: left unplanned, and overrun at worst
CLOSING_SECONDS = 1.5  # for the advice and its page


def advise(
    source: Source,
    dataset: Dataset,
    request: Request,
    scratch: Path,
    progress: Progress,
    timer_type: type[Timer] = Timer,
    clock: Clock = time.monotonic,
) -> Advice:
    dataset.require_rows_to_measure()
    budget = request.budget_for(dataset)
    workload = [s.spelled_as(dataset.schema) for s in request.workload] or default_workload(dataset)
    deadline = request.started + budget - CLOSING_SECONDS
    cut_off = request.started + max(OVERRUN * budget, LEAST_CUT_OFF)
    _require_memory(workload, dataset)
    builders = _builders(dataset, request, scratch)
    dataset = _as_rewritten(dataset, request, scratch)
    queries = [statement.bind(dataset) for statement in workload]
    timer = timer_type(dataset, queries, request.engines, request.threads, scratch, cut_off)
    trials = Trials(timer, clock, builders, _keeps_int96(source))
    progress("Finding the right answers", 0)
    timer.find_answers()
    _require_time(trials, request, deadline)

    progress("Writing and timing each library's defaults", 0)
    before, defaults = _baselines(source, dataset, trials, request.goal)
    scans = [list(statement.scans(dataset.schema)) for statement in workload]
    queried = {
        c for found in scans for scan in found for c in scan.columns if request.goal != "size"
    }
    chooser = EncodingChooser(READERS[request.readers], queried, request.threads, clock)
    # The winner is taken to be no slower than the first default.
    last_round = timer.start_seconds + sum(
        t.round_seconds for t in (before, *defaults, *defaults[:1])
    )
    rounds = LEAST_ROUNDS if request.goal == "size" else PLANNED_ROUNDS
    ready = deadline - rounds * last_round - SPARE_SHARE * budget
    search = Search(request, scans, trials, chooser, before, defaults, ready, progress)
    layout = smallest(search) if request.goal == "size" else fastest(search)

    attempts = {"best layout": layout, "best unsorted layout": replace(layout, order=None)}
    for label, attempt in attempts.items():
        progress("Writing the best layout", 0)
        after = trials.write(label, attempt)
        field = confirm(trials, [after, before, *defaults], deadline, progress)
        if after.rounds or not layout.order:
            break
    if not (after.rounds and before.rounds and after.layout):
        fault = timer.faults.get(after.label) or timer.faults[before.label]
        raise UserError(
            f"No layout could be proved: {fault}. Take out what is random or depends on the rows' order."
        )
    advice = conclude(source, search, field)
    save_plan(after.layout, request.plan_path)
    return advice


def _builders(dataset: Dataset, request: Request, scratch: Path) -> int:
    """How many files can be written at once."""
    table_bytes = dataset.memory_bytes()
    in_memory = table_bytes <= in_memory_bytes()
    spill = 0 if in_memory else table_bytes // 2
    require_space(scratch, FILES_AT_ONCE * size_of(dataset.path) + spill, "the search")
    fitting = available_memory() // (BUILDER_COPIES * table_bytes + BUILDER_BYTES)
    return max(min(request.threads, MAX_BUILDERS, fitting), 1) if in_memory else 1


def _as_rewritten(dataset: Dataset, request: Request, scratch: Path) -> Dataset:
    (labels,) = labels_to_store([dataset.schema], [dataset.rows])
    if request.keep_order or not labels:
        return dataset
    indexed = with_stored_index(dataset, labels)
    write_table(path := scratch / "indexed.parquet", indexed.schema, indexed.batches())
    return replace(dataset, path=path)


def _keeps_int96(source: Source) -> bool:
    files = source.origin.files if isinstance(source.origin, UserTable) else []
    paths = [file.path for file in files if file.format == "parquet"][:1]
    return any(keeps_int96(pq.read_metadata(path), read_parquet(path).schema) for path in paths)


def _require_memory(workload: list[Statement], dataset: Dataset) -> None:
    for number, statement in enumerate(workload, 1):
        for scan in statement.scans(dataset.schema) if statement.returns_every_row else ():
            if (needed := 2 * dataset.memory_bytes(scan.columns)) > available_memory():
                raise UserError(
                    f"Query {number} returns every row, which needs about {format_bytes(needed)} of "
                    "memory. Give it a filter or an aggregate, or take a part of the table with --rows."
                )


def _require_time(trials: Trials, request: Request, deadline: float) -> None:
    """For the least that proves anything: the defaults, one sorted file, and their rounds."""
    needed = (len(WRITERS) + SORTING_COST) * trials.plain_write_seconds
    end = trials.clock() + needed + (1 + LEAST_ROUNDS) * trials.timer.start_seconds
    if request.budget and end > deadline + TOLERATED_SHARE * request.budget + 2 * CLOSING_SECONDS:
        raise UserError(
            f"Writing and timing even one layout of this table takes about {end - request.started + CLOSING_SECONDS:.0f} s. "
            "Raise --budget, or take a part of the table with --rows."
        )


def _baselines(
    source: Source, dataset: Dataset, trials: Trials, goal: str
) -> tuple[Trial, list[Trial]]:
    """The input, and each library's defaults, with one round each. A search for size needs
    times only to plan by, so there the first default stands for all."""
    timer, defaults = trials.timer, []

    def write_default(writer: Any) -> Outcome:
        defaults.append(trials.write(f"{display(writer)} default", WriterDefaults(writer)))
        return Outcome()

    for writer in WRITERS:
        if outcome_of(partial(write_default, writer)).reason:
            timer.notes.append(
                f"{display(writer)} can't write this table, so its default was left out."
            )
    if defaults:
        trials.plain_write_seconds = max(trials.plain_write_seconds, defaults[0].write_seconds or 0)
    before = _as_it_is(source, dataset)
    timed = defaults[: 1 if goal == "size" else None]
    trials.time([before, *timed] if before else timed)
    for trial in defaults[len(timed) :]:
        trial.rounds = timed[0].rounds
    if not (before and before.rounds):
        before = replace(trials.write(AS_PLAIN_PARQUET, Parquet()), layout=None)
        if not trials.time([before]):
            raise UserError(
                f"Even on plain Parquet, {timer.faults[before.label]}. Leave that query out."
            )
    return before, [trial for trial in defaults if trial.rounds]


def _as_it_is(source: Source, dataset: Dataset) -> Trial | None:
    """The user's own files, where every engine has a reader for them."""
    if not isinstance(source.origin, UserTable):
        prepared = Stored("parquet", Location.of(dataset.path))
        return Trial("the prepared table", prepared, size_of(dataset.path))
    files = source.origin.files
    kind, *others = {file.format for file in files}
    if others or kind not in ("parquet", "csv") or source.options.rows == dataset.rows:
        return None
    stored = Stored(kind, Location.of(files[0].path), typed=False)
    if (keys := tuple(dict.fromkeys(key for file in files for key in file.partition))) or files[1:]:
        names = tuple(str(file.path.relative_to(source.origin.path)) for file in files)
        stored = Stored(kind, Location.of(source.origin.path), True, names, keys, typed=False)
    return Trial("your table as it is", stored, sum(size_of(file.path) for file in files))
