"""From a table and a workload to advice: baselines, the search, and a fresh measurement."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..cluster.setup import Setup
from ..data.dataset import Dataset, write_table
from ..data.intake.pandas_index import labels_to_store, with_stored_index
from ..data.sources import Source, UserTable
from ..engines import require_s3_client
from ..errors import Unsupported, UserError
from ..layouts.parquet import Parquet
from ..layouts.sorting import in_memory_bytes
from ..layouts.uploads import own_folder
from ..measure.verdicts import ROUGHLY, SAME_WITHIN
from ..progress import Progress
from ..resources import available_memory
from ..storage.files import require_space, size_of
from ..storage.s3 import delete_own_folder, is_url, require_writable
from ..workload.kinds import Unusable, Workload, nothing_usable
from .advice import Advice, Candidate
from .baselines import timed_input, written_defaults
from .column_encodings import Clock
from .conclusion import conclude
from .for_size import smallest
from .for_speed import UNSORTED, fastest
from .inputs import Folder, has_lasting_int96, is_plain_parquet, survey
from .preparation import prepared, random_rows
from .proof import LEAST_ROUNDS, PLANNED_ROUNDS, Proof
from .request import Request
from .search import Search, searched
from .timer import Timer
from .trials import Trial, Trials

FILES_AT_ONCE = 14
MAX_BUILDERS = 4
BUILDER_COPIES, BUILDER_BYTES = 3, 10**9  # each holds copies of the table, and more
# Shares of the budget: left unplanned; for the first answers, which decides how many kinds are
# timed; for one query; and for the defaults.
SPARE_SHARE, ANSWERS_SHARE, QUERY_SHARE, DEFAULTS_SHARE = 0.02, 0.2, 0.2, 0.3
LEAST_TIMEOUT, LEAST_ANSWERS_SECONDS = 15, 4  # a short budget is no reason to drop a query
CLOSING_SECONDS = 1.5  # for the advice and its page
PROOF_FILES = 3  # as a rule: the input, the fastest default and the winner
log = logging.getLogger("layoutbench")


def advise(
    source: Source,
    dataset: Dataset,
    workload: Workload,
    request: Request,
    scratch: Path,
    progress: Progress,
    timer_type: type[Timer] = Timer,
    clock: Clock = time.monotonic,
) -> Advice:
    dataset.require_rows_to_measure()
    engines, sitting_out = _with_a_client(request)
    request = replace(request, engines=engines)
    budget = request.budget_for(dataset, len(workload.kinds))
    deadline = request.started + budget - CLOSING_SECONDS
    with _with_own_folder(request.setup, dataset) as setup:
        builders = _builders(dataset, request, scratch)
        dataset = _as_rewritten(dataset, request, scratch)
        progress("Finding the right answers", 0)
        folder, own_files = survey(source, dataset, scratch)
        sample = random_rows(dataset, folder)
        workload = prepared(workload, dataset, sample, sorting=not request.keep_order)
        timeout = max(QUERY_SHARE * budget, LEAST_TIMEOUT)
        timer = timer_type(dataset, engines, request.threads, scratch, timeout, setup)
        workload = _answered(workload, timer, max(ANSWERS_SHARE * budget, LEAST_ANSWERS_SECONDS))
        runs = [kind.runs for kind in workload.kinds]
        trials = Trials(timer, runs, clock, builders, folder, has_lasting_int96(source))

        progress("Writing and timing each library's defaults", 0)
        defaults, untried = written_defaults(trials, clock() + DEFAULTS_SHARE * budget)
        rounds = searched(workload.kinds, request.search_values)
        before = timed_input(own_files, trials, rounds, [] if request.goal == "size" else defaults)
        search = Search(
            request=request,
            kinds=workload.kinds,
            random_rows=sample,
            trials=trials,
            before=before,
            defaults=defaults,
            deadline=deadline - _proof_seconds(request, trials, defaults) - SPARE_SHARE * budget,
            progress=progress,
            script_applies=_script_can_read(source, request, folder),
            untried=untried,
        )
        proof, candidates = _searched_and_proved(search, deadline)
        overrun = clock() - request.started - budget
        advice = conclude(source, workload, proof, candidates, overrun)
    return replace(advice, notes=[*sitting_out, *advice.notes])


def _searched_and_proved(search: Search, deadline: float) -> tuple[Proof, list[Candidate]]:
    trials = search.trials
    if search.request.goal == "size":
        layout = smallest(search)
        search.progress("Writing the best layout", 0)
        finalists = [trials.write("best layout", layout)]
    else:
        finalists, layout = fastest(search), Parquet()
    # Now, as the proof replaces the search's times.
    candidates = [Candidate(t.label, t.bytes, trials.score(t), t.predicted) for t in search.tried]
    rivals = _rivals(search, finalists)
    (proof := Proof(search, [*finalists, *rivals])).run(deadline)
    if not any(trial.layout for trial in proof.files):  # an answer depends on the rows' order
        unsorted = trials.write(UNSORTED, replace(layout, order=None))
        (proof := Proof(search, [unsorted, *rivals])).run(deadline)
    if not (search.before.rounds and any(trial.layout for trial in proof.files)):
        raise UserError(
            f"No layout could be proved: {list(trials.timer.faults.values())[-1]}. Take out what is "
            "random or depends on the rows' order."
        )
    return proof, candidates


def _proof_seconds(request: Request, trials: Trials, defaults: list[Trial]) -> float:
    if request.goal == "size":
        return LEAST_ROUNDS * trials.round_seconds(2 + len(defaults))
    rounds = LEAST_ROUNDS if request.link else PLANNED_ROUNDS  # a link's waits vary little
    return rounds * trials.round_seconds(PROOF_FILES)


def _script_can_read(source: Source, request: Request, folder: Folder) -> bool:
    on_disk = isinstance(source.origin, UserTable) and not is_url(request.arguments[0])
    return on_disk and is_plain_parquet(source, folder)


def _with_a_client(request: Request) -> tuple[list[str], list[str]]:
    """The engines that can read where the files will be, and why the others can't."""
    engines, reasons = [], []
    for engine in request.engines:
        try:
            if request.link:
                require_s3_client(engine)
            engines.append(engine)
        except Unsupported as error:
            reasons.append(f"{error}.")
    if not engines:
        raise UserError(f"{' '.join(reasons)} Choose another --engine, or give --link none.")
    return engines, [f"An engine sat out. {reason}" for reason in reasons]


@contextmanager
def _with_own_folder(setup: Setup, dataset: Dataset) -> Iterator[Setup]:
    """In the user's bucket, for as long as the search lasts."""
    if not setup.storage:
        yield setup
        return
    require_writable(folder := own_folder(dataset, setup.storage, "advice"))
    try:
        yield replace(setup, storage=folder)
    finally:
        delete_own_folder(folder)


def _rivals(search: Search, finalists: list[Trial]) -> list[Trial]:
    """The defaults that may matter to the advice. The others' first timings stand."""
    if search.request.goal == "size":
        return search.defaults
    score, right = search.trials.score, [trial for trial in search.defaults if trial.rounds]
    bar = SAME_WITHIN * min(map(score, right), default=0)
    if not search.request.link:  # where each further file takes long
        bar = max(bar, ROUGHLY * max(map(score, finalists), default=score(search.before)))
    return [trial for trial in right if score(trial) <= bar]


def _answered(workload: Workload, timer: Timer, seconds: float) -> Workload:
    """A kind that no engine can answer keeps its number, and gets no times."""
    queries = [kind.examples[0] for kind in workload.kinds]
    timer.find_answers(queries, seconds)
    unusable, timed = list(workload.unusable), {number for number, _ in timer.pairs}
    for number, kind in enumerate(workload.kinds):
        if kind.runs and number not in timed:
            problem = timer.problems[number, timer.engines[0]]
            unusable.append(
                Unusable(queries[number].sql, kind.runs, str(problem.reason), problem.detail)
            )
    for (number, _), problem in timer.problems.items():
        if (
            number in timed and problem.detail
        ):  # an engine's words may hold values, and aren't published
            log.warning(f"Query {number + 1}: {problem.reason}: {problem.detail}.")
    if not any(workload.kinds[number].runs for number in timed):
        raise nothing_usable(unusable)
    return replace(workload, unusable=unusable)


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
