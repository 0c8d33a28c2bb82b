"""Our replacement for asv's `run_benchmarks`: prepare, time, and put the outcomes in results."""

import ast
import itertools
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from asv.benchmarks import Benchmarks

from ..measure.outcomes import Outcome
from ..measure.worker import SAMPLING
from ..naming import short_hash
from ..results.records import CaseRecord, estimates_of
from .journal import Journal
from .launcher import Launcher
from .messages import Prepare, Prepared, Settings
from .request import Request
from .results import Results, record_of
from .rounds import MOST_ROUNDS, Rounds
from .turns import Entrant, Pace, Question

FULL_PACE = Pace(seconds=0.05, most=10, least=2, slow_seconds=0.15)
QUICK_PACE = Pace(seconds=0.005, most=2, least=2, slow_seconds=0.02)
QUICK_SAMPLING = SAMPLING | {"warmup_time": 0.003, "repeat": (1, 5, 0.005), "least_samples": 1}
STOCK_ROUNDS = 2
# After the rounds that every case gets, these go to the questions that gain most for their cost.
EXTRA_ROUNDS = 2
EXTRA_ROUND_SHARE = 0.25  # of the time of a whole round
TIMEOUT_FOR_A_MILLION_ROWS = 60.0
log = logging.getLogger("layoutbench")


def run_benchmarks(
    benchmarks: Benchmarks,
    launcher: Launcher,
    results: Results,
    changes: str,
    *,
    extra_params: dict[str, Any] | None = None,
    append_samples: bool = False,
    run_rounds: list[int] | None = None,
    **stock_options: object,
) -> Results:
    request, overrides = launcher.request, dict(extra_params or {})
    cases = selected(benchmarks)
    parts = prepared_parts(launcher, list(cases), usual=not (request.isolate or request.precision))
    prepared, ready = next(parts)
    results.begin(request, prepared, changes)

    name = short_hash(results.identity, prepared.dataset.content)
    journal = Journal(request.workspace.journals / f"{name}.jsonl", cases, resume=request.resume)
    if request.resume and not append_samples and not journal.outcomes:
        cases = {case_id: case for case_id, case in cases.items() if not results.has(case)}

    fixed_rounds = overrides.pop("rounds", None)
    fixed_rounds = 1 if request.quick else fixed_rounds or (request.isolate and STOCK_ROUNDS)

    def rounds_for(question: Question) -> int:
        benchmark = benchmarks[cases[question.entrants[0].case].name]
        count = int(fixed_rounds or benchmark["rounds"]) if benchmark["type"] == "time" else 1
        # With --interleave-rounds, asv asks for one round at a time, counting down.
        return sum(n <= count for n in run_rounds) if run_rounds else count

    rounds = Rounds(journal, request.threads)
    unusable: dict[str, list[Outcome]] = {}
    for part, ids in itertools.chain([(prepared, ready)], parts):
        plans = {case_id: part.plans[case_id] for case_id in ids if case_id in cases}
        unusable |= {case_id: [plan] for case_id, plan in plans.items() if plan.status != "ok"}
        questions = _questions(launcher, part, [c for c in plans if c not in unusable], overrides)
        wanted = [(question, rounds_for(question)) for question in questions]
        suites = ", ".join(dict.fromkeys(case_id.partition(".")[0] for case_id in ids))
        stage = f"Timing {suites}" if prepared.later else "Timing"
        _time(
            rounds, wanted, partial(request.progress, stage), extra=not (fixed_rounds or run_rounds)
        )
        if request.precision:
            _tighten(rounds, [question for question, n in wanted if n > 1], cases, request)

    outcomes = {c: journal.outcomes[c] for c in cases if journal.outcomes[c]} | unusable
    results.add(benchmarks, cases, outcomes, rounds.control, append=append_samples)
    results.journal = journal
    return results


def prepared_parts(
    launcher: Launcher, cases: list[str], *, usual: bool
) -> Iterator[tuple[Prepared, list[str]]]:
    """The cases that are ready, in as many parts as the disk needs. A part's files may be deleted
    to make room for the next one's."""
    request, done = launcher.request, list[str]()
    source, cluster = request.source, replace(request.cluster, local_workers=request.threads)
    table = source.argument, source.options, str(request.workspace.root)
    while len(done) < len(cases):
        message = Prepare(
            launcher.suites,
            cases,
            *table,
            request.threads,
            request.quick,
            cluster.for_dask,
            cluster,
            done,
            usual,
        )
        try:
            prepared = launcher.ask_untimed(message)
        finally:
            launcher.stop()
        not_now = {*done, *prepared.later}
        ready = [case_id for case_id in cases if case_id not in not_now]
        yield prepared, ready
        done = done + ready


def settings_for(request: Request, prepared: Prepared, overrides: Settings) -> Settings:
    sampling = QUICK_SAMPLING if request.quick else {} if request.isolate else SAMPLING
    timeout = TIMEOUT_FOR_A_MILLION_ROWS * max(1, prepared.dataset.rows / 1e6)
    return {"timeout": timeout, **sampling, **overrides, **prepared.settings}


def _questions(
    launcher: Launcher, prepared: Prepared, cases: list[str], overrides: Settings
) -> list[Question]:
    request, by_name = launcher.request, defaultdict(list)
    settings = settings_for(request, prepared, overrides)
    for case_id in cases:
        entrant = Entrant(case_id, case_id, launcher, prepared.plans[case_id].process, settings)
        by_name[prepared.questions.get(case_id, case_id)].append(entrant)
    asvs_way = request.isolate or overrides.keys() & {*SAMPLING, "number"}
    pace = None if asvs_way else QUICK_PACE if request.quick else FULL_PACE
    return [
        Question(entrants, pace if entrants[0].case in prepared.questions else None)
        for entrants in by_name.values()
    ]


def _time(
    rounds: Rounds,
    wanted: list[tuple[Question, int]],
    progress: Callable[[float], object],
    *,
    extra: bool,
) -> None:
    whole = max((count for _, count in wanted), default=0)
    shares = [1.0] * whole + [EXTRA_ROUND_SHARE] * (EXTRA_ROUNDS * extra)
    timed = [question for question, count in wanted if count > 1]
    for number, share in enumerate(shares):
        if number < whole:
            questions = [question for question, count in wanted if number < count]
        else:
            questions = rounds.best_value(timed, share * sum(map(rounds.cost, timed)))

        def report(done: float, before: float = sum(shares[:number]), share: float = share) -> None:
            progress((before + share * done) / sum(shares))

        rounds.run(number, questions, report)


def _tighten(
    rounds: Rounds, questions: list[Question], cases: dict[str, CaseRecord], request: Request
) -> None:
    """More rounds for each question that has a ratio, or a lone time, with too wide an interval."""
    assert request.precision
    outcomes, limit = rounds.journal.outcomes, request.precision / 100

    def loose() -> list[Question]:
        healthy = [[entrant.case for entrant in rounds.healthy(q)] for q in questions]
        ids = list(itertools.chain(*healthy))
        found = estimates_of([record_of(cases[c], outcomes[c]) for c in ids])
        times = dict(zip(ids, found, strict=True))

        def widest(names: list[str]) -> float:
            ratios = [times[a] / times[b] for a, b in itertools.combinations(names, 2)]
            return max((e.margin or 0 for e in ratios or map(times.__getitem__, names)), default=0)

        return [q for q, names in zip(questions, healthy, strict=True) if widest(names) > limit]

    for number in range(EXTRA_ROUNDS + STOCK_ROUNDS, MOST_ROUNDS):
        if not (left := loose()):
            return
        stage = f"Round {number + 1}, for {len(left)} of {len(questions)} questions"
        rounds.run(number, left, partial(request.progress, stage))
    if left := loose():
        log.warning(
            f"{len(left)} of {len(questions)} questions still have a ratio that is known to less than "
            f"{request.precision:g}%, at the limit of {MOST_ROUNDS} rounds. Ask for less, or run "
            "when the machine is quieter."
        )


def selected(benchmarks: Benchmarks) -> dict[str, CaseRecord]:
    """Blank records, by the ids that asv_runner takes."""
    cases = {}
    for name, benchmark in benchmarks.items():
        combinations = list(itertools.product(*benchmark["params"]))
        for index in benchmarks.benchmark_selection[name] or [0]:
            labels = map(ast.literal_eval, combinations[index])
            params = dict(zip(benchmark["param_names"], labels, strict=True))
            cases[f"{name}-{index}"] = CaseRecord(name, params, benchmark["unit"], "ok")
    return cases
