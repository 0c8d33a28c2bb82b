"""From a table and a workload to advice: baselines, the search, and a fresh measurement."""

import time
from dataclasses import replace
from pathlib import Path

from ..data.dataset import Dataset, write_table
from ..data.intake.pandas_index import has_labels, with_stored_index
from ..data.sources import Source, UserTable
from ..errors import UserError, is_disk_full
from ..files import require_space, size_of
from ..layouts.parquet import Parquet, WriterDefaults
from ..layouts.sorting import in_memory_bytes
from ..measure.memory import available_memory
from ..progress import Progress
from ..reporting.names import display
from ..rewriting.plan import save_plan
from ..units import format_bytes
from .advice import AS_PLAIN_PARQUET, WRITERS, Advice
from .afresh import LEAST_ROUNDS, PLANNED_ROUNDS, measure_afresh
from .bench import Bench, Stored
from .conclusion import conclude
from .for_size import smallest
from .for_speed import fastest
from .packing import READERS, Packer
from .page import write_page
from .request import Request
from .search import SORTING_COST, Search
from .trials import Trial, Trials
from .workload import Statement, default_workload

FILES_AT_ONCE = 14
# Each stage plans to end within the budget. Only past this many budgets is a query cut off.
OVERRUN = 1.5
CLOSING_SECONDS = 1.5  # for the advice and its page


def advise(
    source: Source, dataset: Dataset, request: Request, scratch: Path, progress: Progress
) -> Advice:
    dataset.require_rows_to_measure()
    budget = request.budget_for(dataset)
    workload = [s.spelled_as(dataset.schema) for s in request.workload] or default_workload(dataset)
    deadline = request.started + budget - CLOSING_SECONDS
    cut_off = request.started + max(OVERRUN * budget, 30)
    bench = Bench(workload, request.engines, request.threads, scratch, cut_off)
    trials = _prepare(dataset, request, bench)
    progress("Finding the right answers", 0)
    bench.find_answers(trials.dataset)
    _require_time(trials, request, deadline)

    progress("Writing and timing each library's defaults", 0)
    before, defaults = _baselines(source, dataset, trials, request.goal)
    scans = [list(statement.scans(dataset.schema)) for statement in workload]
    queried = {
        c for found in scans for scan in found for c in scan.columns if request.goal != "size"
    }
    packer = Packer(READERS[request.readers], queried, request.threads)
    # The winner is taken to be no slower than the first default.
    last_round = bench.start_seconds + sum(
        t.round_seconds for t in (before, *defaults, *defaults[:1])
    )
    rounds = LEAST_ROUNDS if request.goal == "size" else PLANNED_ROUNDS
    ready = deadline - rounds * last_round - 0.02 * budget
    search = Search(request, scans, trials, packer, before, defaults, ready, progress)
    layout = smallest(search) if request.goal == "size" else fastest(search)

    for label, attempt in {
        "best layout": layout,
        "best unsorted layout": replace(layout, order=None),
    }.items():
        progress("Writing the best layout", 0)
        after = trials.write(label, attempt)
        field = measure_afresh(trials, [after, before, *defaults], deadline, progress)
        if after.rounds or not layout.order:
            break
    if not (after.rounds and before.rounds and after.layout):
        fault = bench.faults.get(after.label) or bench.faults[before.label]
        raise UserError(
            f"No layout could be proved: {fault}. Take out what is random or depends on the rows' order."
        )
    advice = conclude(source, search, field)
    save_plan(after.layout, request.plan_path)
    write_page(advice, [statement.without_values(dataset.schema) for statement in workload])
    return advice


def _prepare(dataset: Dataset, request: Request, bench: Bench) -> Trials:
    table_bytes, memory = dataset.memory_bytes(), available_memory()
    _require_memory(bench.workload, dataset, memory)
    in_memory = table_bytes <= in_memory_bytes()
    spill = 0 if in_memory else table_bytes // 2
    require_space(bench.scratch, FILES_AT_ONCE * size_of(dataset.path) + spill, "the search")
    if has_labels(dataset.schema) and not request.keep_order:  # as `rewrite` will store them
        indexed, dataset = (
            with_stored_index(dataset),
            replace(dataset, path=bench.scratch / "indexed.parquet"),
        )
        write_table(dataset.path, indexed.schema, indexed.batches())
    builders = min(request.threads, 4, memory // (3 * table_bytes + 10**9)) if in_memory else 1
    return Trials(dataset, bench, max(builders, 1))


def _require_memory(workload: list[Statement], dataset: Dataset, memory: int) -> None:
    for number, statement in enumerate(workload, 1):
        for scan in statement.scans(dataset.schema) if statement.returns_every_row else ():
            if (needed := 2 * dataset.memory_bytes(scan.columns)) > memory:
                raise UserError(
                    f"Query {number} returns every row, which needs about {format_bytes(needed)} of "
                    "memory. Give it a filter or an aggregate, or take a part of the table with --rows."
                )


def _require_time(trials: Trials, request: Request, deadline: float) -> None:
    """For the least that proves anything: the defaults, one sorted file, and their rounds."""
    needed = (len(WRITERS) + SORTING_COST) * trials.plain_write_seconds
    end = time.monotonic() + needed + (1 + LEAST_ROUNDS) * trials.bench.start_seconds
    if request.budget and end > deadline + 0.2 * request.budget + 2 * CLOSING_SECONDS:
        raise UserError(
            f"Writing and timing even one layout of this table takes about {end - request.started + CLOSING_SECONDS:.0f} s. "
            "Raise --budget, or take a part of the table with --rows."
        )


def _baselines(
    source: Source, dataset: Dataset, trials: Trials, goal: str
) -> tuple[Trial, list[Trial]]:
    """The input, and each library's defaults, with one round each. A search for size needs
    times only to plan by, so there the first default stands for all."""
    bench, defaults = trials.bench, []
    for writer in WRITERS:
        try:
            defaults.append(trials.write(f"{display(writer)} default", WriterDefaults(writer)))
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a Polars panic is no Exception
            if is_disk_full(error):
                raise
            bench.notes.append(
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
                f"Even on plain Parquet, {bench.faults[before.label]}. Leave that query out."
            )
    return before, [trial for trial in defaults if trial.rounds]


def _as_it_is(source: Source, dataset: Dataset) -> Trial | None:
    """The user's own files, where every engine has a reader for them."""
    if not isinstance(source.origin, UserTable):
        return Trial("the prepared table", Stored.at(dataset.path), size_of(dataset.path))
    files = source.origin.files
    kind, *others = {file.format for file in files}
    if others or kind not in ("parquet", "csv") or source.options.rows == dataset.rows:
        return None
    paths = [str(file.path.absolute()) for file in files]
    stored = Stored(paths, kind, hive=any(file.partition for file in files))
    return Trial("your table as it is", stored, sum(size_of(file.path) for file in files))
