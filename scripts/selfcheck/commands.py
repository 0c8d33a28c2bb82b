"""Every command's time and memory: `python scripts/selfcheck/commands.py FOLDER PART...`.

PART is `csv`, `synthetic:ROWS` for past memory, or a generated table and its rows, as in
`orders:1000000`. The tables are `orders`, `survey` (wide), `tickets` (text) and `daily` (partitions).
Memory is the peak of the sum over the command's processes, sampled ten times a second.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import duckdb
import psutil
import tables

import layoutbench

FOLDER, ROOT = Path(sys.argv[1]).absolute(), Path(__file__).parents[2]
WORKSPACE = FOLDER / "workspace"
PYTHON = sys.executable
BARE_CSV = """
import duckdb, sys
duckdb.execute("SET enable_progress_bar = false")
duckdb.execute(f'''COPY (FROM read_csv('{sys.argv[1]}', sample_size=-1, header=true, strict_mode=false,
    comment='', quote='"', escape='"', allow_quoted_nulls=false, hive_partitioning=false,
    auto_type_candidates=['BIGINT','HUGEINT','DOUBLE','DATE','TIMESTAMP','TIMESTAMPTZ','VARCHAR'])) TO 'bare.parquet' ''')
"""


def measure(label: str, *command: object, cwd: Path = WORKSPACE, **env: str) -> str:
    started, peak = time.perf_counter(), 0
    with (FOLDER / "stdout").open("w+") as output:
        process = psutil.Popen(
            list(map(str, command)), cwd=cwd, env=os.environ | env, stdout=output
        )
        while True:
            with suppress(psutil.Error):
                peak = max(
                    peak,
                    sum(p.memory_info().rss for p in (process, *process.children(recursive=True))),
                )
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.02 if time.perf_counter() < started + 1 else 0.1)
                break
        print(
            f"{label}: {time.perf_counter() - started:.2f} s, {peak / 1e6:,.0f} MB, status {status}",
            flush=True,
        )
        output.seek(0)
        return output.read()


def cli(label: str, *arguments: object) -> str:
    return measure(label, PYTHON, "-m", "layoutbench", *arguments)


def python(label: str, call: str) -> None:
    measure(f"{label}, Python", PYTHON, "-c", f"import layoutbench; layoutbench.{call}")


def every_command(path: Path) -> None:
    table, ending = str(path), path.suffix  # a folder is rewritten as a folder
    python("fetch", f"fetch({table!r})")
    python("clean", "clean()")
    cli("fetch", "fetch", table)
    cli("advise", "advise", table, "--plan", "plan.json")
    cli("inspect", "inspect", table)
    python("inspect", f"inspect({table!r})")
    cli("rewrite", "rewrite", table, f"plain{ending}")
    python("rewrite", f"rewrite({table!r}, 'plain2{ending}')")
    cli("rewrite --plan", "rewrite", table, f"advised{ending}", "--plan", "plan.json")
    python("rewrite --plan", f"rewrite({table!r}, 'advised2{ending}', plan='plan.json')")
    cli("one suite, building its files", "run", table, "--quick", "--suite", "writers")
    cli("one suite", "run", table, "--quick", "--suite", "writers")
    python("one suite", f"run({table!r}, suites=['writers'], quick=True)")
    # Plain asv works in a clone. It borrows the files that are built already, as the others did.
    subprocess.run(["git", "clone", "--quiet", ROOT, clone := WORKSPACE / "clone"], check=True)
    (clone / "datasets/derived").symlink_to(WORKSPACE / "datasets/derived")
    asv = "run", "--quick", "--python=same", "--bench", "^writers"
    measure("one suite, asv", PYTHON, "-m", "asv", *asv, cwd=clone, LAYOUTBENCH_DATA=table)
    cli("run --quick", "run", table, "--quick")
    for verb, *sides in (["report"], ["export"], ["compare", "results", "results"]):
        cli(verb, verb, *sides)
        python(verb, f"{verb}(*{sides})")
    cli("clean", "clean")


def past_memory(data: str) -> None:
    table = cli("fetch", "fetch", data).strip()
    shutil.move(table, table := str(WORKSPACE / "trips.parquet"))
    cli("fetch of a Parquet file", "fetch", table)
    query = "SELECT avg(fare_amount) FROM t WHERE PULocationID = 43"
    advice = json.loads(cli("advise", "advise", table, "--query", query, "--json"))
    offers = (offer["words"] for offer in advice["alternatives"])
    print(f"    {advice['layout']} {advice['verdict']}", *offers, *advice["notes"])
    (WORKSPACE / "sort.json").write_text(
        '{"format": 1, "order": ["PULocationID", "tpep_pickup_datetime"]}'
    )
    cli("rewrite, sorting", "rewrite", table, "sorted.parquet", "--plan", "sort.json")


def csv() -> None:
    table = layoutbench.fetch("synthetic:10000000", workspace=WORKSPACE).path
    duckdb.read_parquet(str(table)).write_csv(str(file := WORKSPACE / "trips.csv"))
    print(f"{file.stat().st_size / 1e6:,.0f} MB")
    for _ in range(2):
        layoutbench.clean(workspace=WORKSPACE)
        measure("bare", PYTHON, "-c", BARE_CSV, file)
        cli("fetch", "fetch", file)


for part in sys.argv[2:]:
    print(f"== {part}", flush=True)
    shutil.rmtree(WORKSPACE, ignore_errors=True)
    WORKSPACE.mkdir(parents=True)
    match part.split(":"):
        case ["csv"]:
            csv()
        case ["synthetic", _]:
            past_memory(part)
        case ["daily", rows]:
            every_command(tables.daily(int(rows), FOLDER))
        case [shape, rows]:
            every_command(tables.saved(getattr(tables, shape), int(rows), FOLDER))
