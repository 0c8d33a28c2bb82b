"""What `layoutbench advise` prints."""

import json
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from ..advisor import wording
from ..advisor.advice import Advice
from ..libraries import display
from ..naming import printable, shell_command
from ..reporting.findings.wording import listed
from ..units import format_bytes, format_seconds
from ..workload.kinds import described
from ..workload.statement import shortened
from .tables import WIDTH, aligned


def print_json(advice: Advice) -> None:
    print(json.dumps(asdict(advice), indent=1, default=str))


def print_text(advice: Advice) -> None:
    parts = _verdict, _kinds, _left_out, _files, _layout, _saved
    paragraphs = ("\n".join(map(printable, part(advice))) for part in parts)
    print(*filter(None, paragraphs), sep="\n\n")


def _verdict(advice: Advice) -> Iterator[str]:
    yield from textwrap.wrap(advice.verdict, WIDTH)
    if advice.command:
        yield f"Apply it: {shell_command(advice.command)}"
    yield from textwrap.wrap(advice.cause, WIDTH)


def _kinds(advice: Advice) -> Iterator[str]:
    source = ", built from the table's roles" if advice.default_workload else ""
    yield f"{advice.dataset}, {advice.rows:,} rows. Kinds of query{source}, the slowest change first:"
    for kind in advice.kinds:
        changes = (f"{display(t.engine)} {wording.change(t.speedup)}" for t in kind.timings)
        yield f"  {kind.query:>3}. {', '.join(changes)} ({wording.share(kind, advice)})"
        yield f"       {shortened(kind.sql, 2 * WIDTH)}"
    yield from textwrap.wrap(wording.method(advice), WIDTH)


def _left_out(advice: Advice) -> list[str]:
    return ["Left out:", *_points(described(advice.unusable))] if advice.unusable else []


def _files(advice: Advice) -> list[str]:
    rows = [["File", "Size", "Writing", "Queries (geometric mean)"]]
    for file in dict.fromkeys([advice.before, advice.after, *advice.defaults]):
        writing = format_seconds(file.write_seconds) if file.write_seconds else ""
        queries = wording.with_interval(file.seconds)
        rows.append([file.label, format_bytes(file.bytes), writing, queries])
    return aligned(rows, numeric=(1, 2, 3))


def _layout(advice: Advice) -> Iterator[str]:
    heading = "Best other layout" if advice.keep else "Layout"
    yield from textwrap.wrap(f"{heading}: {advice.layout}", WIDTH)
    offers = (f"{offer.words} Its plan: {offer.plan_path}" for offer in advice.alternatives)
    yield from _points([*offers, *advice.notes, *wording.latest(advice)])


def _saved(advice: Advice) -> Iterator[str]:
    yield f"Page: {advice.page}"
    yield f"Plan: {advice.plan_path}"
    yield f"Code: {advice.code_path}"
    # The page and each script say what a recipe can't express.
    if others := [recipe.name for recipe in advice.recipes[1:]]:
        yield f"Beside it are recipes for {listed(others)}."


def _points(points: Iterable[str]) -> list[str]:
    wrapper = textwrap.TextWrapper(
        WIDTH, "- ", "  ", break_long_words=False, break_on_hyphens=False
    )
    return [line for point in points for line in wrapper.wrap(point)]
