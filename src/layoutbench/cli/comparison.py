"""What `layoutbench compare` prints."""

import json
import re
from dataclasses import asdict

from ..results.comparison import EVERY, Change, Comparison, worst_first
from ..units import format_value
from .tables import aligned

HEADINGS = ("Case", "A", "B", "B/A", "Interval", "Verdict")


def print_json(comparisons: list[Comparison]) -> None:
    rows = [
        asdict(change)
        | {"dataset": c.a.dataset.id, "machine_a": c.a.machine_name, "machine_b": c.b.machine_name}
        for c in comparisons
        for change in c.changes
    ]
    print(json.dumps(rows, indent=1))


def print_table(
    comparison: Comparison, threshold: float, *, every_case: bool, markdown: bool
) -> None:
    dataset = comparison.a.dataset
    title = f"{dataset.title}, {dataset.rows:,} rows"
    sentences = _sentences(comparison, threshold)
    listed = worst_first(comparison.changes) if every_case else comparison.moved
    means = [mean for mean in comparison.means if mean.suite != EVERY and mean.significant]
    rows = [_row(change) for change in comparison.overall + means + listed]
    if markdown:
        print(f"### {_escaped(title)}\n", *(f"- {_escaped(s)}" for s in sentences), "", sep="\n")
        for row in [HEADINGS, ["---"] * len(HEADINGS), *rows] if rows else []:
            print(f"| {' | '.join(map(_escaped, row))} |")
        return
    table = ["", *aligned([HEADINGS, *rows], range(1, 5)), ""] if rows else []
    print(title, *table, *sentences, sep="\n")


def _sentences(comparison: Comparison, threshold: float) -> list[str]:
    a, b, changes = comparison.a, comparison.b, comparison.changes
    sentences = [
        f"A is {a.machine_name} at {a.revision}; B is {b.machine_name} at {b.revision}.",
        f"What differs: {'; '.join(map(str, comparison.differences)) or 'nothing that is recorded'}.",
        comparison.counts,
    ]
    if comparison.paired:
        sentences.append("Both sides were timed together, case by case.")
    else:
        sentences += [f"{side}: {w}" for side, run in (("A", a), ("B", b)) for w in run.warnings()]
    if left_out := len({case.key for case in a.cases + b.cases}) - len(changes):
        sentences.append(
            f"Not compared, being skipped, not run or run on other rows on a side: {left_out}."
        )
    found = len(comparison.regressions)
    sentences.append(
        f"Regressions, newly failing or surely past {threshold:g}×: {found or 'none'}."
        if comparison.one_machine
        else "The machines differ, so nothing counts as a regression."
    )
    if a == b:
        sentences.append("Nothing was tested: A and B are the same run.")
    elif a.quick or b.quick:
        sentences.append(
            "Times weren't tested: a quick run has no intervals. Run both without --quick."
        )
    elif comparison.one_machine and any(
        c.verdict == "unsure" and c.unit == "seconds" for c in changes
    ):
        sentences.append(
            "The unsure cases need more rounds: --precision lifts the limit on time, and a quieter machine needs fewer."
            if comparison.paired
            else "Separate runs differ by what the machine did meanwhile, which leaves cases unsure. "
            "To see small changes between commits or library versions, add --run."
        )
    return sentences


def _row(change: Change) -> list[str]:
    values = ["" if x is None else format_value(x, change.unit) for x in (change.a, change.b)]
    ratio = f"{change.ratio:.2f}×" if change.ratio else ""
    interval = f"{change.low:.2f}–{change.high:.2f}" if change.low != change.high else ""
    return [change.title, *values, ratio, interval, f"{change.verdict} {change.note or ''}".strip()]


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*|<>\[\]&])", r"\\\1", text)
