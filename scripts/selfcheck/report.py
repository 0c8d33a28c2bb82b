"""Time the report: `python scripts/selfcheck/report.py RESULTS FOLDER`.

From one real run in RESULTS it makes 1 machine with 1 commit, and 10 with 50 each. Their values
are made up, and serve only to load the report.
"""

import random
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from layoutbench.results.records import SUFFIX, Run

source = next(Path(sys.argv[1]).glob(f"*/*{SUFFIX}"))
real, noise = Run.load(source), random.Random(1)

for machines, commits in ((1, 1), (10, 50)):
    workspace = Path(sys.argv[2]) / f"{machines}x{commits}"
    shutil.rmtree(workspace, ignore_errors=True)
    for machine in range(machines):
        speed = {case.engine: noise.uniform(0.6, 1.6) for case in real.cases}
        libraries = real.libraries
        for commit in range(commits):
            if commit % 17 == 16:
                speed["polars"] *= 0.7
                libraries = libraries | {"polars": f"{commit}.0"}
            cases = [
                replace(
                    case,
                    rounds=[r * speed[case.engine] * noise.gauss(1, 0.03) for r in case.rounds],
                )
                if case.unit == "seconds"
                else case
                for case in real.cases
            ]
            run = replace(
                real,
                machine=real.machine | {"machine": f"machine-{machine}"},
                commit=random.Random(commit).randbytes(20).hex(),
                date=commit,
                libraries=libraries,
                cases=cases,
            )
            path = workspace / "results" / run.machine_name / f"{run.revision}.json"
            run.save(path.with_suffix(SUFFIX))
            shutil.copy(source.with_suffix(".json"), path)
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "layoutbench", "report"], cwd=workspace, check=True)
    megabytes = (workspace / "reports/index.html").stat().st_size / 1e6
    print(f"{machines} × {commits}: {time.perf_counter() - started:.1f} s, {megabytes:.1f} MB")
