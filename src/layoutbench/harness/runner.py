"""Our replacement for asv's `run_benchmarks`: prepare, time, and put the outcomes in results."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from asv.benchmarks import Benchmarks

from ..measure.outcomes import Outcome
from ..measure.worker import SAMPLING
from ..naming import short_hash
from ..results.records import CaseRecord
from .case_ids import benchmark_of, suite_of
from .journal import Journal
from .launcher import Launcher
from .messages import Prepared, Settings
from .parts import Part, only_planned, prepared_parts
from .request import Request
from .results import Results
from .rounds import Rounds
from .schedule import STOCK_ROUNDS, tighten, time_in_rounds
from .turns import Entrant, Pace, Question, is_jvm

FULL_PACE = Pace(seconds=0.05, most=10, least=2, slow_seconds=0.15)
QUICK_PACE = Pace(seconds=0.005, most=2, least=2, slow_seconds=0.02)
QUICK_SAMPLING = SAMPLING | {"warmup_time": 0.003, "repeat": (1, 5, 0.005), "least_samples": 1}
TIMEOUT_FOR_A_MILLION_ROWS = 60.0
JVM_TIMEOUT = 240.0  # more: on a busy runner, its start and warm-up alone take over a minute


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
    chosen = selected(benchmarks)
    journal, cases, parts = _start(launcher, results, chosen, changes, append=append_samples)

    fixed_rounds = overrides.pop("rounds", None)
    if request.quick:
        fixed_rounds = 1
    elif request.isolate and not fixed_rounds:
        fixed_rounds = STOCK_ROUNDS

    def rounds_for(question: Question) -> int:
        benchmark = benchmarks[cases[question.entrants[0].case].name]
        count = int(fixed_rounds or benchmark["rounds"]) if benchmark["type"] == "time" else 1
        # With --interleave-rounds, asv asks for one round at a time, counting down.
        return sum(n <= count for n in run_rounds) if run_rounds else count

    rounds = Rounds(journal, request.threads)
    unusable: dict[str, list[Outcome]] = {}
    for prepared, ready in parts:
        plans = {case_id: prepared.plans[case_id] for case_id in ready if case_id in cases}
        unusable |= {case_id: [plan] for case_id, plan in plans.items() if plan.status != "ok"}
        usable = [case_id for case_id in plans if case_id not in unusable]
        questions = _questions(launcher, prepared, usable, overrides)
        wanted = [(question, rounds_for(question)) for question in questions]
        suites = ", ".join(dict.fromkeys(map(suite_of, usable)))
        stage = f"Timing {suites}" if len(ready) < len(chosen) else "Timing"
        extra = not (fixed_rounds or run_rounds)
        time_in_rounds(rounds, wanted, partial(request.progress, stage), extra=extra)
        if request.precision:
            tighten(rounds, [question for question, n in wanted if n > 1], cases, request)
        journal.mark_complete(usable)

    outcomes = {c: journal.outcomes[c] for c in cases if journal.outcomes[c]} | unusable
    results.add(benchmarks, cases, outcomes, rounds.control, append=append_samples)
    results.journal = journal
    return results


def _start(
    launcher: Launcher,
    results: Results,
    cases: dict[str, CaseRecord],
    changes: str,
    *,
    append: bool,
) -> tuple[Journal, dict[str, CaseRecord], Iterator[Part]]:
    """The run's journal, the cases that it is to save, and the parts that are still to be timed."""
    request, ids = launcher.request, list(cases)
    usual = not (request.isolate or request.precision)

    def begin(prepared: Prepared) -> Journal:
        results.begin(request, prepared, changes)
        name = short_hash(results.identity, prepared.dataset.content)
        return Journal(request.workspace.journals / f"{name}.jsonl", cases, resume=request.resume)

    if not request.resume:
        parts = prepared_parts(launcher, ids, usual=usual)
        first = next(parts)
        return begin(first.prepared), cases, itertools.chain([first], parts)

    # The journal tells which files are still needed, and only the plan tells which journal it is.
    planned = only_planned(launcher, ids)
    journal = begin(planned)
    if not append and not journal.outcomes:  # the run had finished
        cases = {case_id: case for case_id, case in cases.items() if not results.has(case)}
    done = _needing_no_files(planned, pending=cases.keys() - journal.complete)
    return journal, cases, prepared_parts(launcher, ids, usual=usual, done=done)


def _needing_no_files(planned: Prepared, pending: Collection[str]) -> list[str]:
    """By whole benchmarks, since how one is cut into questions depends on all its cases."""
    usable = [case_id for case_id, plan in planned.plans.items() if plan.status == "ok"]
    unfinished = {benchmark_of(case_id) for case_id in usable if case_id in pending}
    return [case_id for case_id in usable if benchmark_of(case_id) not in unfinished]


def settings_for(
    request: Request, prepared: Prepared, process: str, overrides: Settings
) -> Settings:
    sampling: Settings = SAMPLING
    if request.quick:
        sampling = QUICK_SAMPLING
    elif request.isolate:
        sampling = {}  # asv's defaults
    timeout = TIMEOUT_FOR_A_MILLION_ROWS * prepared.millions_of_rows
    if is_jvm(process):
        timeout += JVM_TIMEOUT
    return {"timeout": timeout, **sampling, **overrides, **prepared.settings}


def _questions(
    launcher: Launcher, prepared: Prepared, cases: list[str], overrides: Settings
) -> list[Question]:
    request, by_name = launcher.request, defaultdict(list)
    for case_id in cases:
        process = prepared.plans[case_id].process
        settings = settings_for(request, prepared, process, overrides)
        entrant = Entrant(case_id, case_id, launcher, process, settings)
        by_name[prepared.questions.get(case_id, case_id)].append(entrant)
    pace = QUICK_PACE if request.quick else FULL_PACE
    asvs_way = request.isolate or overrides.keys() & {*SAMPLING, "number"}
    in_turns = {} if asvs_way else prepared.questions
    return [
        Question(entrants, pace if entrants[0].case in in_turns else None)
        for entrants in by_name.values()
    ]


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
