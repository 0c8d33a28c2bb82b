"""An inspection as tables of text, for the terminal and for the page."""

from collections.abc import Collection
from dataclasses import dataclass

from ..units import format_bytes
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
    summary = f"This is a summary: its rows are in other files ({file.other_files:,}), whose pages weren't read"
    return [
        f"{format_bytes(file.bytes)}, {file.rows:,} rows, {len(file.columns):,} columns, "
        f"{len(file.row_groups):,} row group{'s' * (len(file.row_groups) != 1)}",
        f"{file.magic} at both ends; a footer of {format_bytes(file.footer_bytes)}",
        f"Written by {file.writer}; format version {file.format_version}; data page version {versions}",
        f"It has {_having('page index', [c.page_index for c in file.columns])}, and "
        f"{_having('Bloom filter', [c.bloom_filter for c in file.columns])}",
        *[summary] * bool(file.other_files),
    ]


def tables(file: Inspection, most_groups: int) -> list[Table]:
    by_size = sorted(file.columns, key=lambda column: -column.bytes)
    found = [
        Table(
            "Columns, largest first",
            ["Column", "Size", "Share", "Type", "Codec", "Encodings"],
            [
                [
                    c.name,
                    format_bytes(c.bytes),
                    f"{c.share:.1%}",
                    file.schema.get(c.name, c.type),
                    _words(c.codecs),
                    _words(c.encodings),
                ]
                for c in by_size
            ],
            numeric=(1, 2),
        ),
        Table(
            "Statistics and indexes",
            ["Column", "Least", "Greatest", "Nulls", "Also"],
            [_statistics(column, len(file.row_groups)) for column in by_size],
            numeric=(3,),
        ),
    ]
    found.insert(0 if file.where else 2, _row_groups(file, most_groups))
    leaves = {column.name for column in file.columns}
    if nested := [[name, kind] for name, kind in file.schema.items() if name not in leaves]:
        found.append(Table("Nested fields", ["Field", "Type"], nested))
    pages = [
        [
            str(number),
            column.name,
            p.type,
            p.encoding.lower(),
            *(f"{n:,}" for n in (p.values, p.bytes, p.uncompressed_bytes)),
        ]
        for number, group in enumerate(file.row_groups)
        for column, chunk in zip(file.columns, group.pages or [], strict=False)
        for p in chunk
    ]
    headings = ["Group", "Column", "Type", "Encoding", "Values", "Bytes", "Uncompressed"]
    return [*found, Table("Pages", headings, pages, numeric=(0, 4, 5, 6))] if pages else found


def _statistics(column: Column, groups: int) -> list[str]:
    ends = [_short(value or "") for value in (column.least, column.greatest)]
    if column.groups_with_statistics < groups:
        ends = [f"missing in {groups - column.groups_with_statistics:,} of {groups:,}", ""]
    extras = ["page index"] * column.page_index + ["Bloom filter"] * column.bloom_filter
    return [
        column.name,
        *ends,
        "" if column.nulls is None else f"{column.nulls:,}",
        ", ".join(extras),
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
            wide = ", for a wide range" * (number in where.wide)
            why = [f"read{wide}" if number in kept else "ruled out"]
        for ends in ranges.values():
            why += map(_short, ends[number] or ("unknown", "unknown"))
        sizes = f"{group.rows:,}", format_bytes(group.bytes), f"{group.offset:,}"
        rows.append([str(number), *why, *sizes])
    title = (
        "Row groups" if count <= most else f"Row groups ({most} of {count:,}; --json has them all)"
    )
    names = [f"{end} {name}" for name in ranges for end in ("Least", "Greatest")]
    headings = ["Group", *["Filter"] * bool(where), *names, "Rows", "Size", "Offset"]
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
