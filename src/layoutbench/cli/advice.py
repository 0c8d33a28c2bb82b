"""What `layoutbench advise` prints."""

import json
import shlex
import subprocess
import sys
import textwrap
from dataclasses import asdict

from ..advisor import wording
from ..advisor.advice import Advice
from ..inspection.tables import Table
from ..libraries import display
from ..naming import printable
from ..units import format_bytes, format_seconds
from .tables import aligned


def print_json(advice: Advice) -> None:
    print(json.dumps(asdict(advice), indent=1, default=str))


def print_text(advice: Advice, data: str, csv: list[str]) -> None:
    source = "built from the table's roles" if advice.default_workload else "as given"
    files = [
        [
            f.label,
            format_bytes(f.bytes),
            format_seconds(f.write_seconds) if f.write_seconds else "",
            wording.with_interval(f.seconds),
        ]
        for f in (advice.before, advice.after, *advice.defaults)
    ]
    timings = [
        [
            str(t.query),
            display(t.engine),
            wording.with_interval(t.before),
            wording.with_interval(t.after),
            wording.change(t.speedup),
        ]
        for t in advice.timings
    ]
    lines = [
        f"{advice.dataset}, {advice.rows:,} rows. Queries, {source}:",
        *(
            f"  {number}. {' '.join(query.split())}"
            for number, query in enumerate(advice.workload, 1)
        ),
        "",
        *aligned(
            Table("", ["File", "Size", "Writing", "Queries (geometric mean)"], files, (1, 2, 3))
        ),
        "",
        *aligned(Table("", ["Query", "Engine", "Before", "After", "Change"], timings, (2, 3))),
        f"  Every answer was checked. Brackets are 95% intervals, from {advice.rounds} processes an engine.",
    ]
    if not advice.keep:
        lines += [
            "",
            "The same layout from pyarrow:",
            "",
            *textwrap.indent(advice.code, "    ").splitlines(),
        ]
    points = [*advice.why, *advice.notes, *wording.latest(advice)]
    lines += [
        "",
        *textwrap.wrap(f"{'Best other layout' if advice.keep else 'Layout'}: {advice.layout}", 100),
    ]
    lines += [
        line
        for point in points
        for line in textwrap.wrap(point, 100, initial_indent="- ", subsequent_indent="  ")
    ]
    lines += [
        "",
        *textwrap.wrap(advice.verdict, 100),
        *wording.extremes(advice),
        "",
        f"Page: {advice.page}",
        f"Plan: {advice.plan_path}",
    ]
    if not advice.keep:
        command = ["layoutbench", "rewrite", data, "OUT.parquet", "--plan", str(advice.plan_path)]
        command += [word for setting in csv for word in ("--csv", setting)]
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        lines.append(f"Apply it: {join(command)}")
    print("\n".join(map(printable, lines)))
