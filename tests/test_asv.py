"""Plain asv on a fresh, detached clone, with no terminal; and installs outside any checkout."""

import subprocess
import sys

import pytest
from support import DATA, FOUR_CASES, ONE_CASE, RELEASE, ROOT, cli, command, exported, git, installs

import layoutbench
from layoutbench import suite
from layoutbench.cases.declare import Unknown

ASV = (sys.executable, "-m", "asv")
BENCH = "--bench", ONE_CASE[1]


@pytest.mark.slow
def test_asv_in_the_current_environment(clone):
    here = "run", "--python=same", "--set-commit-hash", "HEAD", *BENCH
    assert "polars" in cli(clone, *here, program=ASV).stdout
    cli(clone, *here, "--quick", "--parallel", "2", program=ASV)
    cli(clone, *here, "--quick", "--dry-run", program=ASV, env={"LAYOUTBENCH_DATA": "synthetic:90"})
    rows = exported(clone)
    assert sorted(row["quick"] for row in rows) == [False, True]
    assert {row["commit"] for row in rows} == {git(clone, "rev-parse", "HEAD")}
    assert "time_mean" in cli(clone, "compare", "HEAD", "HEAD", program=ASV).stdout
    cli(clone, "publish", program=ASV)
    assert (clone / "reports/asv/index.json").exists()
    assert git(clone, "status", "--porcelain") == ""

    command(clone, "report")
    assert 'href="asv/index.html"' in (clone / "reports/index.html").read_text()
    cli(clone, "rm", "-y", "benchmark=formats.*", program=ASV)
    assert exported(clone) == []


def test_asv_explains_bad_data(clone):
    done = cli(clone, "run", program=ASV, env={"LAYOUTBENCH_DATA": "tlc:blue:2024-01"}, status=1)
    assert "TLC has no 'blue' trips" in done.stdout


def test_names_and_options_from_a_later_commit_are_unknown_not_errors():
    layouts = {
        "known": suite.Parquet(),
        "new name": suite.Hologram(depth=2),
        "new option": suite.Parquet(sparkle=True),
        "new order": suite.Parquet(order=suite.Spiral()),
    }
    cases = suite.timed(suite.Read(), format=layouts, engine=["polars", "abacus"])._cases
    assert [labels for labels, case in cases.items() if not isinstance(case, Unknown)] == [
        ("known", "polars")
    ]


@pytest.mark.slow
@installs
def test_asv_builds_and_compares_commits(clone):
    """The second commit has a case that the first can't express."""
    with (clone / "src/layoutbench/suite.py").open("a") as file:
        file.write("\nNewer = Parquet\n")
    formats = clone / "benchmarks/formats.py"
    text = formats.read_text().replace("import (", "import (Newer,")
    formats.write_text(
        text + "    time_mean_new = timed(Mean(MEASURE), Newer(), engine=['polars'])\n"
    )
    git(clone, "commit", "--quiet", "-am", "second")
    first, second = git(clone, "rev-parse", "HEAD~1", "HEAD").split()
    bench = "--bench", r"formats.*time_mean(_new)?\(('parquet', )?'polars'"

    cli(clone, "run", "--parallel", "2", *bench, program=ASV)
    assert [(row["commit"], row["status"]) for row in exported(clone)] == [(second, "ok")] * 2
    done = cli(clone, "continuous", "--factor", "100", "HEAD~1", "HEAD", *bench, program=ASV)
    assert "NOT SIGNIFICANTLY CHANGED" in done.stdout
    old = {row["benchmark"]: row for row in exported(clone) if row["commit"] == first}
    assert old["time_mean"]["rounds"] >= 2
    assert old["time_mean_new"]["reason"] == "This commit doesn't have Newer"
    assert (
        f"polars=={old['time_mean']['libraries']['polars']}"
        in (ROOT / "requirements.lock").read_text()
    )
    assert "time_mean" in cli(clone, "compare", "HEAD~1", "HEAD", program=ASV).stdout
    assert "1 cases" in cli(clone, "compare", "HEAD~1", "HEAD", "--threshold", "100").stdout
    cli(clone, "publish", program=ASV)
    assert git(clone, "status", "--porcelain") == ""

    (clone / "src/layoutbench/extra.py").touch()
    assert "uncommitted changes" in cli(clone, "run", "--quick", *bench, program=ASV).stdout


@pytest.mark.slow
@installs
@pytest.mark.parametrize("from_git", [False, True], ids=["wheel", "git"])
def test_an_install_runs_in_an_empty_folder(clone, tmp_path, from_git):
    pip = sys.executable, "-m", "pip"
    options = "--quiet", "--no-deps", "--no-build-isolation"
    if not from_git:
        cli(clone, "wheel", *options, "-w", tmp_path, ".", program=pip)
    source = f"git+{clone.as_uri()}" if from_git else next(tmp_path.glob("*.whl"))
    cli(tmp_path, "install", *options, "--target", "site", source, program=pip)
    empty = tmp_path / "empty"
    empty.mkdir()
    cli(empty, "run", DATA, *FOUR_CASES, "--quick", env={"PYTHONPATH": str(tmp_path / "site")})
    commit = git(clone, "rev-parse", "HEAD") if from_git else f"v{layoutbench.__version__}"
    assert [row["commit"] for row in exported(empty)] == [commit] * 4


@pytest.mark.slow
@installs
def test_todays_suites_run_on_the_first_release(clone):
    if subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"this checkout's history lacks {RELEASE}")
    git(clone, "fetch", "--quiet", "--update-shallow", ROOT, "HEAD")
    bench = *BENCH, "--bench", r"table_formats.*time_one_day\('delta lake'"
    cli(clone, "run", "--quick", f"{RELEASE}^!", *bench, program=ASV)
    rows = {row["benchmark"]: row for row in exported(clone)}
    assert {row["commit"] for row in rows.values()} == {git(clone, "rev-parse", RELEASE)}
    assert rows["time_mean"]["value"] > 0
    assert rows["time_one_day"]["status"] == "skipped"
    assert rows["time_one_day"]["reason"].startswith("This commit doesn't have Delta")
