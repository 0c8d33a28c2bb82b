"""What advice gains, costs and promises: `python scripts/selfcheck/advice.py FOLDER [PATTERN]`.

Each advised file is written by `rewrite`, and timed beside the writers' defaults by a bare
script. Green trips come from TLC's host, or from LAYOUTBENCH_TLC_MIRROR.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow.parquet as pq
from tables import saved, survey, tickets

import layoutbench

FOLDER, PATTERN = Path(sys.argv[1]), (sys.argv[2:] or [""])[0]
PROCESSES = 5
BARE = """
import json, statistics, sys, timeit
engine, queries, files = json.loads(sys.argv[1])
if engine == "duckdb":
    import duckdb
    def run(query, file):
        return duckdb.execute(query.replace("FROM t ", f"FROM '{file}' ")).fetchall()
else:
    import polars as pl
    def run(query, file):
        return pl.SQLContext(t=pl.scan_parquet(file)).execute(query).collect()
times = [[timeit.repeat(lambda: run(q, f), number=1, repeat=12)[2:] for q in queries] for f in files]
print(json.dumps([[statistics.median(samples) for samples in file] for file in times]))
"""


def trips(data: str) -> Callable[[], Path]:
    return lambda: layoutbench.fetch(data, workspace=FOLDER).path


def one_day(column: str) -> str:
    return f"SELECT avg(fare_amount) FROM t WHERE {column} >= TIMESTAMP '2024-02-15 00:00:00' AND {column} < TIMESTAMP '2024-02-16 00:00:00'"


SYNTHETIC, GREEN = trips("synthetic:9554778"), trips("tlc:green:2023-01..2025-07")
ZONES = [
    "SELECT avg(fare_amount) FROM t WHERE PULocationID = 43",
    "SELECT count(*), sum(total_amount) FROM t WHERE DOLocationID = 100",
]
ANSWERS = [
    "SELECT count(*), avg(scale_12), sum(weight) FROM t WHERE postcode = 'PC15432'",
    "SELECT habit_3, avg(hours_4) AS hours FROM t WHERE income BETWEEN 52000 AND 52500 GROUP BY habit_3",
]
DESK = [
    "SELECT opened, subject, question FROM t WHERE company = 6789",
    "SELECT count(*), avg(minutes) FROM t WHERE agent = 'agent 314'",
]
TABLES = {
    "synthetic": (SYNTHETIC, ZONES),
    "wide": (lambda: saved(survey, 3_000_000, FOLDER), ANSWERS),
    "text": (lambda: saved(tickets, 3_000_000, FOLDER), DESK),
    "green": (GREEN, ZONES),
}
AGAIN = {("text", 1), ("green", 2)}
# A name, the table, the queries, the options, and whether to advise on the advised file.
CASES: list[tuple[str, Callable[[], Path], list[str], list[str], bool]] = [
    *(
        (f"{name}, {words}", table, queries[:count], [], (name, count) in AGAIN)
        for name, (table, queries) in TABLES.items()
        for count, words in ((1, "one filter"), (2, "two filters"))
    ),
    ("green, one day", GREEN, [one_day("lpep_pickup_datetime")], [], False),
    ("green, size", GREEN, [], ["--goal", "size"], False),
    ("green, size, latest", GREEN, [], ["--goal", "size", "--readers", "latest"], False),
]


def advise(table: Path, queries: list[str], options: list[str]) -> tuple[dict[str, Any], float]:
    words = [word for query in queries for word in ("--query", query)]
    command = [
        sys.executable,
        "-m",
        "layoutbench",
        "advise",
        str(table),
        *words,
        *options,
        "--json",
    ]
    started = time.perf_counter()
    done = subprocess.run(
        [*command, "--workspace", FOLDER / "advice"], stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout), time.perf_counter() - started


def defaults(table: Path) -> dict[str, Path]:
    files = {
        writer: FOLDER / f"{table.stem}.{writer}.parquet"
        for writer in ("pyarrow", "polars", "duckdb")
    }
    if not files["duckdb"].exists():
        pq.write_table(pq.read_table(table), files["pyarrow"])
        pl.read_parquet(table).rechunk().write_parquet(files["polars"])
        duckdb.read_parquet(str(table)).write_parquet(str(files["duckdb"]))
    return files


def bare_times(
    queries: list[str], files: dict[str, Path]
) -> dict[str, dict[tuple[int, str], float]]:
    times: dict[str, dict[tuple[int, str], float]] = {label: {} for label in files}
    for engine in ("duckdb", "polars"):
        command = [
            sys.executable,
            "-c",
            BARE,
            json.dumps([engine, queries, list(map(str, files.values()))]),
        ]
        runs = [json.loads(subprocess.check_output(command)) for _ in range(PROCESSES)]
        for place, label in enumerate(files):
            for number in range(len(queries)):
                times[label][number + 1, engine] = statistics.median(
                    run[place][number] for run in runs
                )
    return times


for name, make, queries, options, again in CASES:
    if not re.search(PATTERN, name):
        continue
    table, out = make(), FOLDER / "advised.parquet"
    advice, seconds = advise(table, queries, options)
    layoutbench.rewrite(table, out, plan=advice["plan_path"], force=True)
    os.sync()  # or the disk is written to while the bare script runs
    # Twice: how well it repeats itself a little later is the most that a promise can do.
    first = bare_times(queries, {"before": table, "after": out}) if queries else {}
    writers = defaults(table)
    os.sync()
    smallest = min(path.stat().st_size for path in writers.values())
    line = f"{name}: {out.stat().st_size / 1e6:.2f} MB, smallest default {smallest / 1e6:.1f} MB, {seconds:.0f} s"
    if queries:
        times = bare_times(queries, {"before": table, "after": out} | writers)
        means = {label: statistics.geometric_mean(found.values()) for label, found in times.items()}
        best = min(writers, key=means.__getitem__)
        promised = [
            (side, (timing["query"], timing["engine"]), timing[side]["value"])
            for timing in advice["timings"]
            for side in ("before", "after")
        ]
        line += f"; {means[best] / means['after']:.2f}x {best}'s default"
        line += "; bare over promised" + "".join(f" {first[s][q] / t:.2f}" for s, q, t in promised)
        line += "; bare over bare" + "".join(
            f" {times[s][q] / first[s][q]:.2f}" for s, q, _ in promised
        )
        line += "; busy" * any("was busy" in note for note in advice["notes"])
    line += f"; keep {advice['keep']}"
    if again:
        line += f"; then: {advise(out, queries, options)[0]['verdict']}"
    print(f"{line}\n    {advice['layout']}", flush=True)
    layoutbench.clean(workspace=FOLDER / "advice")
