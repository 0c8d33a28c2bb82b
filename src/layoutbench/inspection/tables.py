"""An inspection as tables of text, for the terminal and for the page."""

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


def overview(file: Inspection) -> list[str]:
    versions = " and ".join(map(str, file.page_versions)) or "none"
    return [
        f"{format_bytes(file.bytes)}, {file.rows:,} rows, {len(file.columns):,} columns, "
        f"{len(file.row_groups):,} row group{'s' * (len(file.row_groups) != 1)}",
        f"{file.magic} at both ends; a footer of {format_bytes(file.footer_bytes)}",
        f"Written by {file.writer}; format version {file.format_version}; data page version {versions}",
    ]


def tables(file: Inspection, most_groups: int) -> list[Table]:
    found = [
        Table(
            "Columns",
            ["Column", "Type", "Size", "Share", "Codec", "Encodings"],
            [
                [
                    c.name,
                    file.schema.get(c.name, c.type),
                    format_bytes(c.bytes),
                    f"{c.share:.1%}",
                    _words(c.codecs),
                    _words(c.encodings),
                ]
                for c in file.columns
            ],
            numeric=(2, 3),
        ),
        Table(
            "Statistics and indexes",
            ["Column", "Least", "Greatest", "Nulls", "Also"],
            [_statistics(column, len(file.row_groups)) for column in file.columns],
            numeric=(3,),
        ),
        _row_groups(file, most_groups),
    ]
    leaves = {column.name for column in file.columns}
    if nested := [[name, kind] for name, kind in file.schema.items() if name not in leaves]:
        found.insert(1, Table("Nested fields", ["Field", "Type"], nested))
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
    rows = []
    for number in shown:
        group = file.row_groups[number]
        rows.append(
            [str(number), f"{group.rows:,}", format_bytes(group.bytes), f"{group.offset:,}"]
        )
        if where:
            wide = ", for a wide range" * (number in where.wide)
            rows[-1].append(f"read{wide}" if number in kept else "ruled out")
    title = (
        "Row groups" if count <= most else f"Row groups ({most} of {count:,}; --json has them all)"
    )
    return Table(
        title, ["Group", "Rows", "Size", "Offset", *["Filter"] * bool(where)], rows, (0, 1, 2, 3)
    )


def _words(names: list[str]) -> str:
    return ", ".join(names).lower()


def _short(value: str) -> str:
    return value if len(value) <= LONGEST_VALUE else value[: LONGEST_VALUE - 1] + "…"
