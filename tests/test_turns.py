"""A question's cases are timed side by side, on slices where it says so, and within the disk."""

import io
import itertools
import math
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import DATA, at_start_up, command, exported, faulty_polars

import layoutbench
from layoutbench import sql
from layoutbench.cluster.setup import Setup
from layoutbench.data.dataset import Dataset
from layoutbench.data.options import Options
from layoutbench.data.variants import QuickSlice
from layoutbench.harness import disk, runner
from layoutbench.harness.installed import suites_folder
from layoutbench.harness.messages import Prepare
from layoutbench.harness.prepare import prepare
from layoutbench.layouts.databases import Database
from layoutbench.measure.worker import Caller
from layoutbench.reporting.findings import answer_all
from layoutbench.storage.location import Location

TWO_FORMATS = r"formats.*time_mean\('(csv|parquet)', 'polars'"


def test_a_questions_cases_take_turns_and_their_ratio_is_paired(tmp_path, monkeypatch):
    """Each process is four times as slow as the one before, at both formats alike."""
    # Or a stall would make a case count as slow, and cost it its second turn.
    monkeypatch.setattr(runner, "FULL_PACE", replace(runner.FULL_PACE, slow_seconds=math.inf))
    log = tmp_path / "calls"
    fault = f"""
log = pathlib.Path({str(log)!r})
with log.open("a") as file:
    print(os.getpid(), target.stored.format, file=file)
time.sleep(0.015 * 4 ** len({{line.split()[0] for line in log.read_text().splitlines()}}))"""
    for name, value in faulty_polars(tmp_path, fault).items():
        monkeypatch.setenv(name, value)
    result = layoutbench.run(DATA, only=TWO_FORMATS, workspace=tmp_path)
    calls = [line.split() for line in log.read_text().splitlines()]
    first = [format for pid, format in calls if pid == calls[0][0]]
    assert len(list(itertools.groupby(first))) >= 4
    csv, parquet = (result.run.estimates[case.key] for case in result.cases)
    assert csv.pairing.together == parquet.pairing.together
    assert (csv / parquet).variance < csv.variance


def test_a_case_that_crashes_in_a_turn_takes_no_other_with_it(tmp_path):
    fault = """
calls = globals().setdefault("calls", [])
calls.append(target.stored.format)
if calls.count("csv") > 1:
    os.abort()"""
    env = faulty_polars(tmp_path, fault)
    command(tmp_path, "run", DATA, "--only", TWO_FORMATS, "--quick", env=env, status=1)
    assert [row["status"] for row in exported(tmp_path)] == ["failed", "ok"]


@pytest.mark.parametrize(("percent", "most"), [(0.001, True), (99, False)])
@pytest.mark.slow
def test_a_precision_adds_rounds_until_it_is_reached(tmp_path, monkeypatch, caplog, percent, most):
    monkeypatch.setattr("layoutbench.harness.schedule.MOST_ROUNDS", 7)
    monkeypatch.setattr("layoutbench.harness.schedule.EXTRA_ROUND_SHARE", 1)
    result = layoutbench.run(DATA, only=TWO_FORMATS, precision=percent, workspace=tmp_path)
    csv, parquet = (result.run.estimates[case.key] for case in result.cases)
    assert ((csv / parquet).margin * 100 > percent) == ("at the limit" in caplog.text) == most
    assert (len(result.cases[0].rounds) == 7) == most


def test_a_quick_run_has_no_precision(tmp_path):
    done = command(tmp_path, "run", "--quick", "--precision", "3", status=2)
    assert "Leave out --quick or --precision" in done.stderr


def test_a_slice_is_labelled_wherever_its_figures_show(tmp_path):
    only = "--only", r"databases.*time_lookup"
    done = command(tmp_path, "run", "synthetic:140000", "--quick", *only)
    assert {row["rows"] for row in exported(tmp_path)} == {131_072}
    assert "On the first 131,072 rows." in " ".join(done.stdout.split())
    assert "On the first 131,072 rows." in (tmp_path / "reports/index.html").read_text("utf-8")


def test_suites_take_turns_on_the_disk_and_the_need_is_told_first(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "SHORT_FULL_BYTES", 0)
    monkeypatch.setattr(disk, "MOST_FILE_BYTES", 3_500_000)
    csv, parquet = "formats.Formats.track_file_bytes-0", "codecs.Codecs.track_file_bytes-0"
    asked = (
        str(suites_folder()),
        [csv, parquet],
        DATA,
        Options(),
        str(tmp_path),
        2,
        False,
        {},
        Setup(),
    )

    def files():
        return {path.suffix for path in tmp_path.glob("datasets/derived/*/trips.pyarrow-*")} - {
            ".stamp"
        }

    first = prepare(Prepare(*asked), Caller(said := io.StringIO()))
    assert (first.later, files()) == ([parquet], {".csv"})
    assert "This needs about 4." in said.getvalue()
    second = prepare(Prepare(*asked, done=[csv]), Caller(io.StringIO()))
    assert (second.later, files()) == ([], {".parquet"})


def test_a_run_in_parts_saves_every_case(tmp_path):
    hook = (
        "import layoutbench.harness.disk as disk\ndisk.MOST_FILE_BYTES = disk.SHORT_QUICK_BYTES = 0"
    )
    only = "--only", r"formats.*time_mean\('csv', 'polars'|codecs.*time_read\('none', 'polars'"
    env = at_start_up(tmp_path, hook)
    done = command(tmp_path, "run", DATA, "--quick", *only, env=env)
    assert done.stderr.count("This needs about") == 1
    assert [row["status"] for row in exported(tmp_path)] == ["ok"] * 2
    assert len(list(tmp_path.glob("datasets/derived/*/trips.pyarrow-*.stamp"))) == 1


def test_a_resumed_run_leaves_the_files_of_finished_parts_unbuilt(tmp_path, monkeypatch):
    built = tmp_path / "built"
    hook = f"""
import layoutbench.harness.disk as disk
disk.MOST_FILE_BYTES = disk.SHORT_QUICK_BYTES = 0

def make_room(plan, stock=disk.DiskPlan.make_room):
    ready, later = stock(plan)
    with open({str(built)!r}, "a") as log:
        log.writelines(case_id.partition(".")[0] + " " for case_id in ready)
    return ready, later
disk.DiskPlan.make_room = make_room"""
    for name, value in at_start_up(tmp_path, hook).items():
        monkeypatch.setenv(name, value)
    only = r"formats.*time_mean\('csv', 'polars'|codecs.*time_read\('none', 'polars'"
    run = partial(layoutbench.run, DATA, only=only, quick=True, workspace=tmp_path)

    def interrupt(stage, done):
        if stage == "Timing formats":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(progress=interrupt)
    assert built.read_text().split() == ["codecs", "formats"]
    assert [case.status for case in run(resume=True).cases] == ["ok"] * 2
    run(resume=True)  # with nothing left to do
    assert built.read_text().split() == ["codecs", "formats", "formats"]


def test_files_that_all_fit_stay_when_their_cases_are_done(tmp_path):
    cases = ["formats.Formats.track_file_bytes-0", "codecs.Codecs.track_file_bytes-0"]
    request = Prepare(
        str(suites_folder()), cases, DATA, Options(), str(tmp_path), 2, False, {}, Setup()
    )
    files = prepare(request, Caller(io.StringIO())).files
    prepare(replace(request, done=cases[:1]), Caller(io.StringIO()))
    assert [Path(file).exists() for file in files.values()] == [True] * 2


def test_duckdbs_file_has_one_size_whatever_the_cores(dataset, tmp_path, monkeypatch):
    sizes = set()
    for cores in (1, 4):
        connect = partial(sql.connect, threads=cores)
        with monkeypatch.context() as patch:
            patch.setattr(sql, "connect", connect)
            Database("duckdb").write(dataset, Location.of(path := tmp_path / f"{cores}.duckdb"))
        sizes.add(path.stat().st_size)
    assert len(sizes) == 1


@pytest.mark.slow
def test_a_figure_for_each_row_counts_the_rows_of_the_slice(tmp_path):
    def said(data):
        only = r"encodings.*(file_bytes|time_read).*'category'"
        run = layoutbench.run(data, only=only, quick=True, workspace=tmp_path).run
        texts = " ".join(answered.answer.text for answered in answer_all([run]))
        return float(re.search(r"([\d.]+) bits", texts)[1])

    assert said("synthetic:400000") == pytest.approx(said("synthetic:131072"), rel=0.3)


@pytest.mark.parametrize(
    ("columns", "value", "rows"),
    [(30, 1, 70_000), (40, 1, 65_536), (1, "x" * 700, 32_768)],
    ids=["narrow", "many columns", "long text"],
)
def test_a_quick_run_takes_fewer_rows_of_a_wide_table(tmp_path, columns, value, rows):
    table = pa.table({f"c{n}": pa.repeat(value, 70_000) for n in range(columns)})
    pq.write_table(table, path := tmp_path / "t.parquet")
    assert QuickSlice().of(Dataset(path, {})).rows == rows
