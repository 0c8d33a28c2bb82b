import json
from collections import Counter
from dataclasses import replace

import pytest
from support import command, invented_run, save_run

import layoutbench

A, B = "a" * 40, "b" * 40


def polars_times(factor):
    return lambda case: factor if case.engine == "polars" else 1


def compared(folder, *arguments, status=0):
    return json.loads(command(folder, "compare", *arguments, "--json", status=status).stdout)


def verdicts(rows, engine):
    timed = [row for row in rows if row["unit"] == "seconds"]
    return {row["verdict"] for row in timed if row["params"].get("engine") == engine}


@pytest.fixture
def base(workspace):
    return invented_run(workspace, commit=A, date=1)


def test_equal_runs_are_the_same(workspace, base):
    invented_run(workspace, commit=B)
    rows = compared(workspace, "aaaa", "bbbb")
    assert {row["verdict"] for row in rows if "memory" not in row["benchmark"]} == {"same"}


def test_a_slower_engine_is_a_regression(workspace, base):
    invented_run(workspace, commit=B, scale=polars_times(1.5))
    rows = compared(workspace, "aaaa", "bbbb", status=1)
    assert (verdicts(rows, "polars"), verdicts(rows, "duckdb")) == ({"worse"}, {"same"})
    for row in [row for row in rows if row["unit"] == "seconds"]:
        assert row["low"] <= row["ratio"] <= row["high"]
        assert row["ratio"] == pytest.approx(1.5 if row["verdict"] == "worse" else 1, rel=0.05)
    assert verdicts(compared(workspace, "bbbb", "aaaa"), "polars") == {"better"}
    compared(workspace, "aaaa", "bbbb", "--threshold", "1.6")


def test_a_slowdown_under_the_threshold_is_worse_but_passes(workspace, base):
    invented_run(workspace, commit=B, scale=polars_times(1.18))
    assert verdicts(compared(workspace, "aaaa", "bbbb"), "polars") == {"worse"}


def test_the_number_of_cases_is_allowed_for(workspace, base):
    noisy = next(case for case in base.cases if case.engine)
    slower = replace(noisy, rounds=[noisy.value * f for f in (1.36, 1.42, 1.5, 1.58, 1.65)])
    others = [case for case in base.cases if case is not noisy]
    save_run(workspace, replace(base, commit=B, cases=[slower, *others]))
    (among_many,) = layoutbench.compare("aaaa", "bbbb", threshold=1.35, workspace=workspace)
    assert among_many.changes[0].low > 1.35
    assert not among_many.regressions


def test_sizes_are_compared_exactly(workspace, base):
    cases = [
        replace(c, rounds=[c.value + 1]) if c.unit == "bytes" and c.exact else c for c in base.cases
    ]
    save_run(workspace, replace(base, commit=B, cases=cases))
    rows = compared(workspace, "aaaa", "bbbb")
    assert {row["verdict"] for row in rows if row["benchmark"].endswith("_bytes")} == {"worse"}
    assert {row["note"] for row in rows if row["benchmark"] == "track_file_bytes"} == {"by 1 B"}


@pytest.mark.parametrize("status", ["failed", "wrong"])
def test_a_case_that_now_fails(workspace, base, status):
    broken = replace(base.cases[0], status=status, reason="It broke", rounds=[])
    save_run(workspace, replace(base, commit=B, cases=[broken, *base.cases[1:]]))
    assert (
        f"{status} in B: It broke" in command(workspace, "compare", "aaaa", "bbbb", status=1).stdout
    )
    assert compared(workspace, "bbbb", "aaaa")[0]["verdict"] == "better"


def test_across_machines_nothing_is_a_regression(workspace, base):
    invented_run(workspace, machine="other", scale=polars_times(3))
    assert verdicts(compared(workspace, "first", "other"), "polars") == {"worse"}
    done = command(workspace, "compare", "results/first", workspace / "results/other")
    assert "machine first → other" in done.stdout


def test_library_versions_and_uncommitted_changes_can_be_chosen(workspace, base):
    invented_run(
        workspace, libraries=base.libraries | {"polars": "99.0"}, scale=polars_times(2), date=1
    )
    old = f"aaaa,polars={base.libraries['polars']}"
    assert "→ 99.0" in command(workspace, "compare", old, "polars=99.0", status=1).stdout
    invented_run(workspace, changes="1234abcd", scale=polars_times(0.5))
    assert verdicts(compared(workspace, old, "aaaa,dirty"), "polars") == {"better"}


@pytest.mark.parametrize("change", [{"id": "other"}, {"content": "replaced"}])
def test_different_datasets_are_refused(workspace, base, change):
    invented_run(workspace, commit=B, dataset=replace(base.dataset, **change))
    assert "different datasets" in command(workspace, "compare", "aaaa", "bbbb", status=2).stderr


def test_quick_times_get_no_verdict(workspace, base):
    invented_run(
        workspace, commit=B, quick=True, cases=[replace(c, rounds=c.rounds[:1]) for c in base.cases]
    )
    rows = [row for row in compared(workspace, "aaaa", "bbbb") if "memory" not in row["benchmark"]]
    assert set(Counter((row["unit"] == "seconds", row["verdict"]) for row in rows)) == {
        (True, "unsure"),
        (False, "same"),
    }


def test_markdown_keeps_text_as_text(workspace, base):
    broken = replace(base.cases[0], status="failed", reason="<b>a|b</b>", rounds=[])
    save_run(workspace, replace(base, commit=B, cases=[broken, *base.cases[1:]]))
    text = command(workspace, "compare", "aaaa", "bbbb", "--markdown", status=1).stdout
    assert "| Case | A | B | B/A | Interval | Verdict |" in text
    assert r"\<b\>a\|b\</b\>" in text


def test_a_run_that_is_slow_all_over_may_be_the_machine(workspace, base):
    invented_run(workspace, commit=B, scale=lambda case: 1.25 if case.unit == "seconds" else 1)
    (found,) = layoutbench.compare("aaaa", "bbbb", workspace=workspace)
    timed = [change for change in found.changes + found.means if change.unit == "seconds"]
    assert {(change.verdict, change.low < 1) for change in timed} == {("unsure", True)}
    assert "add --run" in command(workspace, "compare", "aaaa", "bbbb").stdout


def test_same_rules_out_no_more_than_the_threshold(workspace, base):
    invented_run(workspace, commit=B)
    assert verdicts(compared(workspace, "aaaa", "bbbb", "--threshold", "1.03"), "polars") == {
        "unsure"
    }
    assert "rules out a change of 10%" in command(workspace, "compare", "aaaa", "bbbb").stdout


def test_cases_that_ran_on_other_rows_are_not_compared(workspace, base):
    sliced = replace(base.cases[0], details={"rows": 7})
    save_run(workspace, replace(base, commit=B, cases=[sliced]))
    assert compared(workspace, "aaaa", "bbbb") == []
