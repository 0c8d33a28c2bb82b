"""Measure the harness itself: `python scripts/selfcheck/harness.py FOLDER CHECK...`.

Checks: speed, accuracy, order, false-alarms, slowdown. Runs are kept in FOLDER and shared between
checks; all five take about 45 minutes on 2 cores. Run nothing else meanwhile.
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
from pathlib import Path

import layoutbench
from layoutbench.data.roles import Role
from layoutbench.layouts.databases import Database
from layoutbench.layouts.layout import Layout
from layoutbench.layouts.order import SortedBy
from layoutbench.layouts.parquet import Parquet
from layoutbench.layouts.text import Csv
from layoutbench.measure.verdicts import ROUGHLY
from layoutbench.results.comparison import compare_runs
from layoutbench.results.records import CaseKey, Run
from layoutbench.results.saved import read_results

HERE = Path(__file__).parent
FOLDER = Path(sys.argv[1]).resolve()
SUITES = ("formats", "codecs", "sorting", "row_groups", "databases")
# Their sweeps and further formats are left out, or `--isolate` would take most of an hour.
LEFT_OUT = (
    "jsonl|avro|orc|feather|_zstd_|_snappy_|time_width|one_column|"
    "z-order|no statistics|no strays|selectivity|one_thread"
)
BY_TIME = SortedBy(Role.TIME)
BARE_PROCESSES = 5


def measured(name: str, *options: str, env: dict[str, str] | None = None) -> tuple[Run, float]:
    """A run of the five suites from an empty cache, and its wall time."""
    workspace = FOLDER / name
    if not (workspace / "seconds").exists():
        shutil.rmtree(workspace, ignore_errors=True)
        command = [sys.executable, "-m", "layoutbench", "run", "--workspace", str(workspace)]
        command += [
            *(f"--suite={suite}" for suite in SUITES),
            f"--only=^(?!.*({LEFT_OUT}))",
            *options,
        ]
        started = time.perf_counter()
        subprocess.run(command, env=os.environ | (env or {}), check=True, capture_output=True)
        (workspace / "seconds").write_text(json.dumps(time.perf_counter() - started))
        layoutbench.clean(workspace=workspace)
    (run,) = read_results(workspace / "results").runs
    return run, json.loads((workspace / "seconds").read_text())


def full_runs(count: int) -> list[Run]:
    return [measured(f"full-{n}")[0] for n in range(count)]


def times(run: Run) -> dict[CaseKey, float]:
    return {case.key: case.value for case in run.cases if case.unit == "seconds" and case.value}


def gaps(a: Run, b: Run) -> list[float]:
    first, second = times(a), times(b)
    return [abs(math.log(first[key] / second[key])) for key in first]


def speed() -> None:
    order = [("full", 0), ("isolate", 0), ("full", 1), ("isolate", 1), ("full", 2)]
    runs = defaultdict(list)
    for kind, number in [*order, ("quick", 0), ("quick", 1)]:
        runs[kind].append(measured(f"{kind}-{number}", *[f"--{kind}"] * (kind != "full")))
    for kind, found in runs.items():
        pairs = itertools.combinations([run for run, _ in found], 2)
        cuts = statistics.quantiles([gap for pair in pairs for gap in gaps(*pair)], n=10)
        print(
            f"{kind}: {', '.join(f'{seconds:.0f}' for _, seconds in found)} s; between two runs a "
            f"case moves by {cuts[4]:.1%} (median), {cuts[8]:.1%} (90th percentile)"
        )


def accuracy() -> None:
    """Against bare scripts, which run straight after a full run."""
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
    ours = {case.title: case.value for case in measured("full-4")[0].cases}
    bare = defaultdict(list)
    for _, (engine, task, layout, title) in itertools.product(range(BARE_PROCESSES), cases):
        command = [sys.executable, HERE / "bare.py", engine, task, paths[layout], dataset.path]
        bare[engine, title].append(float(subprocess.check_output(list(map(str, command)))))
    ratios = defaultdict(list)
    for (engine, title), found in bare.items():
        ratios[engine].append((ours[title] or math.nan) / statistics.median(found))
        print(f"  {title}: {ratios[engine][-1]:.2f}× the bare {statistics.median(found):.3g} s")
    print_by_engine("ours over a bare script's", ratios)


def order() -> None:
    """In a worker a case follows many others, in random order. Isolated, it follows none."""
    shared = [times(run) for run in full_runs(3)]
    alone = [times(measured(f"isolate-{n}", "--isolate")[0]) for n in range(2)]
    ratios = defaultdict(list)
    for key in shared[0]:
        a, b = (statistics.geometric_mean(run[key] for run in runs) for runs in (shared, alone))
        ratios[dict(key[2])["engine"]].append(a / b)
    print_by_engine("after other cases over alone", ratios)


def false_alarms() -> None:
    comparisons = [compare_runs(a, b) for a, b in itertools.combinations(full_runs(5), 2)]
    verdicts = Counter(
        c.verdict for each in comparisons for c in each.changes if c.unit == "seconds"
    )
    print({verdict: f"{count / verdicts.total():.1%}" for verdict, count in verdicts.items()})
    print(f"{sum(not each.regressions for each in comparisons)} of {len(comparisons)} pairs exit 0")
    timed = [c for each in comparisons for c in each.changes if c.low and c.high and c.low < c.high]
    narrow = sum(max(c.high or 0, 1 / (c.low or 1)) < ROUGHLY for c in timed) / len(timed)
    covering = sum((c.low or 0) <= 1 <= (c.high or 0) for c in timed) / len(timed)
    print(f"Of the intervals, {covering:.1%} cover 1 and {narrow:.1%} lie within {ROUGHLY}×")


def slowdown() -> None:
    (FOLDER / "hook").mkdir(parents=True, exist_ok=True)
    shutil.copy(HERE / "slow_polars.py", FOLDER / "hook" / "sitecustomize.py")
    path = os.pathsep.join(filter(None, [str(FOLDER / "hook"), os.environ.get("PYTHONPATH")]))
    slow, _ = measured("slow", env={"PYTHONPATH": path})
    for run in full_runs(5):
        comparison = compare_runs(run, slow)
        timed = [change for change in comparison.changes if change.unit == "seconds"]
        worse = [c.verdict == "worse" for c in timed if c.params["engine"] == "polars"]
        status = int(bool(comparison.regressions))
        print(f"{sum(worse)} of Polars' {len(worse)} cases are called worse; exit status {status}")


def print_by_engine(what: str, ratios: dict[str, list[float]]) -> None:
    for engine, found in ratios.items():
        print(f"{engine}: {what}, median of {len(found)} cases: {statistics.median(found):.2f}×")


for check in sys.argv[2:]:
    print(f"== {check}", flush=True)
    {f.__name__: f for f in (speed, accuracy, order, false_alarms, slowdown)}[
        check.replace("-", "_")
    ]()
