"""An inspection as tables of text, for the terminal and for the page."""

from collections.abc import Collection
from dataclasses import dataclass

from ..units import format_bytes, format_value
from .structure import Column, Inspection

LONGEST_VALUE = 26


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]
    numeric: tuple[int, ...] = ()  # columns to align to the right
    marked: Collection[int] = ()  # rows that stand out


def overview(file: Inspection) -> list[str]:
    versions = " and ".join(map(str, file.page_versions)) or "none"
    lines = [
        f"{format_bytes(file.bytes)}, {file.rows:,} rows, {len(file.columns):,} columns, "
        f"{format_value(len(file.row_groups), 'row groups')}",
        f"{file.magic} at both ends; a footer of {format_bytes(file.footer_bytes)}",
        f"Written by {file.writer}; format version {file.format_version}; data page version {versions}",
        f"It has {_having('page index', [c.page_index for c in file.columns])}, and "
        f"{_having('Bloom filter', [c.bloom_filter for c in file.columns])}",
    ]
    if file.other_files:
        lines.append(
            f"This is a summary: its rows are in other files ({file.other_files:,}), whose pages "
            "weren't read"
        )
    return lines


def tables(file: Inspection, most_groups: int) -> list[Table]:
    """Those that have anything to say. With a filter, its row groups come first."""
    by_size = sorted(file.columns, key=lambda column: -column.bytes)
    columns = [
        Table(
            "Columns, largest first",
            ["Column", "Size", "Share", "Type", "Codec", "Encodings"],
            [_storage(column, file) for column in by_size],
            numeric=(1, 2),
        ),
        Table(
            "Statistics and indexes",
            ["Column", "Least", "Greatest", "Nulls", "Also"],
            [_statistics(column, len(file.row_groups)) for column in by_size],
            numeric=(3,),
        ),
    ]
    groups = _row_groups(file, most_groups)
    found = [groups, *columns] if file.where else [*columns, groups]
    return found + [table for table in (_nested_fields(file), _pages(file)) if table.rows]


def _nested_fields(file: Inspection) -> Table:
    leaves = {column.name for column in file.columns}
    rows = [[name, kind] for name, kind in file.schema.items() if name not in leaves]
    return Table("Nested fields", ["Field", "Type"], rows)


def _pages(file: Inspection) -> Table:
    rows = []
    for number, group in enumerate(file.row_groups):
        for column, chunk in zip(file.columns, group.pages or [], strict=False):
            for page in chunk:
                sizes = (f"{n:,}" for n in (page.values, page.bytes, page.uncompressed_bytes))
                rows.append([str(number), column.name, page.type, page.encoding.lower(), *sizes])
    headings = ["Group", "Column", "Type", "Encoding", "Values", "Bytes", "Uncompressed"]
    return Table("Pages", headings, rows, numeric=(0, 4, 5, 6))


def _storage(column: Column, file: Inspection) -> list[str]:
    return [
        column.name,
        format_bytes(column.bytes),
        f"{column.share:.1%}",
        file.schema.get(column.name, column.type),
        _words(column.codecs),
        _words(column.encodings),
    ]


def _statistics(column: Column, groups: int) -> list[str]:
    ends = [_short(value or "") for value in (column.least, column.greatest)]
    if column.groups_with_statistics < groups:
        ends = [f"missing in {groups - column.groups_with_statistics:,} of {groups:,}", ""]
    extras = {"page index": column.page_index, "Bloom filter": column.bloom_filter}
    return [
        column.name,
        *ends,
        "" if column.nulls is None else f"{column.nulls:,}",
        ", ".join(name for name, present in extras.items() if present),
    ]


def _row_groups(file: Inspection, most: int) -> Table:
    where, count = file.where, len(file.row_groups)
    kept = set(where.kept) if where else set()
    # Where they don't all fit, those that must be read come first.
    shown = sorted(sorted(range(count), key=lambda number: number not in kept)[:most])
    ranges = where.ranges if where else {}
    rows = []
    for number in shown:
        group, why = file.row_groups[number], []
        if where:
            read = "read, for a wide range" if number in where.wide else "read"
            why = [read if number in kept else "ruled out"]
        for ends in ranges.values():
            why += map(_short, ends[number] or ("unknown", "unknown"))
        sizes = f"{group.rows:,}", format_bytes(group.bytes), f"{group.offset:,}"
        rows.append([str(number), *why, *sizes])
    title = (
        "Row groups" if count <= most else f"Row groups ({most} of {count:,}; --json has them all)"
    )
    names = [f"{end} {name}" for name in ranges for end in ("Least", "Greatest")]
    filtering = ["Filter", *names] if where else []
    headings = ["Group", *filtering, "Rows", "Size", "Offset"]
    numeric = 0, *range(len(headings) - 3, len(headings))
    marked = {place for place, number in enumerate(shown) if number in kept}
    return Table(f"{title} for {where.filter}" if where else title, headings, rows, numeric, marked)


def _having(feature: str, columns: list[bool]) -> str:
    if not any(columns):
        return f"no {feature}"
    return f"a {feature} on {sum(columns):,} of {len(columns):,} columns"


def _words(names: list[str]) -> str:
    return ", ".join(names).lower()


def _short(value: str) -> str:
    return value if len(value) <= LONGEST_VALUE else value[: LONGEST_VALUE - 1] + "…"
