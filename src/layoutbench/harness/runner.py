"""Our replacement for asv's `run_benchmarks`: prepare, time, and put the outcomes in results."""

import ast
import itertools
from dataclasses import replace
from typing import Any

from asv.benchmarks import Benchmarks

from ..measure.worker import SAMPLING
from ..naming import short_hash
from ..results.records import CaseRecord
from .journal import Journal
from .launcher import Launcher
from .messages import Prepare, Prepared
from .request import Request
from .results import Results
from .rounds import Rounds

QUICK_SAMPLING = SAMPLING | {"warmup_time": 0.003, "repeat": (1, 5, 0.005), "least_samples": 1}
STOCK_ROUNDS = 2
TIMEOUT_FOR_A_MILLION_ROWS = 60.0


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
    cases = _selected(benchmarks)
    prepared = _prepare(launcher, request, list(cases))
    results.begin(request, prepared, changes)

    name = short_hash(results.identity, prepared.dataset.content)
    journal = Journal(request.workspace.journals / f"{name}.jsonl", cases, resume=request.resume)
    if request.resume and not append_samples and not journal.outcomes:
        cases = {case_id: case for case_id, case in cases.items() if not results.has(case)}
    plans = {case_id: prepared.plans[case_id] for case_id in cases}
    unusable = {case_id: [plan] for case_id, plan in plans.items() if plan.status != "ok"}

    fixed_rounds = overrides.pop("rounds", None)
    fixed_rounds = 1 if request.quick else fixed_rounds or (request.isolate and STOCK_ROUNDS)
    wanted = {}
    for case_id in [case_id for case_id in cases if case_id not in unusable]:
        benchmark = benchmarks[cases[case_id].name]
        count = int(fixed_rounds or benchmark["rounds"]) if benchmark["type"] == "time" else 1
        # With --interleave-rounds, asv asks for one round at a time, counting down.
        wanted[case_id] = sum(n <= count for n in run_rounds) if run_rounds else count

    sampling = QUICK_SAMPLING if request.quick else {} if request.isolate else SAMPLING
    timeout = TIMEOUT_FOR_A_MILLION_ROWS * max(1, prepared.dataset.rows / 1e6)
    rounds = Rounds(
        launcher,
        journal,
        {case_id: plans[case_id].process for case_id in wanted},
        {"timeout": timeout, **sampling, **overrides, **prepared.settings},
        request.progress,
    )
    rounds.run(wanted, extra=not (fixed_rounds or run_rounds))

    outcomes = {c: journal.outcomes[c] for c in cases if journal.outcomes[c]} | unusable
    results.add(benchmarks, cases, outcomes, rounds.control, append=append_samples)
    results.journal = journal
    return results


def _prepare(launcher: Launcher, request: Request, cases: list[str]) -> Prepared:
    source, cluster = request.source, replace(request.cluster, local_workers=request.threads)
    table = source.argument, source.options, str(request.workspace.root)
    message = Prepare(launcher.suites, cases, *table, request.threads, request.quick, cluster)
    try:
        return launcher.ask_untimed(message)
    finally:
        launcher.worker.stop()


def _selected(benchmarks: Benchmarks) -> dict[str, CaseRecord]:
    """Blank records, by the ids that asv_runner takes."""
    cases = {}
    for name, benchmark in benchmarks.items():
        combinations = list(itertools.product(*benchmark["params"]))
        for index in benchmarks.benchmark_selection[name] or [0]:
            labels = map(ast.literal_eval, combinations[index])
            params = dict(zip(benchmark["param_names"], labels, strict=True))
            cases[f"{name}-{index}"] = CaseRecord(name, params, benchmark["unit"], "ok")
    return cases
