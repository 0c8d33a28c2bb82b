"""The shell steps of the GitHub workflow, against a local repository."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml
from support import DATA, ONE_CASE, ROOT, cli, git

from layoutbench.harness.installed import revision

WORKFLOW = ROOT / ".github/workflows/benchmarks.yml"


def test_actionlint_passes():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint isn't installed; conda-forge has it")
    newer = "-ignore", 'unexpected key "queue"'  # than actionlint 1.7.12
    cli(ROOT, *newer, *WORKFLOW.parent.iterdir(), program=["actionlint"])


@pytest.mark.skipif(os.name != "posix", reason="the steps are bash")
@pytest.mark.slow
def test_results_are_kept_between_runs_and_compared(tmp_path):
    job = yaml.safe_load(WORKFLOW.read_text())["jobs"]["measure"]
    scripts = [step["run"] for step in job["steps"] if "run" in step and step["name"] != "Install"]
    subprocess.run(["git", "init", "--quiet", "--bare", tmp_path / "origin"], check=True)
    summaries = []
    for number in range(2):
        runner = tmp_path / f"runner{number}"
        subprocess.run(
            ["git", "clone", "--quiet", tmp_path / "origin", runner / "clone"], check=True
        )
        env = job["env"] | {
            "WORKSPACE": str(runner / "w"),
            "GITHUB_STEP_SUMMARY": str(runner / "summary"),
        }
        for script in scripts:
            script = script.replace(
                "layoutbench run",
                f"layoutbench run {DATA} --quick --only 'lookup.*(sqlite|duckdb)'",
            )
            script = script.replace(".venv/bin/layoutbench", f"{sys.executable} -m layoutbench")
            cli(
                runner / "clone",
                "-ec",
                script,
                program=["bash"],
                env=env | {"GITHUB_SHA": revision().commit},
            )
        summaries.append((runner / "summary").read_text())
        assert (runner / "w/reports/index.html").exists()
    assert "No results match" in summaries[0]
    assert "2 cases:" in summaries[1]


@pytest.mark.skipif(os.name != "posix", reason="the steps are bash")
def test_a_change_is_judged_against_its_base(clone):
    job = yaml.safe_load(WORKFLOW.read_text())["jobs"]["judge"]
    script = [step["run"] for step in job["steps"] if "run" in step][-1]
    script = script.replace(".venv/bin/layoutbench", f"{sys.executable} -m layoutbench")
    script = script.replace("--run", f"--run --data {DATA} --only {shlex.quote(ONE_CASE[1])}")
    summary = clone.parent / "summary"
    env = {"BASE": "0" * 40, "WORKSPACE": str(clone), "GITHUB_STEP_SUMMARY": str(summary)}
    cli(clone, "-ec", script, program=["bash"], env=env)
    assert "no base" in summary.read_text()
    (clone / "src/layoutbench/engines/polars_engine.py").write_text("")
    git(clone, "commit", "--quiet", "-am", "broken")
    cli(clone, "-ec", script, program=["bash"], env=env, status=1)
    assert "worse failed in B" in summary.read_text()
