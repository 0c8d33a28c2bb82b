"""What is worth pointing out about a file, and the command that mends it."""

import itertools
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..naming import shell_command
from ..units import format_bytes
from .structure import Inspection

TINY_GROUP_ROWS, TINY_GROUP_BYTES = 20_000, 1_000_000
HUGE_GROUP_ROWS, HUGE_GROUP_BYTES = 2_000_000, 1_000_000_000
LARGE_FOOTER_SHARE, LARGE_FOOTER_BYTES = 0.01, 100_000
MOST_SPANS, MOST_NAMES = 20, 5


class Remark(NamedTuple):
    text: str
    command: str

    def __str__(self) -> str:
        return f"{self.text} {self.command}"


def remarks(file: Inspection, path: Path) -> Iterator[Remark]:
    """Commands name the file by `path`."""
    groups = file.row_groups
    # A summary stands for its folder.
    data = path.parent if file.other_files else path
    out = data / "../rewritten" if file.other_files else path.with_name(f"{path.stem}-2.parquet")

    def command(verb: str, *options: str) -> str:
        return shell_command(["layoutbench", verb, as_argument(data), *options])

    rewrite = command("rewrite", as_argument(out))
    smallest = command("advise", "--goal", "size")
    if bare := [c.name for c in file.columns if c.groups_with_statistics < len(groups)]:
        yield Remark(
            f"Statistics are missing for {_some(bare, file)}, so a filter there can't skip row "
            "groups. To write them:",
            rewrite,
        )
    tiny = False
    if len(groups) > 1:
        rows = statistics.median_low(group.rows for group in groups)
        size = statistics.median_low(group.bytes for group in groups)
        if tiny := rows < TINY_GROUP_ROWS and size < TINY_GROUP_BYTES:
            yield Remark(
                f"Row groups are tiny: the median has {rows:,} rows and {format_bytes(size)}. Each adds "
                "to the footer and compresses worse. To make them larger:",
                rewrite,
            )
    if huge := [g for g in groups if g.rows > HUGE_GROUP_ROWS or g.bytes > HUGE_GROUP_BYTES]:
        largest = max(huge, key=lambda group: group.bytes)
        yield Remark(
            f"A row group is huge: {largest.rows:,} rows and {format_bytes(largest.bytes)}. Readers "
            "skip and share out work by whole groups. To make them smaller:",
            rewrite,
        )
    large_footer = max(LARGE_FOOTER_BYTES, LARGE_FOOTER_SHARE * file.bytes)
    if not file.other_files and file.footer_bytes > large_footer:
        yield Remark(
            f"The footer is outsized: {format_bytes(file.footer_bytes)}, or "
            f"{file.footer_bytes / file.bytes:.1%} of the file, and every query parses it. "
            f"To {'write fewer row groups' if tiny else 'look for a smaller layout'}:",
            rewrite if tiny else smallest,
        )
    if overflowed := [c.name for c in file.columns if c.dictionary_overflowed]:
        yield Remark(
            f"The dictionary overflowed in {_some(overflowed, file)}, and the writer changed to "
            "another encoding part way. To choose each column's encoding:",
            smallest,
        )
    if file.where and file.where.wide:
        columns = _some(sorted(set(file.where.wide.values())), file)
        yield Remark(
            f"Row groups kept only by a suspiciously wide range of {columns}: "
            f"{_spans(sorted(file.where.wide))}. A few stray values may be the cause. To find an "
            "order that suits the filter:",
            command("advise", "--query", f"SELECT * FROM t WHERE {file.where.filter}"),
        )


def where_summary(file: Inspection) -> str:
    assert file.where
    total, kept = sum(group.bytes for group in file.row_groups), file.where.kept
    summary = (
        f"Statistics rule out {len(file.where.ruled_out):,} of {len(file.row_groups):,} row groups. "
        f"That leaves {format_bytes(file.where.bytes_left)} of {format_bytes(total)} to read, of which "
        f"the filter's own columns are {format_bytes(file.where.filter_bytes_left)}."
    )
    return f"{summary} Groups to read: {_spans(kept)}." if kept else summary


def as_argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def _spans(numbers: Sequence[int]) -> str:
    """As in "1, 4 to 7"."""
    runs = itertools.groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    spans = [[number for _, number in run] for _, run in runs]
    words = [f"{span[0]} to {span[-1]}" if span[1:] else str(span[0]) for span in spans]
    more = sum(map(len, spans[MOST_SPANS:]))
    return _listed(words[:MOST_SPANS], more)


def _some(names: list[str], file: Inspection) -> str:
    if len(names) == len(file.columns) > 1:
        return "every column"
    return _listed(names[:MOST_NAMES], len(names[MOST_NAMES:]))


def _listed(shown: list[str], more: int) -> str:
    text = ", ".join(shown)
    return f"{text} and {more:,} more" if more else text
