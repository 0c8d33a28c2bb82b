"""What `layoutbench advise` prints."""

import json
import textwrap
from collections.abc import Iterable
from dataclasses import asdict

from ..advisor import wording
from ..advisor.advice import Advice
from ..advisor.wording import with_interval
from ..libraries import display
from ..naming import printable, shell_command
from ..units import format_bytes, format_seconds
from ..workload.kinds import described
from ..workload.statement import shortened
from .tables import WIDTH, aligned


def print_json(advice: Advice) -> None:
    print(json.dumps(asdict(advice), indent=1, default=str))


def print_text(advice: Advice) -> None:
    lines = textwrap.wrap(advice.verdict, WIDTH)
    lines += [f"Apply it: {shell_command(advice.command)}"] if advice.command else []
    lines += textwrap.wrap(advice.cause, WIDTH)
    source = ", built from the table's roles" if advice.default_workload else ""
    lines += [
        "",
        f"{advice.dataset}, {advice.rows:,} rows. Kinds of query{source}, the slowest change first:",
    ]
    for kind in advice.kinds:
        changes = (f"{display(t.engine)} {wording.change(t.speedup)}" for t in kind.timings)
        lines += [f"  {kind.query:>3}. {', '.join(changes)} ({wording.share(kind, advice)})"]
        lines += [f"       {shortened(kind.sql, 2 * WIDTH)}"]
    lines += textwrap.wrap(wording.method(advice), WIDTH)
    if advice.unusable:
        lines += ["", "Left out:", *_points(described(advice.unusable))]
    files = [["File", "Size", "Writing", "Queries (geometric mean)"]]
    for file in dict.fromkeys([advice.before, advice.after, *advice.defaults]):
        writing = format_seconds(file.write_seconds) if file.write_seconds else ""
        files += [[file.label, format_bytes(file.bytes), writing, with_interval(file.seconds)]]
    heading = "Best other layout" if advice.keep else "Layout"
    lines += [
        "",
        *aligned(files, (1, 2, 3)),
        "",
        *textwrap.wrap(f"{heading}: {advice.layout}", WIDTH),
    ]
    offers = (f"{offer.words} Its plan: {offer.plan_path}" for offer in advice.alternatives)
    lines += _points([*offers, *advice.notes, *wording.latest(advice)])
    lines += ["", f"Page: {advice.page}", f"Plan: {advice.plan_path}", f"Code: {advice.code_path}"]
    lines += _points(
        f"For {recipe.label}: {recipe.path.name}{wording.lost(recipe.loses)}"
        for recipe in advice.recipes[1:]
    )
    print("\n".join(map(printable, lines)))


def _points(points: Iterable[str]) -> list[str]:
    wrapper = textwrap.TextWrapper(
        WIDTH, "- ", "  ", break_long_words=False, break_on_hyphens=False
    )
    return [line for point in points for line in wrapper.wrap(point)]
