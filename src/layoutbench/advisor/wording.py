"""Advice in words, which follow the figures whichever way they point."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from ..engines.workload import TableScan
from ..errors import UserError
from ..layouts.parquet import Parquet
from ..libraries import display
from ..measure.verdicts import SAME_WITHIN, shows
from ..parquet.filter_parser import parse_filter
from ..parquet.footer import column_bytes
from ..parquet.pruning import groups_left
from ..units import format_bytes, format_ratio, format_seconds
from .advice import AS_PLAIN_PARQUET, Advice, Contender, Measured, Timing
from .trials import Trial

ENCODINGS = {"plain": "plain", "delta": "delta", "split": "byte-stream split"}


def change(speedup: Measured) -> str:
    return {
        "more": f"{format_ratio(speedup.value)} faster",
        "less": f"{format_ratio(1 / speedup.value)} slower",
        "same": f"the same speed, within {SAME_WITHIN - 1:.0%}",
        "unsure": f"no clear change ({format_ratio(speedup.value)} the speed)",
    }[shows(speedup.low, speedup.high)]


def resized(before: int, after: int) -> str:
    share = after / before - 1
    amount = (
        "about the same size"
        if abs(share) < 0.005
        else f"{abs(share):.0%} {'larger' if share > 0 else 'smaller'}"
    )
    return f"{amount} ({format_bytes(after)} against {format_bytes(before)})"


def verdict(keep: bool, speedup: Measured, before: Contender, after: Contender) -> str:
    figures = f"Queries: {change(speedup)}. File: {resized(before.bytes, after.bytes)}."
    stand_in = before.label == AS_PLAIN_PARQUET
    if not keep:
        return f"Rewrite your file. {'Against plain Parquet: ' * stand_in}{figures}"
    what = "to plain Parquet" if stand_in else "your file"
    return f"Keep {what}: nothing that was tried is clearly better for this goal. The best other layout: {figures}"


def extremes(advice: Advice) -> list[str]:
    def case(timing: Timing) -> str:
        return f"query {timing.query} in {display(timing.engine)}, {change(timing.speedup)}"

    best, worst = advice.best, advice.worst
    return [
        f"Best gain: {'' if shows(best.speedup.low, best.speedup.high) == 'more' else 'none. Nearest is '}{case(best)}.",
        f"Worst slowdown: {'' if worst.speedup.value < 1 else 'none. Nearest is '}{case(worst)}.",
    ]


def latest(advice: Advice) -> list[str]:
    if advice.latest_saving is None:
        return []
    saving = (
        f"save about {advice.latest_saving:.0%} more"
        if advice.latest_saving >= 0.005
        else "save nothing"
    )
    return [
        f"--readers latest would {saving}, going by a sample. Older readers fail on its encodings and on brotli."
    ]


def with_interval(seconds: Measured) -> str:
    return f"{format_seconds(seconds.value)} [{format_seconds(seconds.low)} – {format_seconds(seconds.high)}]"


def describe(layout: Parquet) -> str:
    parts = [
        f"Rows {layout.order or 'in the same order'}",
        f"row groups of {layout.group_rows:,} rows",
        f"pages of {layout.page_rows:,} rows"
        if layout.page_rows < layout.group_rows
        else f"pages of {format_bytes(layout.page_bytes)}",
    ]
    codecs = Counter(column.codec for column in layout.columns)
    encodings = Counter(
        column.encoding for column in layout.columns if column.encoding in ENCODINGS
    )
    parts += [
        f"{'no codec' if c == 'none' else c} for {_columns(n)}" for c, n in codecs.most_common()
    ]
    parts += [f"{ENCODINGS[e]} encoding for {_columns(n)}" for e, n in encodings.items()]
    parts += ["a page index"] * layout.page_index
    parts += [f"a Bloom filter on {column}" for column in layout.bloom_filters]
    return "; ".join(parts) + "."


def reasons(before: Trial, after: Trial, scans: list[list[TableScan]]) -> Iterator[str]:
    """From the two files' footers."""
    if before.stored.format != "parquet":
        yield "A query reads only its own columns of Parquet, and must parse all of a CSV file."
    comparable = before.stored.format == "parquet" and not before.stored.is_folder
    for number, (scan, *others) in enumerate(scans, 1):
        if not others and (now := _left_to_read(after.stored.path, scan)):
            then = comparable and _left_to_read(before.stored.path, scan)
            yield f"Query {number} has {now} to read{f', against {then}' if then else ''}."
    if comparable:
        old, new = (column_bytes(pq.read_metadata(trial.stored.path)) for trial in (before, after))
        moves = sorted((new[path] - old[path], path) for path in new if path in old)
        for word, (moved, path) in zip(("shrinks", "grows"), moves[:1] + moves[-1:], strict=False):
            if abs(moved) > 0.02 * before.bytes and (moved < 0) == (word == "shrinks"):
                yield f"{path} {word} most: from {format_bytes(old[path])} to {format_bytes(new[path])}."


def _left_to_read(path: Path, scan: TableScan) -> str | None:
    file = pq.ParquetFile(path)
    footer = file.metadata
    try:
        where = tuple(parse_filter(tree.sql("duckdb")) for _, tree in scan.filters)
        kept = groups_left(where, file) if where else range(footer.num_row_groups)
    except UserError:  # an engine may yet make a range of it, so the count would be a guess
        return None
    places = [
        n
        for n, leaf in enumerate(footer.schema)
        if {leaf.path, leaf.path.split(".")[0]} & set(scan.columns)
    ]
    size = sum(footer.row_group(g).column(n).total_compressed_size for g in kept for n in places)
    return f"{len(kept):,} of {footer.num_row_groups:,} row groups ({format_bytes(size)})"


def _columns(count: int) -> str:
    return f"{count} column{'s' * (count > 1)}"
