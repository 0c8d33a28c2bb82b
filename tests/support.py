"""Running the real command line, making engines misbehave, and making results of known values."""

import getpass
import json
import logging
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import layoutbench
from layoutbench.advisor.cost_model import Work
from layoutbench.advisor.recipes import for_pyarrow
from layoutbench.advisor.recipes.script import Wanted
from layoutbench.advisor.timer import Timer
from layoutbench.cli import main
from layoutbench.harness.installed import suites_folder
from layoutbench.parquet.filter_parser import parse_filter
from layoutbench.parquet.pruning import groups_left
from layoutbench.reporting.findings import FINDINGS, answer_all
from layoutbench.results.records import SUFFIX
from layoutbench.results.saved import read_results
from layoutbench.storage.files import files_in

ROOT = Path(__file__).parents[1]
DATA = "synthetic:30000"
# Each engine costs a process in each round, so a test names only those that it needs.
ONE_CASE = "--only", r"formats.*time_mean\('parquet', 'polars'"
TWO_CASES = "--only", r"formats.*time_mean\('parquet', '(polars|duckdb)'"
FOUR_CASES = "--only", r"formats.*time_mean\('parquet', '(pyarrow|polars|duckdb|pandas)'"
A_SIZE = "--only", r"formats.*track_file_bytes\('parquet'"
LAUNCHERS = {"workers": (), "isolate": ("--isolate",)}
LAYOUTBENCH = (sys.executable, "-m", "layoutbench")
RELEASE = "8cd53a7"
installs = pytest.mark.skipif(
    not os.environ.get("LAYOUTBENCH_TEST_INSTALLS"),
    reason="it installs packages, which needs a package index: set LAYOUTBENCH_TEST_INSTALLS=1",
)


def git(folder, *arguments):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.com"
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


def cli(folder, *arguments, status=0, env=None, program=LAYOUTBENCH):
    """In a process of its own."""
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


def command(folder, *arguments, status=0, env=None):
    """The command line in this process, which saves its imports. Workers are processes as ever."""
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as out,
        tempfile.TemporaryFile("w+", encoding="utf-8") as err,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name, value in (env or {}).items():
            patch.setenv(name, value)
        # Past pytest's handlers, warnings go to standard error, as they do for a user.
        patch.setattr(logging.getLogger("layoutbench"), "propagate", False)
        patch.setattr(logging.getLogger("layoutbench"), "handlers", [])
        with (
            chdir(folder),
            redirect_stdout(out),
            redirect_stderr(err),
            pytest.raises(SystemExit) as ended,
        ):
            try:
                main(list(map(str, arguments)))
            finally:
                sys.stdout.flush()
                sys.stderr.flush()
        out.seek(0)
        err.seek(0)
        done = subprocess.CompletedProcess(arguments, ended.value.code or 0, out.read(), err.read())
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def exported(folder):
    return json.loads(command(folder, "export", "--format", "json").stdout)


def by_engine(folder):
    return {row["params"]["engine"]: row for row in exported(folder)}


def rewritten(folder, table, **plan):
    source, out = folder / "in.parquet", folder / "out.parquet"
    if table is not None:
        pq.write_table(table, source, row_group_size=7)
    (folder / "plan.json").write_text(json.dumps({"format": 1, **plan}))
    layoutbench.rewrite(source, out, plan=folder / "plan.json", force=True)
    with pq.ParquetFile(out) as file:  # Windows can't replace a file that is open
        return file.read()


def at_start_up(folder, code):
    """Variables under which each new Python process runs `code` first."""
    hook = folder / "hook"
    hook.mkdir(exist_ok=True)
    (hook / "sitecustomize.py").write_text(code, encoding="utf-8")
    path = os.pathsep.join(filter(None, [str(hook), os.environ.get("PYTHONPATH")]))
    return {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}


def faulty_polars(folder, fault, first=""):
    """Variables under which Polars' adapter runs `fault` after each call, which gave `result`."""
    code = f"""
import dataclasses, functools, importlib, os, pathlib, sys, time
{first}
def operation(honest, query, target):
    stock = honest(query, target)
    def call():
        result = stock.call()
{textwrap.indent(fault, " " * 8)}
        return result
    return dataclasses.replace(stock, call=call)

def import_module(name, package=None, stock=importlib.import_module):
    module = stock(name, package)
    if name.endswith(".polars_engine") and not isinstance(module.operation, functools.partial):
        module.operation = functools.partial(operation, module.operation)
    return module
importlib.import_module = import_module
"""
    return at_start_up(folder, code)


def assert_names_no_machine(folder):
    private = (
        str(folder.parent),
        str(ROOT),
        sys.prefix,
        f'"{socket.gethostname()}"',
        f"/{getpass.getuser()}/",
    )
    for path in [*(folder / "results").rglob("*.*"), folder / "reports/index.html"]:
        text = path.read_text(encoding="utf-8") + path.name
        assert not [word for word in private if word in text], path


def assert_every_case_ran(folder, but):
    """Or was skipped for a reason that is declared. `but` names the suites that were left out."""
    rows = exported(folder)
    assert {row["suite"] for row in rows} - but == set(suite_names()) - but
    assert all(
        row["value"] > 0 for row in rows if row["unit"] == "seconds" and row["status"] == "ok"
    )
    assert {row["status"] for row in rows} == {"ok", "skipped"}
    declared = "no reader of its own|only at level|quick run|Parquet has no|guess of the types|isn't installed|has a bracket|fewer than . workers"
    assert [
        row["reason"] for row in rows if row["reason"] and not re.search(declared, row["reason"])
    ] == []
    headline = [
        r["params"] for r in rows if (r["suite"], r["benchmark"]) == ("formats", "time_mean")
    ]
    assert {"format": "parquet", "engine": "polars"} in headline


def assert_every_finding_has_a_chart(folder, but):
    """As if the folder's quick run were a full one."""
    found = list(answer_all([as_full(quick_run(folder))]))
    assert [a.finding for a in found] == [f for f in FINDINGS if f.suite not in but]
    assert [a.finding.name for a in found if not a.answer.charts] == []


def suite_names():
    return sorted(path.stem for path in suites_folder().glob("[!_]*.py"))


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def quick_run(folder):
    return next(run for run in read_results(folder / "results/first").runs if run.quick)


def as_full(real, scale=lambda case: 1, seed=""):
    """A quick run as a full one, its values scaled, with 1% of noise."""
    noise = random.Random(seed)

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
    return replace(real, cases=cases, quick=False, changes="", noise={})


def invented_run(folder, *, machine="first", commit="a" * 40, scale=lambda case: 1, **changes):
    """Save the folder's quick run again as a full one."""
    run = as_full(quick_run(folder), scale, seed=f"{machine} {commit} {changes}")
    run = replace(run, machine=run.machine | {"machine": machine}, commit=commit, **changes)
    return save_run(folder, run)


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
    """The other programs take only the cores that are idle, and so hold up no test."""
    spin = "import os, time\nif os.name == 'posix': os.nice(19)\nend = time.time() + 300\nwhile time.time() < end: pass"
    others = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(os.cpu_count())]
    try:
        yield
    finally:
        for other in others:
            other.kill()
            other.wait()


class FooterTimer(Timer):
    """A query takes as long as the rows that statistics leave it. No engine is started."""

    clock = None  # its `now` is moved on by each round
    seconds_a_file = 0.1
    rounds = 0
    rates = Work(*[1e-12] * len(Work._fields))._replace(
        scans=1e-3, tested_indices=1e-6, tested_bytes=2e-7
    )

    def find_answers(self, queries, seconds):
        self.pairs = [(n, engine) for n in range(len(queries)) for engine in self.engines]

    def time(self, files, rounds):
        self.rounds += 1
        self.clock.now += self.seconds_a_file * len(files) * len(rounds)
        noise = random.Random(self.rounds)
        return {
            label: [
                {p: self.seconds(queries[p[0]], stored) * noise.gauss(1, 0.002) for p in self.pairs}
                for queries in rounds
            ]
            for label, stored in files.items()
            if label not in self.faults
        }

    def seconds(self, query, stored):
        where, rows = query.sql.partition(" WHERE ")[2], 0
        root = stored.location.path
        for path in [root / name for name in stored.files] or files_in(root):
            with pq.ParquetFile(path) as file:
                every = range(file.num_row_groups)
                left = (
                    groups_left(parse_filter(where), file)
                    if where and not any(key in where for key in stored.partitioning)
                    else every
                )
                rows += sum(file.metadata.row_group(n).num_rows for n in left)
        return 0.001 + 1e-6 * rows


def pyarrow_code(layout, schema):
    return for_pyarrow.script(Wanted(layout, schema)).code


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
