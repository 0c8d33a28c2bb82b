"""`layoutbench run`, end to end."""

import csv
import io
import json
import sys
from dataclasses import replace

import asv.results
import pytest
from support import (
    A_SIZE,
    DATA,
    ONE_CASE,
    ROOT,
    assert_every_case_ran,
    assert_every_finding_has_a_chart,
    assert_names_no_machine,
    by_engine,
    cli,
    command,
    exported,
    faulty_polars,
)

import layoutbench
from layoutbench.api import RunResult
from layoutbench.cli.summary import print_summary
from layoutbench.reporting.findings import answer_all
from layoutbench.results.records import Run
from layoutbench.results.saved import read_results

ASKED_FOR = {
    "cluster",
    "queries",
    "spark",
    "remote",
}  # the suites that a plain quick run leaves out


def test_every_suite_runs(measured):
    assert_every_case_ran(measured, but=ASKED_FOR)


def test_every_finding_is_answered_with_a_chart(measured):
    assert_every_finding_has_a_chart(measured, but=ASKED_FOR)


def test_the_terminal_gets_the_headline_and_the_report(measured):
    printed = (measured / "stdout").read_text()
    (run,) = read_results(measured / "results").runs
    assert printed.startswith(f"{run.dataset.label}, {run.dataset.rows:,} rows")
    assert "What to choose" in printed
    for answered in answer_all([run]):
        if choice := answered.answer.choice:
            assert f"{answered.finding.chooses}: {choice.pick}" in " ".join(printed.split())
    assert f"Report: {measured / 'reports/index.html'}" in printed


def test_the_headline_has_no_column_for_an_engine_that_ran_nothing(example, capsys):
    (run,) = read_results(example / "results").runs
    cases = [
        replace(c, status="skipped", rounds=[]) if c.params.get("engine") == "datafusion" else c
        for c in run.cases
    ]
    print_summary(RunResult(replace(run, cases=cases), cases, {}, example))
    printed = capsys.readouterr().out
    assert "Mean of a column pyarrow Polars DuckDB pandas file size" in " ".join(printed.split())
    assert ".  " not in printed


def test_csv_export_has_the_same_rows(measured):
    rows = list(csv.DictReader(io.StringIO(command(measured, "export").stdout)))
    as_json = [(row["benchmark"], row["params"], row["value"]) for row in exported(measured)]
    assert [
        (r["benchmark"], json.loads(r["params"]), float(r["value"]) if r["value"] else None)
        for r in rows
    ] == as_json


def test_nothing_published_names_this_machine(measured):
    assert_names_no_machine(measured)


def test_asv_holds_the_same_values_with_their_samples(tmp_path):
    result = layoutbench.run(
        DATA, suites=["databases"], only=r"lookup\('(sqlite|duckdb)'", workspace=tmp_path
    )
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


@pytest.mark.slow
def test_runs_that_differ_never_overwrite_each_other(tmp_path, start_with_a_run):
    start_with_a_run()
    (full,) = exported(tmp_path)
    variants = [
        [DATA],
        ["synthetic:2000"],
        [DATA, "--threads", "3"],
        [DATA, "--isolate"],
        [DATA, "--machine", "b"],
    ]
    for variant in variants:
        command(tmp_path, "run", *variant, *ONE_CASE, "--quick")
    rows = exported(tmp_path)
    assert len(rows) == 1 + len(variants)
    assert full in rows


def test_a_run_under_other_conditions_is_kept_beside_the_saved_one(tmp_path, start_with_a_run):
    start_with_a_run("--quick")
    (here,) = read_results(tmp_path / "results").runs
    (sidecar,) = tmp_path.glob("results/*/*.layoutbench")
    replace(here, file_system="tape").save(sidecar)
    for case in (ONE_CASE, A_SIZE):
        command(tmp_path, "run", DATA, *case, "--quick")
    saved = read_results(tmp_path / "results").runs
    assert {r.file_system: len(r.cases) for r in saved} == {"tape": 1, here.file_system: 2}
    stored = json.loads(sidecar.with_suffix(".json").read_text())
    read_back = asv.results.get_filename(here.machine_name, here.commit, stored["env_name"])
    assert (
        Run.load((tmp_path / "results" / read_back).with_suffix(".layoutbench")).file_system
        != "tape"
    )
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


def test_a_result_under_its_long_name_is_added_to(tmp_path, start_with_a_run):
    start_with_a_run("--quick")
    (path,) = tmp_path.glob("results/*/*-*.json")
    stored = json.loads(path.read_text())
    for file in (path, path.with_suffix(".layoutbench")):
        file.rename(
            file.with_name(f"{stored['commit_hash'][:8]}-{stored['env_name']}{file.suffix}")
        )
    command(tmp_path, "run", DATA, *A_SIZE, "--quick")
    assert [len(run.cases) for run in read_results(tmp_path / "results").runs] == [2]


def test_another_suite_is_added_to_the_run(tmp_path, start_with_a_run):
    start_with_a_run("--quick")
    (before,) = exported(tmp_path)
    done = command(tmp_path, "run", DATA, "--only", r"databases.*file_bytes\('parquet'", "--quick")
    assert "Synthetic taxi trips" in done.stdout
    kept, added = exported(tmp_path)
    assert (kept["value"], added["suite"]) == (before["value"], "databases")


def test_an_answer_that_is_wrong_in_one_process_only_gets_no_time(tmp_path):
    fault = f"""
first = pathlib.Path({str(tmp_path / "first")!r})
first.exists() or first.write_text(str(os.getpid()))
result = result * (1 if first.read_text() == str(os.getpid()) else 2)"""
    command(tmp_path, "run", DATA, *ONE_CASE, env=faulty_polars(tmp_path, fault), status=1)
    assert by_engine(tmp_path)["polars"]["value"] is None


def test_each_round_has_a_process_with_only_its_engine_and_threads(tmp_path):
    fault = f"""
import polars, pyarrow
pools = polars.thread_pool_size(), pyarrow.cpu_count(), pyarrow.io_thread_count()
with open({str(tmp_path / "log")!r}, "a") as log:
    print(os.getpid(), *pools, "pandas" in sys.modules, file=log)"""
    only = "--only", r"formats.*time_mean\('parquet', '(polars|pandas)'"
    command(tmp_path, "run", DATA, *only, "--threads", "3", env=faulty_polars(tmp_path, fault))
    processes = set((tmp_path / "log").read_text().splitlines())
    assert len(processes) == by_engine(tmp_path)["polars"]["rounds"]
    assert all(line.endswith(" 3 3 3 False") for line in processes)


def test_the_report_script(workspace):
    done = cli(workspace, program=[sys.executable, ROOT / "scripts/build_report.py"])
    assert done.stdout.strip() == str(workspace.resolve() / "reports/index.html")
    assert (
        read_results(workspace / "results").runs[0].dataset.label
        in (workspace / "reports/index.html").read_text()
    )


def test_isolate_finds_the_package_that_pythonpath_names(tmp_path):
    cli(tmp_path, "run", DATA, *ONE_CASE, "--isolate", env={"PYTHONPATH": str(ROOT / "src")})
    assert {row["status"] for row in exported(tmp_path)} == {"ok"}
