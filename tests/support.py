"""Running the real command line, making engines misbehave, and making results of known values."""

import json
import os
import random
import re
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from layoutbench.results.records import SUFFIX
from layoutbench.results.saved import read_results

ROOT = Path(__file__).parents[1]
DATA = "synthetic:30000"
# One timed case for each engine: pyarrow, Polars, DuckDB and pandas.
FOUR_CASES = ("--suite", "formats", "--only", r"time_mean\('parquet'")
LAYOUTBENCH = (sys.executable, "-m", "layoutbench")


def cli(folder, *arguments, status=0, env=None, program=LAYOUTBENCH):
    done = subprocess.run(
        [*program, *map(str, arguments)],
        cwd=folder,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def exported(folder):
    return json.loads(cli(folder, "export", "--format", "json").stdout)


def by_engine(folder):
    return {row["params"]["engine"]: row for row in exported(folder)}


def faulty_polars(folder, fault):
    """Variables under which Polars' adapter runs `fault` after each call, which gave `result`."""
    hook = folder / "hook"
    hook.mkdir(exist_ok=True)
    (hook / "sitecustomize.py").write_text(f"""
import dataclasses, os, pathlib, sys, time
if any(word.endswith(("harness.worker", "benchmark.py")) for word in sys.orig_argv):
    from layoutbench.engines import polars_engine
    honest = polars_engine.operation
    def operation(query, target):
        stock = honest(query, target)
        def call():
            result = stock.call()
{textwrap.indent(fault, " " * 12)}
            return result
        return dataclasses.replace(stock, call=call)
    polars_engine.operation = operation
""")
    return {"PYTHONPATH": str(hook), "PYTHONDONTWRITEBYTECODE": "1"}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def invented_run(folder, *, machine="first", commit="a" * 40, scale=lambda case: 1, **changes):
    """Save the folder's real quick run again as a full one, its values scaled, with 1% of noise."""
    results = folder / "results"
    real = next(run for run in read_results(results / "first").runs if run.quick)
    noise = random.Random(f"{machine} {commit} {changes}")

    def rounds(case):
        if case.unit != "seconds":
            return [value * scale(case) for value in case.rounds]
        return [v * scale(case) * noise.gauss(1, 0.01) for v in case.rounds for _ in range(5)]

    def measured(case):  # also what a quick run leaves out
        left_out = re.search("quick run|bracket", case.reason or "")
        return (
            replace(case, status="ok", reason=None, rounds=[1e6 if case.unit == "bytes" else 0.01])
            if left_out
            else case
        )

    cases = [replace(case, rounds=rounds(case)) for case in map(measured, real.cases)]
    run = replace(real, machine=real.machine | {"machine": machine}, commit=commit, cases=cases)
    return save_run(folder, replace(run, **{"quick": False, "changes": "", "noise": {}} | changes))


def save_run(folder, run):
    name = f"{run.commit[:8]}-{run.dataset.id}-{run.libraries['polars']}{run.changes}.json"
    path = folder / "results" / run.machine_name / name
    run.save(path.with_suffix(SUFFIX))
    path.write_text(json.dumps({"results": {case.name: [] for case in run.cases}}))
    return run


def sales(rows):
    """Hourly sales to scattered customers."""
    random = np.random.default_rng(1)
    return pa.table(
        {
            "sold": pa.array((1_704_067_200 + 3_600 * np.arange(rows)) * 10**6, pa.timestamp("us")),
            "amount": random.integers(100, 10_000, rows) / 100,
            "customer_id": random.integers(0, max(rows // 20, 30), rows),
            "region": random.choice(["north", "east", "south", "west"], rows),
            "shop": random.integers(0, 25, rows),
        }
    )


@contextmanager
def busy_machine():
    spin = "import time\nend = time.time() + 300\nwhile time.time() < end: pass"
    others = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(os.cpu_count())]
    try:
        yield
    finally:
        for other in others:
            other.kill()
            other.wait()
