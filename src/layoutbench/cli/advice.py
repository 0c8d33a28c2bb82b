"""What `layoutbench advise` prints."""

import json
import textwrap
from dataclasses import asdict

from ..advisor import wording
from ..advisor.advice import Advice
from ..advisor.wording import with_interval
from ..libraries import display
from ..naming import printable, shell_command
from ..units import format_bytes, format_seconds
from .tables import WIDTH, aligned


def print_json(advice: Advice) -> None:
    print(json.dumps(asdict(advice), indent=1, default=str))


def print_text(advice: Advice, data: str, csv: list[str]) -> None:
    source = "built from the table's roles" if advice.default_workload else "as given"
    files = [["File", "Size", "Writing", "Queries (geometric mean)"]]
    for file in (advice.before, advice.after, *advice.defaults):
        writing = format_seconds(file.write_seconds) if file.write_seconds else ""
        files += [[file.label, format_bytes(file.bytes), writing, with_interval(file.seconds)]]
    timings = [["Query", "Engine", "Before", "After", "Change"]]
    for timing in advice.timings:
        times = *map(with_interval, (timing.before, timing.after)), wording.change(timing.speedup)
        timings += [[str(timing.query), display(timing.engine), *times]]
    lines = [f"{advice.dataset}, {advice.rows:,} rows. Queries, {source}:"]
    lines += [f"  {n}. {' '.join(query.split())}" for n, query in enumerate(advice.workload, 1)]
    lines += ["", *aligned(files, (1, 2, 3)), "", *aligned(timings, (2, 3))]
    lines += [
        f"  Every answer was checked. Brackets are 95% intervals, from {advice.rounds} processes an engine."
    ]
    if not advice.keep:
        code = textwrap.indent(advice.code, "    ").splitlines()
        lines += ["", "The same layout from pyarrow:", "", *code]
    heading = "Best other layout" if advice.keep else "Layout"
    lines += ["", *textwrap.wrap(f"{heading}: {advice.layout}", WIDTH)]
    for point in (*advice.why, *advice.notes, *wording.latest(advice)):
        lines += textwrap.wrap(f"- {point}", WIDTH, subsequent_indent="  ")
    lines += ["", *textwrap.wrap(advice.verdict, WIDTH), *wording.extremes(advice)]
    lines += ["", f"Page: {advice.page}", f"Plan: {advice.plan_path}"]
    if not advice.keep:
        command = ["layoutbench", "rewrite", data, "OUT.parquet", "--plan", str(advice.plan_path)]
        command += [word for setting in csv for word in ("--csv", setting)]
        lines.append(f"Apply it: {shell_command(command)}")
    print("\n".join(map(printable, lines)))
