import re
from functools import partial

from support import ONE_CASE, ROOT, suite_names

import layoutbench
from layoutbench.layouts.plan import load_plan
from layoutbench.reporting.findings import FINDINGS, answer_all
from layoutbench.results.saved import read_results


def code_in(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def test_the_python_example_runs(tmp_path, monkeypatch, capsys, replay):
    (code,) = code_in("commands.md")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(layoutbench, "run", partial(layoutbench.run, only=ONE_CASE[1]))
    replay()
    exec(code, {})
    assert "formats time_mean" in capsys.readouterr().out


def test_the_example_suite_declares_its_cases():
    names = {}
    exec(code_in("extending.md")[0], names)
    assert names["Levels"].time_mean._cases["high", "polars"].layout.codec == "zstd-19"


def test_the_example_plan_loads(tmp_path):
    (plan,) = re.findall(r"```json\n(.*?)```", (ROOT / "docs/advise.md").read_text(), re.S)
    (tmp_path / "plan.json").write_text(plan)
    assert load_plan(tmp_path / "plan.json").order.columns == ("day", "customer_id")


def test_every_suite_is_described():
    (table,) = re.findall(
        r"^\| Suite \|.*?\n\n", (ROOT / "docs/suites.md").read_text(), re.M | re.S
    )
    described = re.findall(r"^\| `(\w+)` \|", table, re.M)
    assert sorted(described) == suite_names()


def test_the_examples_open_whole_and_answer_every_question():
    saved = read_results(ROOT / "examples/results")
    assert (len(saved.runs), saved.unreadable) == (2, [])
    for run in saved.runs:
        assert not run.quick
        assert {case.status for case in run.cases} == {"ok", "skipped"}
        assert [a.finding for a in answer_all([run]) if a.answer.charts] == list(FINDINGS)
