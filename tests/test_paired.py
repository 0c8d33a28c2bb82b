"""`compare --run`, on real commits in real environments."""

import itertools
import json
import subprocess
from functools import partial

import pytest
from support import (
    DATA,
    ONE_CASE,
    RELEASE,
    ROOT,
    assert_names_no_machine,
    command,
    exported,
    faulty_polars,
    git,
    installs,
)

import layoutbench
from layoutbench.libraries import library_version
from layoutbench.results.saved import read_results

RUN = "--run", "--data", DATA, "--precision", "90"
AFTER_EACH_CALL = """

def operation(query, target, honest=operation):
    import dataclasses, time
    stock = honest(query, target)
    return dataclasses.replace(stock, call=lambda: ({}, stock.call())[1])
"""


def change_polars(clone, expression):
    with (clone / "src/layoutbench/engines/polars_engine.py").open("a") as adapter:
        adapter.write(AFTER_EACH_CALL.format(expression))


@pytest.mark.slow
def test_a_slower_commit_is_found_saved_and_reported(clone):
    change_polars(clone, "time.sleep(0.05)")
    git(clone, "commit", "--quiet", "-am", "slower")
    log = clone.parent / "calls"
    hook = f"print(os.getpid(), target.path, file=open({str(log)!r}, 'a'))"
    env = faulty_polars(clone.parent, hook)
    done = command(clone, "compare", "HEAD~1", "HEAD", *RUN, *ONE_CASE, "--json", env=env, status=1)
    (row,) = json.loads(done.stdout)
    assert (row["verdict"], row["significant"]) == ("worse", True)
    assert row["ratio"] == pytest.approx(row["b"] / row["a"])
    assert row["b"] > 0.04

    pids, files = zip(*(line.split(" ", 1) for line in log.read_text().splitlines()), strict=True)
    rows = exported(clone)
    assert [r["commit"] for r in rows] == git(clone, "rev-parse", "HEAD~1", "HEAD").split()
    assert len(set(files)) == 1
    assert len(set(pids)) == sum(r["rounds"] for r in rows) >= 10
    assert len(list(itertools.groupby(pids))) >= 2 * len(set(pids))  # each gave way, and came back

    again = command(clone, "compare", "HEAD~1", "HEAD", "--json", status=1)
    assert json.loads(again.stdout) == [row]
    assert "1 cases: 1 worse" in (clone / "reports/index.html").read_text(encoding="utf-8")
    assert_names_no_machine(clone)
    assert git(clone, "status", "--porcelain") == ""

    # An uncommitted change, in the same environment.
    change_polars(clone, "1 / 0")
    done = command(clone, "compare", "HEAD", "dirty", *RUN, *ONE_CASE, status=1)
    assert "failed in B: The case raised ZeroDivisionError" in done.stdout
    assert "In B, formats time_mean (parquet, polars): ZeroDivisionError" in done.stderr
    assert [bool(p.b.changes) for p in read_results(clone / "results").paired] == [False, True]

    path = next(clone.glob("results/*/*.paired"))
    path.write_text("{")
    saved = read_results(clone / "results")
    assert (len(saved.paired), path.name in saved.unreadable[0]) == (1, True)


@pytest.mark.slow
def test_an_interrupted_comparison_saves_its_rounds_and_replaces_no_finished_one(tmp_path, caplog):
    side = f"polars={library_version('polars')}"
    compare = partial(
        layoutbench.compare, side, side, run=True, data=DATA, only=ONE_CASE[1], workspace=tmp_path
    )

    def interrupt_at(number):
        def progress(stage, done):
            if stage.startswith(f"Round {number}:"):
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            compare(precision=0.001, progress=progress)  # which no case can reach

    def saved_rounds():
        pairs = read_results(tmp_path / "results").paired
        return [len(run.cases[0].rounds) for pair in pairs for run in (pair.a, pair.b)]

    interrupt_at(2)
    assert (saved_rounds(), "nothing was saved" in caplog.text) == ([], True)
    interrupt_at(3)
    assert (saved_rounds(), "1 of 1 cases were saved" in caplog.text) == ([2, 2], True)

    compare(precision=90)
    (finished,) = tmp_path.glob("results/*/*.paired")
    content = finished.read_bytes()
    interrupt_at(3)
    assert (len(saved_rounds()), finished.read_bytes()) == (4, content)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["HEAD", "laptop", "--run"], "There is no commit 'laptop'"),
        (["HEAD", "HEAD,dirty", "--run"], "With --run, a side is"),
        (["HEAD", "", "--run"], "With --run, a side is"),
        (["HEAD", "sqlite=3.40", "--run"], "can't install 'sqlite'"),
        (["HEAD", "polars=--upgrade", "--run"], "is no version"),
        (["HEAD", "HEAD", "--run", "--suite", "none"], "There is no suite"),
        (["HEAD", "HEAD", "--run", "--only", "track_"], "No timed case matches"),
        (["HEAD", "HEAD", "--run", "--precision", "0"], "above 0"),
        (["HEAD", "HEAD", "--suite", "formats"], "Add --run"),
    ],
    ids=str,
)
def test_bad_usage_is_named_before_anything_is_built(clone, arguments, said):
    assert said in command(clone, "compare", *arguments, status=2).stderr
    assert not (clone / "datasets/derived/environments").exists()


def test_a_release_that_cannot_be_had_is_named(tmp_path):
    sides = "polars=999", "polars=998"
    done = command(
        tmp_path, "compare", *sides, *RUN, *ONE_CASE, env={"PIP_NO_INDEX": "1"}, status=2
    )
    assert "Couldn't install polars==999" in done.stderr


@pytest.mark.slow
@installs
def test_an_older_release_is_measured_and_what_it_lacks_is_skipped(tmp_path):
    only = r"formats.*time_(mean\('parquet'|write\('csv.zst'), 'polars'"
    now = library_version("polars")
    (found,) = layoutbench.compare(
        "polars=1.30.0",
        f"polars={now}",
        run=True,
        data=DATA,
        only=only,
        precision=90,
        workspace=tmp_path,
    )
    assert list(map(str, found.differences)) == [f"polars 1.30.0 → {now}"]
    assert [(change.benchmark, change.ratio > 0) for change in found.changes] == [
        ("time_mean", True)
    ]
    assert found.a.cases[1].reason == "It can't be run with polars 1.30.0"


@pytest.mark.slow
@installs
def test_the_first_release_can_be_a_side(clone):
    if subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"this checkout's history lacks {RELEASE}")
    git(clone, "fetch", "--quiet", "--update-shallow", ROOT, "HEAD")
    (found,) = layoutbench.compare(
        RELEASE, "HEAD", run=True, data=DATA, only=ONE_CASE[1], precision=90, workspace=clone
    )
    assert found.a.commit.startswith(RELEASE)
    assert 0 < found.changes[0].low < found.changes[0].high
