"""What is worth pointing out about a file."""

import statistics
from collections.abc import Iterator

from ..units import format_bytes
from .structure import Inspection

TINY_GROUP_ROWS, TINY_GROUP_BYTES = 20_000, 1_000_000
HUGE_GROUP_ROWS, HUGE_GROUP_BYTES = 2_000_000, 1_000_000_000
LARGE_FOOTER_SHARE, LARGE_FOOTER_BYTES = 0.01, 100_000


def remarks(file: Inspection) -> Iterator[str]:
    groups = file.row_groups
    if bare := [c.name for c in file.columns if c.groups_with_statistics < len(groups)]:
        yield (
            f"Statistics are missing for {_some(bare, file)}, so a filter there can't skip row "
            "groups. Write the file with statistics."
        )
    if len(groups) > 1:
        rows, size = (
            statistics.median_low(getattr(g, k) for g in groups) for k in ("rows", "bytes")
        )
        if rows < TINY_GROUP_ROWS and size < TINY_GROUP_BYTES:
            yield (
                f"Row groups are tiny: the median has {rows:,} rows and {format_bytes(size)}. Each adds "
                "to the footer and compresses worse. Try 100,000 rows or more."
            )
    if huge := [g for g in groups if g.rows > HUGE_GROUP_ROWS or g.bytes > HUGE_GROUP_BYTES]:
        largest = max(huge, key=lambda group: group.bytes)
        yield (
            f"A row group is huge: {largest.rows:,} rows and {format_bytes(largest.bytes)}. Readers "
            "skip and share out work by whole groups. Try a million rows or fewer."
        )
    if file.other_files:
        yield f"This is a summary: its rows are in other files ({file.other_files:,}), whose pages weren't read."
    elif file.footer_bytes > max(LARGE_FOOTER_BYTES, LARGE_FOOTER_SHARE * file.bytes):
        yield (
            f"The footer is outsized: {format_bytes(file.footer_bytes)}, or "
            f"{file.footer_bytes / file.bytes:.1%} of the file, and every query parses it. "
            "Use fewer row groups."
        )
    if overflowed := [c.name for c in file.columns if c.dictionary_overflowed]:
        yield (
            f"The dictionary overflowed in {_some(overflowed, file)}, and the writer changed to "
            "another encoding part way. Turn the dictionary off there, or use smaller row groups."
        )
    if file.where and file.where.wide:
        numbers = ", ".join(map(str, sorted(file.where.wide)))
        columns = _some(sorted(set(file.where.wide.values())), file)
        yield (
            f"Row groups kept only by a suspiciously wide range of {columns}: {numbers}. A few "
            "stray values may be the cause. Sort by that column, or remove them."
        )


def where_summary(file: Inspection) -> str:
    assert file.where
    total = sum(group.bytes for group in file.row_groups)
    return (
        f"Statistics rule out {len(file.where.ruled_out):,} of {len(file.row_groups):,} row groups. "
        f"That leaves {format_bytes(file.where.bytes_left)} of {format_bytes(total)} to read, of which "
        f"the filter's own columns are {format_bytes(file.where.filter_bytes_left)}."
    )


def _some(names: list[str], file: Inspection) -> str:
    if len(names) == len(file.columns) > 1:
        return "every column"
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
