"""From a table and a workload to advice."""

import statistics
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..data.dataset import Dataset, write_table
from ..data.intake.pandas_index import has_labels, with_stored_index
from ..data.sources import Source, UserTable
from ..errors import UserError, is_disk_full
from ..files import require_space, size_of
from ..layouts.parquet import Parquet, WriterDefaults
from ..layouts.sorting import IN_MEMORY_BYTES
from ..measure.estimates import Estimate, geometric_mean, pooled_variance
from ..measure.memory import available_memory
from ..progress import Progress
from ..reporting.names import display
from ..rewriting.code import pyarrow_code
from ..rewriting.plan import as_json, save_plan
from ..units import format_ratio
from ..versions import library_versions
from . import wording
from .advice import Advice, Candidate, Contender, Measured, Timing
from .bench import Bench, Pair, Stored
from .packing import READERS, Packer, size_with
from .page import write_page
from .request import Request
from .search import Search
from .trials import Trial, Trials
from .workload import Statement, default_workload

WRITERS = ("pyarrow", "polars", "duckdb")
LEAST_ROUNDS, PLANNED_ROUNDS, MOST_ROUNDS = 2, 3, 5
# A rewrite is advised only for more than this, so that advice on an advised file is to keep it.
LEAST_SPEEDUP, LEAST_SHRINKING, LEAST_SHRINKING_ALONE = 1.2, 0.12, 0.03
FILES_AT_ONCE = 25
# Each stage plans to end within the budget. Only past this many budgets is a query cut off.
OVERRUN = 1.5


def advise(
    source: Source, dataset: Dataset, request: Request, scratch: Path, progress: Progress
) -> Advice:
    dataset.require_rows_to_measure()
    budget = request.budget_for(dataset)
    deadline = request.started + budget
    workload = request.workload or default_workload(dataset)
    scans = [list(statement.scans(dataset.schema)) for statement in workload]
    in_memory = dataset.memory_bytes() <= IN_MEMORY_BYTES
    spill = 0 if in_memory else dataset.memory_bytes() // 2
    require_space(scratch, FILES_AT_ONCE * size_of(dataset.path) + spill, "the search")
    bench = Bench(
        workload,
        request.engines,
        request.threads,
        scratch,
        request.started + max(OVERRUN * budget, 30),
    )
    builders = (
        min(request.threads, 4, available_memory() // (3 * dataset.memory_bytes() + 10**9))
        if in_memory
        else 1
    )
    stored = dataset
    if has_labels(dataset.schema) and not request.keep_order:  # as `rewrite` will store them
        indexed = with_stored_index(dataset)
        write_table(scratch / "indexed.parquet", indexed.schema, indexed.batches())
        stored = replace(dataset, path=scratch / "indexed.parquet")
    trials = Trials(stored, bench, max(builders, 1))

    progress("Finding the right answers", 0)
    bench.find_answers(stored)
    _require_time(dataset, trials, request, deadline)
    progress("Writing and timing each library's defaults", 0)
    defaults = _defaults(trials)
    before = _as_it_is(source, dataset)
    right = trials.time([before, *defaults])
    if not before.rounds:
        bench.notes.append(f"Your table as it is was left out: {bench.faults[before.label]}.")
        before = replace(
            before,
            label="your table as plain Parquet",
            stored=Stored.at(stored.path),
            bytes=size_of(stored.path),
        )
        right += trials.time([before])
    if not before.rounds:
        raise UserError(
            f"Even on the table as it is, {bench.faults[before.label].removesuffix(' on it')} from one "
            "run to the next. Take out what is random or depends on the rows' order, or, if a "
            "filtered column holds NaN, add `AND NOT isnan(column)`."
        )
    bench.notes += [
        f"{t.label} was left out: {bench.faults[t.label]}." for t in defaults if not t.rounds
    ]
    defaults = [trial for trial in defaults if trial.rounds]

    queried = (
        {c for found in scans for scan in found for c in scan.columns}
        if request.goal != "size"
        else set()
    )
    packer = Packer(READERS[request.readers], queried, request.threads, scratch)
    pace = (
        defaults[0] if defaults else replace(before, write_seconds=1 + dataset.memory_bytes() / 4e8)
    )
    last_round = (
        trials.round_seconds(pace, len(defaults) + 1)
        + trials.round_seconds(before, 1)
        - bench.start_seconds
    )
    search = Search(
        stored,
        scans,
        trials,
        packer,
        request.goal,
        request.keep_order,
        before,
        defaults,
        pace,
        deadline - PLANNED_ROUNDS * last_round - 2 - 0.03 * budget,
        progress,
    )
    layout = search.best()

    progress("Writing the best layout", 0)
    after = trials.write("best layout", layout)
    field = _measure_afresh(trials, [after, before, *defaults], deadline - 2, progress)
    if not after.rounds and layout.order:
        after = trials.write("best layout in the same order", replace(layout, order=None))
        field = _measure_afresh(trials, [after, before, *defaults], deadline - 2, progress)
    if not (after.rounds and before.rounds):
        fault = bench.faults.get(after.label) or bench.faults[before.label]
        raise UserError(
            f"No layout could be proved, as {fault}. Take out what is random or depends on the rows' order."
        )
    return _conclude(source, request, search, field, workload)


def _as_it_is(source: Source, dataset: Dataset) -> Trial:
    """The user's own files, where both engines have a reader for them."""
    origin = source.origin
    if not isinstance(origin, UserTable):
        return Trial("the prepared table", Stored.at(dataset.path), size_of(dataset.path))
    (kind, *others), files = {file.format for file in origin.files}, origin.files
    if others or kind not in ("parquet", "csv") or source.options.rows == dataset.rows:
        return Trial("your table as plain Parquet", Stored.at(dataset.path), size_of(dataset.path))
    paths = [str(file.path.absolute()) for file in files]
    stored = Stored(paths, kind, hive=any(file.partition for file in files))
    return Trial("your table as it is", stored, sum(size_of(file.path) for file in files))


def _defaults(trials: Trials) -> list[Trial]:
    written = []
    for writer in WRITERS:
        try:
            written.append(trials.write(f"{display(writer)}’s defaults", WriterDefaults(writer)))  # type: ignore[arg-type]
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a Polars panic is no Exception
            if is_disk_full(error):
                raise
            trials.bench.notes.append(
                f"{display(writer)} can't write this table, so its defaults were left out."
            )
    return written


def _require_time(dataset: Dataset, trials: Trials, request: Request, deadline: float) -> None:
    """The least that proves anything: the defaults, one sorted file, and two rounds after a first."""
    sample = dataset.sample(65_536)
    started = time.monotonic()
    size_with(Parquet(), sample)
    writing = (time.monotonic() - started) * dataset.rows / len(sample)
    needed = 4.5 * writing + (1 + LEAST_ROUNDS) * trials.bench.start_seconds
    if request.budget and time.monotonic() + needed > deadline + 0.2 * request.budget + 3:
        raise UserError(
            f"Writing and timing even one layout of this table takes about "
            f"{time.monotonic() - request.started + needed:.0f} s. Raise --budget, or take a part of it with --rows."
        )


def _measure_afresh(
    trials: Trials, field: list[Trial], deadline: float, progress: Progress
) -> list[Trial]:
    """The search's own times flatter its winner, which was picked for them."""
    for trial in field:
        trial.rounds = []
    started, first = time.monotonic(), field[0]
    for done in range(MOST_ROUNDS):
        now = time.monotonic()
        if done >= LEAST_ROUNDS and now + (now - started) / done > deadline:
            break
        progress("Measuring it afresh", done / MOST_ROUNDS)
        field = trials.time(field)
        if not first.rounds:
            break
    return field


def _conclude(
    source: Source, request: Request, search: Search, field: list[Trial], workload: list[Statement]
) -> Advice:
    after, before, *defaults = field
    assert after.layout
    pairs = sorted(after.rounds[0])
    usual = pooled_variance(trial.seconds(pair) for trial in field for pair in pairs)

    def estimate(trial: Trial, pair: Pair) -> Estimate:
        return Estimate.of(trial.seconds(pair), usual)

    def overall(trial: Trial) -> Estimate:
        # Queries that share a process vary together, so each process gives one figure.
        def by_round(trial: Trial, engine: str) -> list[float]:
            return [
                statistics.geometric_mean(s for (_, e), s in times.items() if e == engine)
                for times in trial.rounds
            ]

        engines = {engine for _, engine in pairs}
        spread = pooled_variance(by_round(other, engine) for other in field for engine in engines)
        return replace(
            geometric_mean([Estimate.of(by_round(trial, e), spread) for e in engines]),
            value=trial.score,
        )

    def contender(trial: Trial) -> Contender:
        return Contender(trial.label, trial.bytes, trial.write_seconds, Measured.of(overall(trial)))

    timings = []
    for pair in pairs:
        old, new = estimate(before, pair), estimate(after, pair)
        timings.append(
            Timing(
                pair[0] + 1,
                pair[1],
                workload[pair[0]].sql,
                *map(Measured.of, (old, new, old / new)),
            )
        )
    speedup = Measured.of(overall(before) / overall(after))
    keep = not _wins(request.goal, speedup, 1 - after.bytes / before.bytes)
    advice = Advice(
        keep=keep,
        verdict=wording.verdict(keep, speedup, before.bytes, after.bytes),
        dataset=source.origin.label,
        rows=search.dataset.rows,
        goal=request.goal,
        readers=request.readers,
        threads=request.threads,
        rounds=len(after.rounds),
        libraries={name: v for name, v in library_versions().items() if name in WRITERS},
        workload=[statement.sql for statement in workload],
        default_workload=not request.workload,
        before=contender(before),
        after=contender(after),
        defaults=list(map(contender, defaults)),
        speedup=speedup,
        timings=timings,
        best=max(timings, key=lambda timing: timing.speedup.value),
        worst=min(timings, key=lambda timing: timing.speedup.value),
        layout=wording.describe(after.layout),
        why=list(wording.reasons(before, after, search.scans)),
        notes=[*search.trials.bench.notes, *_notes(source, request, search, after)],
        latest_saving=_latest_saving(search, after) if request.readers == "common" else None,
        candidates=[Candidate(trial.label, trial.bytes, trial.score) for trial in search.tried],
        plan=as_json(after.layout),
        code=pyarrow_code(after.layout, search.dataset.schema),
        plan_path=request.plan_path,
        page=request.page,
    )
    save_plan(after.layout, request.plan_path)
    write_page(advice, [statement.without_values for statement in workload])
    return advice


def _wins(goal: str, speedup: Measured, shrinking: float) -> bool:
    faster = speedup.value >= LEAST_SPEEDUP and speedup.low > 1.05
    if goal == "balanced":
        return (faster and shrinking >= 0) or (
            shrinking >= LEAST_SHRINKING and speedup.value >= 0.97
        )
    return faster if goal == "speed" else shrinking >= LEAST_SHRINKING_ALONE


def _latest_saving(search: Search, after: Trial) -> float:
    assert after.layout
    # At a light level, as a strong one would take long.
    layout, rows = replace(after.layout, codec="zstd-3", columns=()), search.sample(after)
    common, latest = (
        replace(search.packer, encodings=READERS[r]).packed(layout, rows)[1] for r in READERS
    )
    return 1 - latest / common


def _notes(source: Source, request: Request, search: Search, after: Trial) -> Iterator[str]:
    if source.options.rows == search.dataset.rows:
        yield f"Only the table’s first {search.dataset.rows:,} rows were used (--rows)."
    faults = search.trials.bench.faults
    for label in faults.keys() - {
        search.source.label,
        *(f"{display(w)}’s defaults" for w in WRITERS),
        "your table as it is",
    }:
        yield f"The layout “{label}” was rejected: {faults[label]}."
    if request.goal == "balanced" and search.tried:
        fastest = min(search.tried, key=lambda trial: trial.score)
        chosen = next((trial for trial in search.tried if trial.layout == after.layout), None)
        if chosen and chosen.score > 1.3 * fastest.score:
            yield (
                f"For --goal speed: in the search, a file that is {wording.resized(after.bytes, fastest.bytes)} "
                f"was about {format_ratio(chosen.score / fastest.score)} faster still."
            )
    if after.layout and after.layout.order:
        yield "The rows change their order, which can slow a query that isn't in the workload."
