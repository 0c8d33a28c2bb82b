import re
import sys

from support import ROOT, cli

from layoutbench.harness.launch import suite_names


def code_in(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def test_the_python_example_runs(tmp_path):
    (code,) = code_in("commands.md")
    assert "formats time_mean" in cli(tmp_path, "-c", code, program=[sys.executable]).stdout


def test_the_example_suite_declares_its_cases():
    names = {}
    exec(code_in("extending.md")[0], names)
    assert names["Levels"].time_mean._cases["high", "polars"].layout.codec == "zstd-19"


def test_every_suite_is_described():
    described = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/suites.md").read_text(), re.M)
    assert sorted(described) == suite_names()
