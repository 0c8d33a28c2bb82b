"""What `layoutbench run` prints when it ends."""

import sys
import textwrap
from collections import Counter, defaultdict
from contextlib import suppress

from rich import box
from rich.console import Console
from rich.table import Table

from ..api import RunResult
from ..libraries import display
from ..reporting.findings import answer_all
from ..reporting.grid import NotRun, SuiteResults

MESSAGE_LINES, LISTED_CASES = 6, 50


def print_summary(result: RunResult) -> None:
    run, console = result.run, Console(markup=False, highlight=False)
    console.print(
        f"{run.dataset.label}, {run.dataset.rows:,} rows, on {run.machine_name}", style="bold"
    )
    for note in run.dataset.notes:
        console.print(note)
    if run.quick:
        console.print("A quick run: times are rough, and have no intervals.")
    suites = {case.suite for case in result.cases}
    if "formats" in suites:
        with suppress(NotRun):
            console.print(_headline(SuiteResults(run, "formats")))
    answers = [answered for answered in answer_all([run]) if answered.finding.suite in suites]
    for answered in [a for a in answers if a.finding.headline] or answers:
        width = min(console.width, 100)
        print(
            textwrap.fill(answered.answer.text, width, initial_indent="- ", subsequent_indent="  ")
        )

    if not answers:  # as with --only
        for case in [case for case in result.cases if case.status == "ok"][:LISTED_CASES]:
            print(f"{case.shown:>10}  {case.title}")

    _print_problems(result)
    counts = Counter(case.status for case in result.cases)
    print(
        f"\nCases: {', '.join(f'{n} {status}' for status, n in counts.most_common()) or 'none left'}"
    )
    print(f"Report: {result.report}")


def _headline(results: SuiteResults) -> Table:
    times, sizes = results["time_mean"], results["track_file_bytes"]
    table = Table("Mean of a column", box=box.SIMPLE_HEAD)
    for heading in [*times.labels(1), "file size"]:
        table.add_column(display(heading), justify="right")
    for label in times.labels():
        cases = [times.cases.get((label, engine)) for engine in times.labels(1)]
        cases.append(sizes.cases.get((label,)))
        table.add_row(display(label), *(case.shown if case else "" for case in cases))
    return table


def _print_problems(result: RunResult) -> None:
    by_reason = defaultdict(list)
    # A combination that an engine lacks is no news. A whole benchmark that was skipped is.
    ran = {case.name for case in result.cases if case.status != "skipped"}
    for case in result.cases:
        if case.status in ("failed", "wrong") or case.name not in ran:
            by_reason[case.status, case.reason].append(case.title)
    sys.stdout.flush()
    for (status, reason), titles in by_reason.items():
        others = f" and {len(titles) - 1} more" if titles[1:] else ""
        print(f"{status.capitalize()}: {titles[0]}{others}. {reason}.", file=sys.stderr)
        lines = result.messages.get(titles[0], "").strip().splitlines()
        # The frames of a traceback are indented, and tell a user nothing.
        said = [line for line in lines if line[:1].strip() and not line.startswith("Traceback")]
        for line in said[-MESSAGE_LINES:]:
            print(f"    {line}", file=sys.stderr)
    for warning in result.run.warnings():
        print(f"Warning: {warning}", file=sys.stderr)
