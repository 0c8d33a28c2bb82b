"""`layoutbench run`, end to end."""

import csv
import getpass
import io
import json
import re
import socket
import sys
from dataclasses import replace

import pytest
from support import DATA, FOUR_CASES, ROOT, by_engine, cli, exported, faulty_polars

import layoutbench
from layoutbench.harness.launch import suite_names
from layoutbench.results.saved import read_results


def test_every_suite_runs(measured):
    rows = exported(measured)
    assert {row["suite"] for row in rows} == set(suite_names())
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


def test_the_terminal_gets_the_headline_and_the_report(measured):
    printed = (measured / "stdout").read_text()
    assert "Synthetic taxi trips" in printed
    assert "Averaging one column from Parquet was" in printed
    assert f"Report: {measured / 'reports/index.html'}" in printed


def test_csv_export_has_the_same_rows(measured):
    rows = list(csv.DictReader(io.StringIO(cli(measured, "export").stdout)))
    as_json = [(row["benchmark"], row["params"], row["value"]) for row in exported(measured)]
    assert [
        (r["benchmark"], json.loads(r["params"]), float(r["value"]) if r["value"] else None)
        for r in rows
    ] == as_json


def test_nothing_published_names_this_machine(measured):
    for path in [*(measured / "results").rglob("*.*"), measured / "reports/index.html"]:
        text = path.read_text() + path.name
        private = (
            str(measured.parent),
            str(ROOT),
            sys.prefix,
            f'"{socket.gethostname()}"',
            f"/{getpass.getuser()}/",
        )
        assert not [word for word in private if word in text], path


def test_asv_holds_the_same_values_with_their_samples(tmp_path):
    result = layoutbench.run(DATA, suites=["databases"], only="lookup", workspace=tmp_path)
    (path,) = tmp_path.glob("results/*/*-*.json")
    stored = json.loads(path.read_text())
    row = dict(
        zip(
            stored["result_columns"],
            stored["results"]["databases.Databases.time_lookup"],
            strict=False,
        )
    )
    assert row["result"] == [case.value for case in result.cases]
    assert list(map(len, row["samples"])) == [sum(case.round_samples) for case in result.cases]
    assert row["stats_number"][0] > 1  # many lookups to a sample
    for row in layoutbench.export(workspace=tmp_path):
        assert row.rounds >= 2
        assert row.low < row.value < row.high


def test_runs_that_differ_never_overwrite_each_other(tmp_path):
    one_case = "--suite", "formats", "--only", r"time_mean\('parquet', 'polars"
    cli(tmp_path, "run", DATA, *one_case)
    (full,) = exported(tmp_path)
    variants = [
        [DATA],
        ["synthetic:2000"],
        [DATA, "--threads", "3"],
        [DATA, "--isolate"],
        [DATA, "--machine", "b"],
    ]
    for variant in variants:
        cli(tmp_path, "run", *variant, *one_case, "--quick")
    rows = exported(tmp_path)
    assert len(rows) == 1 + len(variants)
    assert full in rows


def test_a_run_under_other_conditions_is_kept_beside_the_saved_one(tmp_path):
    def run(only):
        return layoutbench.run(DATA, only=only, quick=True, workspace=tmp_path).run

    here = run(r"lookup\('sqlite")
    (sidecar,) = tmp_path.glob("results/*/*.layoutbench")
    replace(here, file_system="tape").save(sidecar)
    run(r"lookup\('sqlite")
    assert len(run(r"lookup\('duckdb").cases) == 2
    saved = read_results(tmp_path / "results").runs
    assert {r.file_system: len(r.cases) for r in saved} == {"tape": 1, here.file_system: 2}
    assert f"{here.machine_name} (tape)" in (tmp_path / "reports/index.html").read_text()


@pytest.mark.slow
def test_a_run_on_another_cluster_is_kept_too(tmp_path):
    def run():
        only = r"cluster.*\('both'"
        return layoutbench.run(DATA, suites=["cluster"], only=only, quick=True, workspace=tmp_path)

    first = run().run
    (sidecar,) = tmp_path.glob("results/*/*.layoutbench")
    replace(first, cluster=first.cluster | {"workers": 99}).save(sidecar)
    run()
    saved = read_results(tmp_path / "results").runs
    assert {r.cluster["workers"] for r in saved} == {99, first.threads}


def test_a_result_under_its_long_name_is_added_to(tmp_path):
    layoutbench.run(DATA, only=r"lookup\('sqlite", quick=True, workspace=tmp_path)
    (path,) = tmp_path.glob("results/*/*-*.json")
    stored = json.loads(path.read_text())
    for file in (path, path.with_suffix(".layoutbench")):
        file.rename(
            file.with_name(f"{stored['commit_hash'][:8]}-{stored['env_name']}{file.suffix}")
        )
    layoutbench.run(DATA, only=r"lookup\('duckdb", quick=True, workspace=tmp_path)
    assert [len(run.cases) for run in read_results(tmp_path / "results").runs] == [2]


def test_another_suite_is_added_to_the_run(tmp_path):
    cli(tmp_path, "run", DATA, *FOUR_CASES, "--quick")
    before = exported(tmp_path)
    cli(tmp_path, "run", DATA, "--only", "lookup", "--quick")
    assert [row["value"] for row in exported(tmp_path)[:4]] == [row["value"] for row in before]
    assert len(exported(tmp_path)) == 6


@pytest.mark.parametrize("launcher", [[], ["--isolate"]], ids=["workers", "isolate"])
def test_a_wrong_answer_gets_no_time(tmp_path, launcher):
    env = faulty_polars(tmp_path, "result = result * 1.001")
    done = cli(tmp_path, "run", DATA, *FOUR_CASES, "--quick", *launcher, env=env, status=1)
    rows = by_engine(tmp_path)
    wrong = rows.pop("polars")
    assert (wrong["status"], wrong["value"], wrong["low"]) == ("wrong", None, None)
    assert "differ from the reference" in wrong["reason"]
    assert {row["status"] for row in rows.values()} == {"ok"}
    assert "Wrong: formats time_mean (parquet, polars)" in done.stderr
    (path,) = tmp_path.glob("results/*/*-*.json")
    assert json.loads(path.read_text())["results"]["formats.Formats.time_mean"][0][9] is None


def test_an_answer_that_is_wrong_in_one_process_only_gets_no_time(tmp_path):
    fault = f"""
first = pathlib.Path({str(tmp_path / "first")!r})
first.exists() or first.write_text(str(os.getpid()))
result = result * (1 if first.read_text() == str(os.getpid()) else 2)"""
    cli(tmp_path, "run", DATA, *FOUR_CASES, env=faulty_polars(tmp_path, fault), status=1)
    assert by_engine(tmp_path)["polars"]["value"] is None


def test_each_round_has_a_process_with_only_its_engine_and_threads(tmp_path):
    fault = f"""
import polars
with open({str(tmp_path / "log")!r}, "a") as log:
    print(os.getpid(), "pandas" in sys.modules, file=log)"""
    cli(tmp_path, "run", DATA, *FOUR_CASES, env=faulty_polars(tmp_path, fault))
    processes = set((tmp_path / "log").read_text().splitlines())
    assert len(processes) == by_engine(tmp_path)["polars"]["rounds"]
    assert all(line.endswith("False") for line in processes)


def test_threads_reach_every_engine():
    code = """
import sys, pathlib, layoutbench.engines as e
e.load_engine("polars", 3)
import polars, pyarrow
print(polars.thread_pool_size(), pyarrow.cpu_count(), pyarrow.io_thread_count())"""
    assert cli(ROOT, "-c", code, program=[sys.executable]).stdout == "3 3 3\n"


def test_the_report_script(workspace):
    done = cli(workspace, program=[sys.executable, ROOT / "scripts/build_report.py"])
    assert done.stdout.strip() == str(workspace.resolve() / "reports/index.html")
    assert (
        read_results(workspace / "results").runs[0].dataset.label
        in (workspace / "reports/index.html").read_text()
    )
