"""The talk with a worker, and what becomes of the processes that an engine starts."""

import json
import sys
import time
from dataclasses import dataclass, field
from subprocess import PIPE
from types import SimpleNamespace
from typing import Literal

import psutil
import pytest
from support import faulty_polars, gone, sales, wait_for

from layoutbench.advisor.timer import TimeQuery
from layoutbench.engines.operation import Operation
from layoutbench.layouts.parquet import Parquet
from layoutbench.measure.sampling import Sampler
from layoutbench.measure.worker import SAMPLING, Worker
from layoutbench.resources import visible_cores
from layoutbench.typed_json import decode, encode
from layoutbench.workload.statement import Statement

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs process groups and counters")
FALSE_REPLY = json.dumps({"reply": {"status": "failed", "reason": "A false reply"}})
SPIN = "import time\nwhile time.process_time() < {}: pass"


@pytest.fixture
def polars_worker(take, tmp_path, monkeypatch):
    """Starts a worker whose Polars has a fault, and gives a function that has it time a query."""
    dataset = take(sales(100), "t.parquet")
    query, stored = Statement("SELECT sum(amount) FROM t").bind(dataset), Parquet().store(dataset)
    worker = Worker([sys.executable, "-P"], "layoutbench.advisor.timer", tmp_path)

    def start(fault, first=""):
        for name, value in faulty_polars(tmp_path, fault, first).items():
            monkeypatch.setenv(name, value)
        return worker, TimeQuery("polars", 1, str(dataset.path), query, [stored], 60)

    yield start
    worker.stop()


@pytest.mark.parametrize(
    ("end", "flush"), [("\n", True), ("", True), ("", False)], ids=["line", "no line", "buffered"]
)
def test_nothing_that_is_printed_spoils_a_reply(polars_worker, monkeypatch, end, flush):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    child = [
        sys.executable,
        "-IS",
        "-c",
        f"import sys; sys.stdin.read(); print({FALSE_REPLY!r}, end={end!r})",
    ]
    fault = f"""
import subprocess
print({FALSE_REPLY!r}, end={end!r}, flush={flush})
os.write(1, b"\\xff" + {end!r}.encode())
subprocess.run({child!r}, check=True)"""
    first = (
        f"print('Welcome', 42, '[1]', '{{}}', '{{\"a\":', sep='\\n', end={end!r}, flush={flush})"
    )
    worker, request = polars_worker(fault, first)
    for _ in range(2):
        _, outcome = worker.ask(request)
        assert (outcome.status, outcome.reason, outcome.detail) == ("ok", None, None)
        assert outcome.samples


@posix_only
def test_an_engines_child_is_gone_once_the_worker_is_stopped(polars_worker, tmp_path):
    fault = f"""
import subprocess
if not (note := pathlib.Path({str(tmp_path / "child")!r})).exists():
    note.write_text(str(subprocess.Popen(["sleep", "120"]).pid))"""
    worker, request = polars_worker(fault)
    assert worker.ask(request)[1].status == "ok"
    child = psutil.Process(int((tmp_path / "child").read_text()))
    assert not gone(child)
    worker.stop()
    wait_for(lambda: gone(child), seconds=10)


@posix_only
@pytest.mark.parametrize("lives_on", [False, True], ids=["ended", "living"])
def test_an_engines_child_is_its_own_work_and_no_other_programs(monkeypatch, lives_on):
    work, children = 0.2, []

    def call():
        code = f"{SPIN.format(work)}\nprint(flush=True)\ninput()"
        children.append(psutil.Popen([sys.executable, "-IS", "-c", code], stdin=PIPE, stdout=PIPE))
        children[-1].stdout.readline()
        if not lives_on:
            children[-1].communicate(b"\n")

    def quiet_machine(percpu):
        """Only this process and these children use it, whatever the other tests are doing."""
        busy = time.process_time() + work * len(children)
        return [SimpleNamespace(user=busy / len(cores)) for _ in range(max(cores) + 1)]

    cores = visible_cores()
    monkeypatch.setattr(psutil, "cpu_times", quiet_machine)
    try:
        outcome = Sampler(Operation(call)).as_asv_does(SimpleNamespace(**SAMPLING))
    finally:
        for child in children if lives_on else ():
            child.communicate(b"\n")
    assert outcome.cpu_seconds == pytest.approx(work, rel=0.3)
    assert outcome.load.others == pytest.approx(0, abs=0.3 * work * len(children))


@dataclass
class Inner:
    count: int


@dataclass
class Outer:
    name: str
    kind: Literal["a", "b"] = "a"
    share: float | None = None
    flag: bool = False
    inner: tuple[Inner, ...] = ()
    sizes: dict[str, list[int]] = field(default_factory=dict)


def test_typed_json_gives_back_what_was_encoded():
    value = Outer("n", "b", 0.5, True, (Inner(1), Inner(2)), {"k": [3]})
    assert decode(Outer, json.loads(encode(value))) == value
    assert decode(Outer, {"name": "n", "share": 1, "later": []}) == Outer("n", share=1)


@pytest.mark.parametrize(
    "wrong",
    [
        {"name": 1},
        {"name": None},
        {"kind": "c"},
        {"share": "0.5"},
        {"share": True},
        {"flag": 1},
        {"inner": {"count": 1}},
        {"inner": [{}]},
        {"inner": [{"count": 1.5}]},
        {"inner": [{"count": True}]},
        {"sizes": []},
        {"sizes": {"k": "3"}},
    ],
    ids=json.dumps,
)
def test_typed_json_refuses_a_value_of_another_type(wrong):
    with pytest.raises(ValueError, match=r"is no |missing"):
        decode(Outer, {"name": "n"} | wrong)
