"""Advice in words, which follow the figures whichever way they point."""

from collections import Counter

from ..layouts.parquet import Parquet
from ..measure.verdicts import SAME_WITHIN, shows
from ..units import format_bytes, format_ratio, format_seconds
from .advice import Advice, KindOfQuery, Measured

ENCODINGS = {"plain": "plain", "delta": "delta", "split": "byte-stream split"}


def change(speedup: Measured) -> str:
    def factor(ratio: float) -> str:
        return f"{format_ratio(max(ratio, 1 / ratio))} {'faster' if ratio >= 1 else 'slower'}"

    match shows(speedup.low, speedup.high):
        case "same":
            return f"within {SAME_WITHIN - 1:.0%}"
        case "unsure" if speedup.low < 1 < speedup.high:
            return f"between {factor(speedup.low)} and {factor(speedup.high)}"
        case "unsure":
            return f"probably {factor(speedup.value)}"
    return factor(speedup.value)


def share(kind: KindOfQuery, advice: Advice) -> str:
    total = sum(each.runs for each in advice.kinds)
    if not kind.runs:
        return "not yours"
    return f"{kind.runs / total:.0%}" if kind.runs >= total / 100 else "<1%"


def where(link: str | None, in_bucket: bool) -> str:
    return " in your bucket" if in_bucket else f" over a simulated link of {link}" if link else ""


def method(advice: Advice) -> str:
    same = [str(kind.query) for kind in advice.kinds if not kind.unseen]
    values = "on values that the search didn’t use"
    if same:
        values = (
            "on your values"
            if len(same) == len(advice.kinds)
            else f"{values}, but for query {', '.join(same)}"
        )
    served = (
        " “Not yours” is a filter that the input’s order serves."
        if any(not k.runs for k in advice.kinds)
        else ""
    )
    return f"Timed in {advice.rounds} processes an engine{where(advice.link, advice.in_bucket)}, {values}. Every answer was checked.{served}"


def resized(before: int, after: int) -> str:
    share = after / before - 1
    amount = (
        "about the same size"
        if abs(share) < 0.005
        else f"{abs(share):.0%} {'larger' if share > 0 else 'smaller'}"
    )
    return f"{amount} ({format_bytes(after)} against {format_bytes(before)})"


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


def lost(settings: list[str]) -> str:
    return f", which can’t express {'; '.join(settings)}" if settings else ""


def with_interval(seconds: Measured) -> str:
    return f"{format_seconds(seconds.value)} [{format_seconds(seconds.low)} – {format_seconds(seconds.high)}]"


def partitioned(keys: tuple[str, ...]) -> str:
    return f"partitioned by {', '.join(keys)}" if keys else "without partitions"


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
    if layout.page_index:
        parts.append("a page index")
    parts += [f"a Bloom filter on {column}" for column in layout.bloom_filters]
    if layout.no_statistics:
        parts.append(
            f"no statistics for {_columns(len(layout.no_statistics))} where they would rule nothing out"
        )
    if layout.file_rows:
        parts.append(f"files of at most {layout.file_rows:,} rows")
    if layout.partitions:
        each = "partitioned" if layout.file_rows else "a file for each partition,"
        parts.append(f"{each} by {', '.join(layout.partitions)}")
    return "; ".join(parts) + "."


def _columns(count: int) -> str:
    return f"{count} column{'s' * (count > 1)}"
