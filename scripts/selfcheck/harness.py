"""Measure the harness itself: `python scripts/selfcheck/harness.py FOLDER CHECK...`.

Checks: paired, separate, isolate, accuracy, quick, large. With `+busy` after its name, a check runs
beside neighbour.py. Runs are kept in FOLDER, so a check that was cut short goes on where it was.
RUNS sets how many runs `separate` makes, and SUITES and FACTORS what `paired` slows.
Run nothing else meanwhile.
"""

import itertools
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import layoutbench
from layoutbench.data.roles import Role
from layoutbench.layouts.databases import Database
from layoutbench.layouts.layout import Layout
from layoutbench.layouts.order import SortedBy
from layoutbench.layouts.parquet import Parquet
from layoutbench.layouts.text import Csv
from layoutbench.reporting.findings import answer_all
from layoutbench.results.comparison import Change, compare_runs
from layoutbench.results.records import CaseKey, Run
from layoutbench.results.saved import read_results

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
FOLDER = Path(sys.argv[1]).resolve()
RELEASE = "8cd53a7"
BY_TIME = SortedBy(Role.TIME)
BARE_TURNS = 3
RUNS, APART_SECONDS = int(os.environ.get("RUNS", "5")), 12 * 60
PAIRED_SUITES = os.environ.get("SUITES", "sorting formats").split()
# With every suite, `--isolate` would take most of an hour.
ISOLATED_SUITES = "--suite=sorting", "--suite=writers"
# Beside the neighbour, ten whole runs wouldn't fit in the hour.
BUSY_SUITES = [f"--suite={name}" for name in ("sorting", "writers", "pages", "codecs", "databases")]
SLOWER = """

def operation(query, target, honest=operation):
    import dataclasses, time

    def call():
        started = time.perf_counter()
        result = stock.call()
        end = started + {} * (time.perf_counter() - started)
        while time.perf_counter() < end:
            pass
        return result

    stock = honest(query, target)
    return dataclasses.replace(stock, call=call)
"""


@contextmanager
def machine(state: str) -> Iterator[None]:
    neighbour = (
        subprocess.Popen([sys.executable, HERE / "neighbour.py"]) if state == "busy" else None
    )
    try:
        yield
    finally:
        if neighbour:
            neighbour.kill()
            neighbour.wait()


def git(folder: Path, *arguments: str | Path) -> None:
    identity = "-c", "user.name=layoutbench", "-c", "user.email=layoutbench@invalid"
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def clone(name: str, commit: str) -> Path:
    if not (folder := FOLDER / name).exists():
        git(ROOT, "clone", ROOT, folder)
        git(folder, "checkout", "--detach", commit)
    return folder


def measured(
    name: str, state: str, *options: str, source: Path = ROOT
) -> tuple[Run, dict[str, float]]:
    """A run from an empty cache, with its wall time and the most disk that it took."""
    workspace = FOLDER / f"{name}-{state}"
    if not (note := workspace / "cost.json").exists():
        shutil.rmtree(workspace, ignore_errors=True)
        workspace.mkdir(parents=True)
        command = [sys.executable, "-m", "layoutbench", "run", *options]
        env, started, peak = os.environ | {"PYTHONPATH": str(source / "src")}, time.time(), 0
        used = shutil.disk_usage(workspace).used
        with machine(state), (workspace / "output").open("w") as output:
            process = subprocess.Popen(
                command, cwd=workspace, env=env, stdout=output, stderr=output
            )
            while process.poll() is None:
                peak = max(peak, shutil.disk_usage(workspace).used - used)
                time.sleep(0.25)
        assert process.returncode == 0, (workspace / "output").read_text()
        note.write_text(
            json.dumps({"started": started, "seconds": time.time() - started, "bytes": peak})
        )
        layoutbench.clean(workspace=workspace)
    (run,) = read_results(workspace / "results").runs
    return run, json.loads(note.read_text())


def share(flags: Iterable[object]) -> str:
    counts = Counter(map(bool, flags))
    return f"{counts[True] / max(counts.total(), 1):.1%} of {counts.total()}"


def called(changes: Sequence[Change]) -> str:
    return share(change.verdict in ("better", "worse") for change in changes)


def covering(changes: Sequence[Change]) -> str:
    return share(c.low <= 1 <= c.high for c in changes if c.low and c.high)


def paired(state: str) -> None:
    """Polars is really slowed in a commit. The other engines are then identical on both sides."""
    folder = clone("paired", "HEAD")
    for suite, factor in itertools.product(
        PAIRED_SUITES, map(float, os.environ.get("FACTORS", "1.1 1.05").split())
    ):
        git(folder, "checkout", "--detach", "origin/HEAD")
        with (folder / "src/layoutbench/engines/polars_engine.py").open("a") as adapter:
            adapter.write(SLOWER.format(factor))
        git(folder, "commit", "-am", f"Slow Polars by {factor}")
        with machine(state):
            started = time.monotonic()
            (found,) = layoutbench.compare(
                "HEAD~1", "HEAD", run=True, suites=[suite], workspace=folder
            )
            seconds = time.monotonic() - started
        slowed = [c for c in found.changes if c.params.get("engine") == "polars"]
        same = [c for c in found.changes if c not in slowed]
        print(
            f"{suite}, {factor}×, {seconds:.0f} s. Slowed cases called worse: "
            f"{share(c.verdict == 'worse' for c in slowed)}. Identical cases called better or worse: "
            f"{called(same)}; unsure: {share(c.verdict == 'unsure' for c in same)}; covering 1: {covering(same)}. "
            "Means:",
            *(f"{m.params['engine']} {m.ratio:.3f} {m.verdict}" for m in found.overall),
            flush=True,
        )


def times(run: Run) -> dict[CaseKey, float]:
    return {case.key: case.value for case in run.cases if case.unit == "seconds" and case.value}


def ratio_moves(runs: Sequence[Run]) -> str:
    """How far the ratio of two cases of one benchmark and engine moves from run to run."""
    moves: dict[object, list[float]] = defaultdict(list)
    for a, b in itertools.combinations(map(times, runs), 2):
        questions = defaultdict(list)
        for key in a.keys() & b.keys():
            questions[*key[:2], dict(key[2]).get("engine")].append(math.log(a[key] / b[key]))
        for name, changes in questions.items():
            moves[name] += [abs(x - y) for x, y in itertools.combinations(changes, 2)]
    cuts = statistics.quantiles(itertools.chain(*moves.values()), n=10)
    typical = statistics.median(statistics.median(found) for found in moves.values() if found)
    return f"a ratio moves by {cuts[4]:.1%} (median), {cuts[8]:.1%} (90th percentile); {typical:.1%} in the median question"


def separate(*states: str) -> None:
    """Runs of the two states, if both are asked for, take turns within the same hour."""
    found: dict[str, list[tuple[Run, dict[str, float]]]] = defaultdict(list)
    for number, state in itertools.product(range(RUNS), states):
        if number and not (FOLDER / f"full-{number}-{state}/cost.json").exists():
            time.sleep(max(0, found[state][-1][1]["started"] + APART_SECONDS - time.time()))
        found[state].append(
            measured(f"full-{number}", state, *(BUSY_SUITES if state == "busy" else []))
        )
    for state, each in found.items():
        runs = [run for run, _ in each]
        comparisons = [compare_runs(a, b) for a, b in itertools.combinations(runs, 2)]
        timed = [c for one in comparisons for c in one.changes if c.unit == "seconds"]
        exact = [c for one in comparisons for c in one.changes if c.unit != "seconds"]
        means = [mean for one in comparisons for mean in one.means]
        print(
            f"{state}: {[round(cost['seconds']) for _, cost in each]} s; {ratio_moves(runs)}.",
            f"Better or worse: {called(timed)} times, {called(exact)} other cases, {called(means)} means.",
            f"Unsure: {share(c.verdict == 'unsure' for c in timed)}.",
            f"Intervals that cover 1: {covering(timed)} times, {covering(means)} means.",
            f"Pairs that exit 0: {share(not one.regressions for one in comparisons)}.",
            sep="\n  ",
        )


def isolate(state: str) -> None:
    found = defaultdict(list)
    for number, (kind, options) in itertools.product(
        range(2), {"workers": [], "isolate": ["--isolate"]}.items()
    ):
        found[kind].append(measured(f"{kind}-{number}", state, *ISOLATED_SUITES, *options))
    for kind, each in found.items():
        seconds = ", ".join(f"{cost['seconds']:.0f}" for _, cost in each)
        print(f"{kind}: {seconds} s; {ratio_moves([run for run, _ in each])}")


def accuracy(state: str) -> None:
    """Against bare scripts. Ours and theirs take turns, so that a slow spell is no one side's loss."""
    dataset = layoutbench.fetch(workspace=FOLDER / "bare")
    files: list[tuple[str, Layout, str, str, str]] = [
        ("open", Parquet(order=BY_TIME, groups=1), "row_groups", "time_open", "one group"),
        ("mean", Parquet(), "formats", "time_mean", "parquet"),
        ("day", Parquet(order=BY_TIME, groups=10), "sorting", "time_one_day", "by time"),
        ("day", Parquet(order=BY_TIME, groups=1), "row_groups", "time_one_day", "one group"),
        ("everything", Parquet(), "formats", "time_everything", "parquet"),
        ("everything", Parquet("gzip-6"), "codecs", "time_read", "gzip-6"),
        ("csv", Csv(), "formats", "time_mean", "csv"),
    ]
    cases = [
        (engine, task, layout, f"{suite} {benchmark} ({label}, {engine})")
        for engine in ("pyarrow", "polars", "duckdb", "pandas")
        for task, layout, suite, benchmark, label in files
    ]
    for database in (Database("sqlite"), Database("duckdb")):
        name = database.engine
        cases.append((name, "lookup", database, f"databases time_lookup ({name})"))
        cases.append((name, "month", database, f"databases time_mean_by_month ({name}, all)"))
    paths = {layout: layout.store(dataset).path for _, _, layout, _ in cases}
    only = "|".join(sorted({rf"{title.split()[0]}.*\.{title.split()[1]}\(" for *_, title in cases}))
    turns = defaultdict(list)
    for number in range(BARE_TURNS):
        run, _ = measured(f"ours-{number}", state, f"--only={only}")
        ours = {case.title: case.value or math.nan for case in run.cases}
        with machine(state):
            for engine, task, layout, title in cases:
                script = [HERE / "bare.py", engine, task, paths[layout], dataset.path]
                printed = subprocess.check_output([sys.executable, *map(str, script)]).split()
                for figure, bare in zip(("median", "lower quartile"), printed, strict=True):
                    turns[figure, engine, title].append(ours[title] / float(bare))
    ratios = defaultdict(list)
    for (figure, engine, title), found in sorted(turns.items()):
        ratios[figure, engine].append(statistics.median(found))
        print(f"  {title}, over the {figure}:", *(f"{ratio:.2f}×" for ratio in found))
    for (figure, engine), found in ratios.items():
        ratio = statistics.median(found)
        print(f"{engine}: {ratio:.2f}× a bare script's {figure}, over {len(found)} cases")


def quick(state: str) -> None:
    """In an environment without extras, or the two would differ in their cases."""
    seconds = defaultdict(list)
    sources = {"release": clone("release", RELEASE), "now": ROOT}
    for number, name in enumerate(["release", "now", "now", "release"]):
        run, cost = measured(f"quick-{number}", state, "--quick", source=sources[name])
        seconds[name].append(cost["seconds"])
        answered = [a for a in answer_all([run]) if a.answer.choice]
        print(f"{name}: {cost['seconds']:.1f} s, {len(answered)} choices made")
    print(f"{sum(seconds['release']) / sum(seconds['now']):.2f}× as fast")


def large(state: str) -> None:
    run, cost = measured("large", state, "synthetic:9554778")
    said = [
        s for s in (FOLDER / f"large-{state}/output").read_text().splitlines() if "This needs" in s
    ]
    print(f"{cost['seconds'] / 60:.1f} minutes, {cost['bytes'] / 1e9:.2f} GB.", *said)
    print(Counter(case.status for case in run.cases))


asked = defaultdict(list)
for argument in sys.argv[2:]:
    check, _, state = argument.partition("+")
    asked[check].append(state or "quiet")
for check, states in asked.items():
    for group in [states] if check == "separate" else [[state] for state in states]:
        print(f"== {check}, {' and '.join(group)}", flush=True)
        globals()[check](*group)
