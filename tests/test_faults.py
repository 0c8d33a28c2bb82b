"""Whatever goes wrong, earlier results stay whole and no process is left."""

import errno
import io
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest
from support import (
    A_SIZE,
    DATA,
    LAUNCHERS,
    LAYOUTBENCH,
    ONE_CASE,
    TWO_CASES,
    busy_machine,
    by_engine,
    command,
    exported,
    faulty_polars,
    gone,
    wait_for,
)

import layoutbench
from layoutbench import UserError, resources, sql
from layoutbench.cases.case import BoundCase, Need
from layoutbench.cluster.setup import Setup
from layoutbench.data.options import Options
from layoutbench.harness.installed import suites_folder
from layoutbench.harness.messages import Prepare
from layoutbench.harness.prepare import prepare
from layoutbench.layouts import sorting
from layoutbench.measure.worker import Caller
from layoutbench.resources import usable_cores
from layoutbench.storage import files

RUN = "run", DATA, *ONE_CASE
HANG = "import ctypes; ctypes.PyDLL(None).sleep(600)"  # it holds the GIL
TIMEOUT = 12  # seconds, in which a sound case must also start its process on a busy machine
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def saved_bytes(folder):
    return {path: path.read_bytes() for path in folder.glob("results/*/*-*")}


@pytest.fixture
def stuck_run(tmp_path):
    """Starts a run whose Polars hangs, holding the GIL, in its second process."""
    started = []

    def start(*options):
        fault = f"""
pids = pathlib.Path({str(tmp_path / "pids")!r})
pids.mkdir(exist_ok=True)
(pids / str(os.getpid())).touch()
if len(list(pids.iterdir())) > 1:
    {HANG}"""
        process = subprocess.Popen(
            [*LAYOUTBENCH, *RUN, *options],
            cwd=tmp_path,
            env=os.environ | faulty_polars(tmp_path, fault),
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
        started.append(process)
        wait_for(lambda: len(list(tmp_path.glob("pids/*"))) > 1)
        return process, psutil.Process(process.pid).children(recursive=True)

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stderr.close()


@linux_only
@pytest.mark.parametrize("launcher", LAUNCHERS.values(), ids=LAUNCHERS)
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
@pytest.mark.slow
def test_a_run_has_the_workspace_to_itself_and_if_stopped_loses_nothing_and_resumes(
    tmp_path, start_with_a_run, stuck_run, stop, launcher
):
    start_with_a_run(*launcher)
    earlier = saved_bytes(tmp_path)
    process, children = stuck_run(*launcher)
    for job in (RUN, ["clean"], ["fetch", DATA]):
        assert "Another layoutbench or asv job" in command(tmp_path, *job, status=2).stderr
    assert process.poll() is None

    process.send_signal(stop)
    said = process.communicate()[1]
    assert children
    wait_for(lambda: all(map(gone, children)), seconds=10)
    assert saved_bytes(tmp_path) == earlier
    if stop == signal.SIGINT:
        assert (process.returncode, "--resume" in said, "Traceback" in said) == (130, True, False)

    command(tmp_path, "run", DATA, *A_SIZE, *launcher)  # leaves the journal be
    log = tmp_path / "resumed"
    env = faulty_polars(tmp_path, f"print(os.getpid(), file=open({str(log)!r}, 'a'))")
    command(tmp_path, *RUN, *launcher, "--resume", env=env)
    rows = {row["benchmark"]: row for row in exported(tmp_path)}
    assert [row["status"] for row in rows.values()] == ["ok"] * 2
    assert len(set(log.read_text().split())) == rows["time_mean"]["rounds"] - 1
    assert not list(tmp_path.glob("datasets/unfinished/*.jsonl"))


def test_resuming_a_finished_run_measures_only_what_failed(tmp_path):
    command(
        tmp_path, "run", DATA, *TWO_CASES, "--quick", env=faulty_polars(tmp_path, "1 / 0"), status=1
    )
    before = by_engine(tmp_path)
    command(tmp_path, "run", DATA, *TWO_CASES, "--quick", "--resume")
    after = by_engine(tmp_path)
    assert after["polars"]["status"] == "ok"
    assert after["duckdb"]["value"] == before["duckdb"]["value"]


FAULTS = {  # by the format on which Polars has it
    "csv": "raise ValueError('/secret/path')",
    "jsonl": "import polars; raise polars.exceptions.PanicException('boom')",
    "avro": "print('last words', flush=True); os.abort()",
    "feather": HANG,
    "parquet": "result = result * 1.001",
}


@pytest.fixture(scope="module", params=LAUNCHERS)
def broken_run(request, tmp_path_factory):
    """One run with every fault, beside two cases that have none."""
    if os.name != "posix":
        pytest.skip("its hang needs libc")
    folder = tmp_path_factory.mktemp("broken")
    fault = "".join(
        f"if target.stored.format == {name!r} and type(query).__name__ == 'Mean':\n    {code}\n"
        for name, code in FAULTS.items()
    )
    broken = rf"time_slice_mean\('({'|'.join(FAULTS)})', 'polars'"
    only = rf"formats.*({broken}|time_columns\('parquet', '(polars|pyarrow)')"
    options = "--quick", "--only", only, "--timeout", TIMEOUT, *LAUNCHERS[request.param]
    done = command(folder, "run", DATA, *options, env=faulty_polars(folder, fault), status=1)
    rows = exported(folder)
    means = {row["params"]["format"]: row for row in rows if row["benchmark"] == "time_slice_mean"}
    others = [row["status"] for row in rows if row["benchmark"] != "time_slice_mean"]
    return SimpleNamespace(
        folder=folder, launcher=request.param, said=done.stderr, means=means, others=others
    )


@pytest.mark.parametrize(
    ("format", "reason", "said"),
    [
        ("csv", "raised ValueError", "/secret/path"),
        ("jsonl", "PanicException", "boom"),
        ("avro", "process ended with status", "last words"),
        ("feather", f"No result within {TIMEOUT} s", "Timeout"),
    ],
    ids=["error", "panic", "crash", "hang"],
)
def test_a_broken_engine_fails_its_case_alone(broken_run, format, reason, said):
    failed = broken_run.means[format]
    assert (failed["status"], failed["value"]) == ("failed", None)
    assert reason in failed["reason"]
    assert broken_run.others == ["ok"] * 2
    # asv's own timer may be first.
    assert said in broken_run.said or (broken_run.launcher, said) == ("isolate", "Timeout")
    assert not any(said.encode() in content for content in saved_bytes(broken_run.folder).values())


def test_a_wrong_answer_gets_no_time(broken_run):
    wrong = broken_run.means["parquet"]
    assert (wrong["status"], wrong["value"], wrong["low"]) == ("wrong", None, None)
    assert "differ from the reference" in wrong["reason"]
    assert broken_run.others == ["ok"] * 2
    assert "Wrong: formats time_slice_mean (parquet, polars)" in broken_run.said
    (path,) = broken_run.folder.glob("results/*/*-*.json")
    stored = json.loads(path.read_text())
    columns = stored["results"]["formats.Formats.time_slice_mean"]
    row = dict(zip(stored["result_columns"], columns, strict=False))
    values = dict(zip(itertools.product(*row["params"]), row["result"], strict=True))
    assert values["'parquet'", "'polars'"] is None


@linux_only
@pytest.mark.parametrize("launcher", LAUNCHERS.values(), ids=LAUNCHERS)
def test_a_disk_that_fills_ends_the_run_and_fails_no_case(tmp_path, start_with_a_run, launcher):
    start_with_a_run(*launcher)
    earlier = saved_bytes(tmp_path)
    env = faulty_polars(tmp_path, "result.write_csv('/dev/full')")
    assert "The disk is full" in command(tmp_path, *RUN, *launcher, env=env, status=2).stderr
    assert saved_bytes(tmp_path) == earlier


@linux_only
def test_a_disk_that_fills_while_saving_keeps_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "result.json"
    path.write_text("old")
    monkeypatch.setattr(files, "partial_name", lambda: "full")
    (tmp_path / "full").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space"):
        files.write_text(path, "new")
    assert [(p, p.read_text()) for p in tmp_path.iterdir()] == [(path, "old")]


def test_the_space_needed_is_checked_before_anything_large_is_built(tmp_path, monkeypatch):
    layoutbench.fetch("synthetic:100000", workspace=tmp_path)
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(8_000_000))
    csv_case, table = (
        ["formats.Formats.time_mean-0"],
        ("synthetic:100000", Options(), str(tmp_path)),
    )
    request = Prepare(str(suites_folder()), csv_case, *table, 2, False, {}, Setup())
    with pytest.raises(UserError, match=r"needs about 1[01]\.\d MB, and 8.00 MB is free"):
        prepare(request, Caller(io.StringIO()))
    assert not list(tmp_path.glob("datasets/derived/synthetic*/*.csv"))


def test_a_disk_that_fills_while_files_are_built_stops_the_building(tmp_path, monkeypatch):
    started, stopping = [], threading.Event()

    def build(case):
        started.append(case)
        if started[1:]:
            stopping.wait(60)
        raise OSError(errno.ENOSPC, "No space left on device")

    class Pool(ThreadPoolExecutor):
        """The build that is under way ends only once the pool has been told to stop."""

        def shutdown(self, wait=True, *, cancel_futures=False):
            super().shutdown(wait=False, cancel_futures=cancel_futures)
            stopping.set()
            super().shutdown(wait)

    monkeypatch.setattr("layoutbench.harness.prepare.ThreadPoolExecutor", Pool)
    monkeypatch.setattr(BoundCase, "needs", lambda case, _: [Need(case.path, "Writing", build)])
    cases = [f"codecs.Codecs.track_file_bytes-{index}" for index in range(8)]
    table = DATA, Options(), str(tmp_path)
    request = Prepare(str(suites_folder()), cases, *table, 1, False, {}, Setup())
    with pytest.raises(OSError, match="No space"):
        prepare(request, Caller(io.StringIO()))
    assert len(started) <= 2


def test_damaged_files_are_rebuilt_and_never_timed(tmp_path, start_with_a_run):
    start_with_a_run("--quick")
    cached = [p for p in tmp_path.glob("datasets/derived/synthetic*/*") if p.suffix != ".stamp"]
    whole = {path: path.read_bytes() for path in cached if "head" not in path.name}
    assert len(whole) >= 3  # the table, a layout and a reference answer
    for path, content in whole.items():
        before, middle = path.stat(), len(content) // 2
        path.write_bytes(content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :])
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    command(tmp_path, *RUN, "--quick")
    assert {path: path.read_bytes() for path in whole} == whole


def test_a_damaged_result_is_not_overwritten(tmp_path, start_with_a_run):
    start_with_a_run("--quick")
    (sidecar,) = tmp_path.glob("results/*/*.layoutbench")
    sidecar.write_text("{")
    assert sidecar.name in command(tmp_path, *RUN, "--quick", status=2).stderr
    assert sidecar.read_text() == "{"


@pytest.mark.slow
def test_a_busy_machine_is_named(tmp_path):
    env = faulty_polars(tmp_path, "time.sleep(1.05)")  # the load of less than a second isn't judged
    with busy_machine():
        done = command(tmp_path, *RUN, "--quick", env=env)
    assert "The machine was busy: other programs used" in done.stderr
    again = command(
        tmp_path, "run", DATA, "--only", r"formats.*time_columns\('parquet', 'polars'", "--quick"
    )
    assert "The machine was busy" in again.stderr  # for the other case's time still is from then


def test_tidying_deletes_only_what_a_killed_job_left(tmp_path):
    (downloads := tmp_path / "datasets/downloads").mkdir(parents=True)
    mine = [downloads / name for name in ("2024.partial.csv", ".notes.partial", "a.7.partial")]
    for path in [*mine, downloads / files.partial_name()]:
        path.write_text("a,b\n1,x\n")
    assert layoutbench.fetch(mine[0], workspace=tmp_path).rows == 1
    assert set(downloads.iterdir()) == set(mine)


def test_threads_that_write_one_file_do_not_collide(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: files.write_text(tmp_path / "f", str(n % 10) * 9999), range(100)))
    assert [len(set(path.read_text())) for path in tmp_path.iterdir()] == [1]


@linux_only
def test_an_export_to_a_full_disk_says_so(workspace):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        export = [*LAYOUTBENCH, "export"]
        done = subprocess.run(export, cwd=workspace, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "The disk is full" in done.stderr


@pytest.mark.parametrize("job", [["export"], ["rewrite", DATA, "out.parquet"]], ids=str)
def test_a_closed_pipe_changes_neither_the_job_nor_its_status(workspace, job):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*LAYOUTBENCH, *job], cwd=workspace, stdout=writing, stderr=writing)
    os.close(writing)
    assert done.returncode == 0
    assert (workspace / "out.parquet").exists() == ("rewrite" in job)


@pytest.mark.parametrize(
    ("membership", "settings"),
    [
        (
            "0::/job/step",
            {
                "job/cpu.max": "150000 100000",
                "job/step/cpu.max": "max 100000",
                "memory.max": "500000000",
            },
        ),
        (
            "5:memory:/docker/1\n4:cpu,cpuacct:/docker/1",
            {
                "cpu/cpu.cfs_quota_us": "50000",
                "cpu/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "500000000",
            },
        ),
    ],
    ids=["v2", "v1"],
)
def test_a_containers_limits_are_kept_to(tmp_path, monkeypatch, membership, settings):
    for name, text in {"membership": membership, **settings}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(resources, "CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "MEMBERSHIP", tmp_path / "membership")
    assert (usable_cores(), sorting.in_memory_bytes()) == (1, 100_000_000)
    with sql.connect_spilling(tmp_path) as connection:
        assert connection.sql("SELECT current_setting('memory_limit')").fetchall()[0] == (
            "119.2 MiB",
        )
