"""Building all that a run's cases need, before any of them is timed."""

import platform
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import psutil
from asv_runner.discovery import get_benchmark_from_name

from ..cases.case import BoundCase, Need
from ..cases.declare import METHOD_VERSION
from ..cases.facts import Fact
from ..cases.needs import memory_needed, memory_to_write
from ..cases.oddities import allowing_for_oddities
from ..cluster.client import connect, shape_of
from ..cluster.spark import require_master
from ..data.dataset import TELLING_ROWS, Dataset
from ..data.fetch import fetch_dataset
from ..data.profile import has_days
from ..data.roles import Role
from ..data.sources import Source, Synthetic, UserTable, parse_source
from ..data.variants import QuickSlice, WithoutViews
from ..engines.queries import ReadGuessing, Sql
from ..errors import Unsupported, UserError
from ..layouts.partitioned import Partitioned, require_reach
from ..libraries import library_versions, require_installed
from ..measure.outcomes import Outcome, outcome_of
from ..measure.worker import Caller
from ..progress import Progress
from ..resources import available_memory
from ..results.records import DatasetRecord
from ..storage.workspace import Workspace
from ..units import format_bytes
from .benchmark_types import TimedCases, TrackedCases
from .disk import DiskPlan
from .messages import Prepare, Prepared
from .questions import name_questions

MAX_BUILDERS = 4
QUOTED_SQL_LENGTH = 200
STAGE = "Preparing files and reference answers"


def prepare(request: Prepare, caller: Caller) -> Prepared:
    source = parse_source(request.data, request.options)
    workspace = Workspace(Path(request.workspace))
    threads, cluster, progress = request.threads, request.clusters, caller.progress
    is_first_part = request.build and not request.done
    if cluster.scheduler:  # before the data, which may take long
        connect(cluster)
    require_master(cluster.master)
    dataset = replace(fetch_dataset(source, workspace, progress), cluster=cluster)
    dataset.require_rows_to_measure()
    if is_first_part and (isinstance(source.origin, UserTable) or source.options.roles):
        caller.send(tell=dataset.describe())
    described, dataset = _describe(source, dataset, request.quick), WithoutViews().of(dataset)

    progress(STAGE, 0)
    planner = _Planner(request, dataset, workspace, available_memory())
    plans = {case_id: outcome_of(partial(planner.plan, case_id)) for case_id in request.cases}
    bound, timed = planner.bound, planner.timed
    if is_first_part:
        _require_an_engine(list(bound.values()), threads, caller)
    if any(isinstance(case.layout, Partitioned) for case in bound.values()):
        require_reach(dataset)
        cluster = replace(cluster, shape=shape_of(connect(cluster), cluster))

    ready: dict[str, BoundCase] = {}
    later = list(bound)
    if request.build:
        disk = DiskPlan(bound, request.done, workspace, request.quick)
        if is_first_part and (forecast := disk.forecast(timed if request.usual else None)):
            caller.send(tell=forecast)
        ready, later = disk.make_room()
        plans |= _build(dataset, ready, threads, planner.memory, progress)
    return Prepared(
        plans=plans,
        settings={
            "table": str(dataset.path),
            "roles": dataset.roles,
            "threads": threads,
            "quick": request.quick,
            "clusters": cluster,
            "cluster": cluster.for_dask,  # for an older commit that is timed on these files
        },
        cluster=cluster.shape,
        dataset=described,
        libraries=library_versions(),
        python=platform.python_version(),
        file_system=_file_system(dataset.path),
        method=METHOD_VERSION,
        questions=name_questions({c: ready[c] for c in ready if c in timed}, planner.memory),
        files={case_id: str(case.path) for case_id, case in ready.items() if case.reads_a_file},
        later=later,
    )


@dataclass
class _Planner:
    request: Prepare
    dataset: Dataset
    workspace: Workspace
    memory: int  # that is free
    bound: dict[str, BoundCase] = field(default_factory=dict)  # the cases that can be run
    timed: set[str] = field(default_factory=set)  # of those

    def plan(self, case_id: str) -> Outcome:
        """Names the process that the case needs, or raises the reason why it can't be run."""
        request = self.request
        benchmark = get_benchmark_from_name(request.suites, case_id, {"quick": request.quick})
        case = benchmark.case(benchmark._current_params)
        is_tracked = isinstance(benchmark, TrackedCases)
        is_peak_memory = is_tracked and not isinstance(case.query, Fact | ReadGuessing)
        if request.quick and (is_peak_memory or not case.conditions.quick):
            raise Unsupported("A quick run leaves out peak memory, cold caches and some slow cases")
        require_installed(case.layout.library)
        case.require_engine(self.workspace.derived)
        with allowing_for_oddities(self.dataset, "Choosing the rows", case.on):
            bound = case.on(self.dataset)
        if (needed := memory_needed(bound)) > self.memory:
            raise Unsupported(
                f"It needs about {format_bytes(needed)} of memory, more than was free"
            )
        self.bound[case_id] = bound
        if isinstance(benchmark, TimedCases):
            self.timed.add(case_id)
        if is_peak_memory:  # which needs a process to itself
            return Outcome(process=case_id)
        return Outcome(process=f"{case.engine}-{case.threads(request.threads)}")


def _require_an_engine(cases: list[BoundCase], threads: int, caller: Caller) -> None:
    """Before the files are built: a user's query that no engine can answer is a mistake."""
    by_query: dict[str, dict[str | None, BoundCase]] = defaultdict(dict)
    for case in cases:
        if isinstance(case.query, Sql):
            by_query[case.query.text][case.case.engine] = case
    for text, by_engine in by_query.items():
        shown, problems = f"`{' '.join(text.split())[:QUOTED_SQL_LENGTH]}`", []
        for case in by_engine.values():
            try:
                case.reference(threads).summary()
            except Unsupported as error:
                problems.append(f"{str(error).replace('the query', shown)}: {error.detail}.")
        if len(problems) == len(by_engine):
            raise UserError(f"{problems[0]} Correct it, or leave it out.")
        for problem in problems:
            caller.send(tell=problem)


def _build(
    dataset: Dataset, cases: dict[str, BoundCase], threads: int, memory: int, progress: Progress
) -> dict[str, Outcome]:
    """Return the outcomes of the cases whose file or reference answer couldn't be had."""
    users: dict[object, list[str]] = defaultdict(list)
    needs: dict[object, tuple[Need, BoundCase]] = {}
    for case_id, case in cases.items():
        for need in case.needs(threads):
            users[need.key].append(case_id)
            needs.setdefault(need.key, (need, case))

    def finished(future: Future[object], need: Need, case: BoundCase) -> Outcome:
        with allowing_for_oddities(
            dataset, need.who, lambda other: need.build(case.case.on(other))
        ):
            future.result()
        return Outcome()

    largest = max(map(memory_to_write, cases.values()), default=0)
    builders = max(1, min(threads, MAX_BUILDERS, memory // (largest + 1)))
    unusable: dict[str, Outcome] = {}
    pool = ThreadPoolExecutor(builders)
    try:
        keys = {pool.submit(need.build, case): key for key, (need, case) in needs.items()}
        for done, future in enumerate(as_completed(keys), 1):
            progress(STAGE, done / len(keys))
            outcome = outcome_of(partial(finished, future, *needs[keys[future]]))
            if outcome.status != "ok":
                unusable |= dict.fromkeys(users[keys[future]], outcome)
    finally:  # an error that ends the run must not wait for every other file
        pool.shutdown(cancel_futures=True)
    return unusable


def _describe(source: Source, dataset: Dataset, quick: bool) -> DatasetRecord:
    return DatasetRecord(
        id=source.id,
        label=source.origin.label + (", first part" if source.options.rows == dataset.rows else ""),
        data=source.data,
        synthetic=isinstance(source.origin, Synthetic),
        content=dataset.path.stem.partition("_")[0],
        rows=dataset.rows,
        columns={column.name: str(column.type) for column in dataset.schema},
        roles={str(role): name for role, name in dataset.roles.items()},
        notes=list(_notes(source, dataset, quick)),
    )


def _notes(source: Source, dataset: Dataset, quick: bool) -> Iterator[str]:
    """What a reader must know so as not to misread this table's figures."""
    if source.options.rows == dataset.rows:
        yield f"Only the table’s first {dataset.rows:,} rows were used (--rows)."
    if dataset.rows < TELLING_ROWS:
        yield "On so few rows, times are mostly the engines’ fixed costs."
    with suppress(Unsupported):
        if not has_days(dataset, time := dataset.column(Role.TIME)):
            yield f"“Time” is the column {time}, and “one day” is a range of it that holds about 1% of the rows."
        elif quick and not has_days(first := QuickSlice().of(WithoutViews().of(dataset)), time):
            yield f"On the first {first.rows:,} rows, “one day” is a range that holds about 1% of them."


def _file_system(path: Path) -> str:
    mounts = [m for m in psutil.disk_partitions(all=True) if path.is_relative_to(m.mountpoint)]
    # Of two mounts on one folder, the later hides the earlier.
    return max(reversed(mounts), key=lambda m: len(m.mountpoint)).fstype if mounts else "unknown"
