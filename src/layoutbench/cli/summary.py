"""What `layoutbench run` prints when it ends."""

import shutil
import sys
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from ..api import RunResult
from ..errors import last_words
from ..libraries import display
from ..reporting.findings import answer_all
from ..reporting.findings.answered import Answered
from ..reporting.grid import NotRun, SuiteResults
from .tables import WIDTH, aligned

MESSAGE_LINES, LISTED_CASES = 6, 50


def print_summary(result: RunResult) -> None:
    run, width = result.run, min(shutil.get_terminal_size().columns, WIDTH)
    print(
        f"{run.dataset.title}, {run.dataset.rows:,} rows, on {run.machine_name}",
        *run.dataset.notes,
        sep="\n",
    )
    if run.quick:
        print("A quick run: times are rough, and have no intervals.")
    suites = {case.suite for case in result.cases}
    if "formats" in suites:
        with suppress(NotRun):
            print("", *_headline(SuiteResults(run, "formats")), "", sep="\n")
    answers = [answered for answered in answer_all([run]) if answered.finding.suite in suites]
    if choosing := [answered for answered in answers if answered.finding.chooses]:
        print(*_choices(choosing, width), sep="\n")
    elif answers:
        for answered in answers:
            text = f"- {answered.answer.text} {answered.caveat}"
            print(textwrap.fill(text, width, subsequent_indent="  "))
    else:  # as with --only
        for case in [case for case in result.cases if case.status == "ok"][:LISTED_CASES]:
            print(f"{case.shown:>10}  {case.title}")

    _print_problems(result)
    counts = Counter(case.status for case in result.cases)
    counted = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    print(f"\nCases: {counted or 'none left'}")
    print(f"Report: {result.report}")


def _choices(answers: list[Answered], width: int) -> Iterator[str]:
    """The rows of the report's first table, each on a few lines."""
    yield "What to choose"
    for answered in answers:
        choice, why = answered.answer.choice, answered.answer.text
        yield f"  {answered.finding.chooses}: {choice.pick if choice else 'no choice'}"
        if choice:
            why = f"{choice.words[0].upper()}{choice.words[1:]} ({choice.sureness}). {choice.aside}"
        text, indent = f"{why.rstrip()} {answered.caveat}", " " * 6
        yield textwrap.fill(text, width, initial_indent=indent, subsequent_indent=indent)


def _headline(results: SuiteResults) -> list[str]:
    times, sizes = results["time_mean"], results["track_file_bytes"]
    ran = {engine for (_, engine), case in times.cases.items() if case.status != "skipped"}
    engines = [engine for engine in times.labels(1) if engine in ran]
    rows = [["Mean of a column", *map(display, engines), "file size"]]
    for label in times.labels():
        cases = [*(times.cases.get((label, e)) for e in engines), sizes.cases.get((label,))]
        if any(case and case.status != "skipped" for case in cases):
            rows.append([display(label), *(case.shown if case else "" for case in cases)])
    return aligned(rows, range(1, len(rows[0])))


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
        for line in last_words(result.messages.get(titles[0], ""))[-MESSAGE_LINES:]:
            print(f"    {line}", file=sys.stderr)
    for warning in result.run.warnings():
        print(f"Warning: {warning}", file=sys.stderr)
