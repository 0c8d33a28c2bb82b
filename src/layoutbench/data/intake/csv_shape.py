"""Where a CSV file's table starts, and whether every line fits it.

DuckDB alone can take a data row for the header, or drop a field, without a word.
"""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import UserError
from ..options import CsvOptions

DELIMITERS = "\t;,|"  # of two that fit as well, the first: commas also stand in text and numbers
TOP_ROWS = 50
MAX_LINE_BYTES = 16 << 20


@dataclass(frozen=True)
class Shape:
    delimiter: str
    skip: int  # lines above the table
    unsure: bool  # whether what we took for a title could as well be a header
    first_row: list[str]
    first_row_lines: int
    surplus: int  # separators that end most rows, and not the first


def find_shape(file: Path, name: Path, options: CsvOptions) -> Shape:
    """`file` is plain UTF-8, and `name` is what the user calls it."""
    with _lines(file, name) as lines:
        top = list(itertools.islice(lines, options.skip, (options.skip or 0) + 4 * TOP_ROWS))

    def rows_by(delimiter: str) -> list[tuple[int, list[str]]]:
        """Rows that aren't blank, each with the number of lines above it."""
        reader, above, rows = _reader(top, delimiter, options, strict=False), 0, []
        for row in itertools.islice(reader, TOP_ROWS):
            if any(map(str.strip, row)):
                rows.append((above, row))
            above = reader.line_num
        return rows

    def regularity(delimiter: str) -> int:
        widths = Counter(len(row) for _, row in rows_by(delimiter))
        return max((rows for width, rows in widths.items() if width > 1), default=0)

    delimiter = options.delimiter or max(DELIMITERS, key=regularity)
    rows = rows_by(delimiter)
    if not rows:
        raise UserError(f"{name} holds no header and no rows. Check what wrote it.")
    filled = [sum(map(bool, map(str.strip, row))) for _, row in rows]
    usual = sorted(filled)[len(filled) // 2]
    start = 0
    if options.skip is None:  # a title fills few fields; pandas leaves just the first one empty
        start = next(n for n, (_, row) in enumerate(rows) if 2 * (filled[n] + (not row[0])) > usual)
    above, first_row = rows[start]
    widths = sorted(len(row) for _, row in rows[start:])
    surplus = max(0, widths[len(widths) // 2] - len(first_row))
    lines_in_it = 1 + sum(len(re.findall(r"\r\n?|\n", text)) for text in first_row)
    return Shape(
        delimiter,
        (options.skip or 0) + above,
        start > 0 and (max(filled[:start]) > 1 or len(first_row) < 3),
        list(map(str.strip, first_row)),
        lines_in_it,
        surplus,
    )


def check_lines(file: Path, name: Path, shape: Shape, options: CsvOptions) -> bool:
    """Refuse a line that doesn't fit. Returns whether some are short, as blank ones may be."""
    width, short = len(shape.first_row), False
    named = max(n + 1 for n, text in enumerate(shape.first_row) if text)
    with _lines(file, name) as lines:
        reader = _reader(
            itertools.islice(lines, shape.skip, None), shape.delimiter, options, strict=True
        )
        start = 0
        try:
            for row in reader:
                if len(row) != width and row:
                    missing = len(row) < named and not options.pad and any(map(str.strip, row))
                    if missing or any(map(str.strip, row[width:])):
                        raise _misfit(name, shape, shape.skip + start + 1, len(row))
                    short = short or len(row) < width
                start = reader.line_num
        except csv.Error as error:
            raise UserError(
                f"Can't read the row at line {shape.skip + start + 1:,} of {name} ({error}): a quote "
                "is unbalanced, or the file is cut off. If quotes are ordinary characters there, "
                "give --csv quote=none; if a backslash escapes them, --csv 'escape=\\'."
            ) from error
    return short


def _misfit(name: Path, shape: Shape, line: int, fields: int) -> UserError:
    width = len(shape.first_row)
    remedy = (
        "If the file isn't cut off or damaged, --csv pad=yes fills short rows with nulls"
        if fields < width
        else f"Quote any value that holds {shape.delimiter!r}, or give the right --csv delimiter=X"
    )
    return UserError(
        f"Line {line:,} of {name} has {fields} field{'s' * (fields > 1)}, and the header in line "
        f"{shape.skip + 1} has {width}. {remedy}. If the header is further down, give --csv skip=LINES."
    )


@contextmanager
def _lines(file: Path, name: Path) -> Iterator[Iterable[str]]:
    try:
        with file.open(encoding="utf-8-sig", newline="") as lines:
            yield lines
    except UnicodeDecodeError as error:
        raise not_in_encoding(name, "UTF-8") from error


def not_in_encoding(name: Path, encoding: str) -> UserError:
    return UserError(
        f"{name} is not text in {encoding}. Name its encoding, as in --csv encoding=cp1252 "
        "for Excel's CSV or --csv encoding=utf-16 for its Unicode text."
    )


def _reader(lines: Iterable[str], delimiter: str, options: CsvOptions, *, strict: bool) -> Any:
    csv.field_size_limit(MAX_LINE_BYTES)
    return csv.reader(
        lines,
        delimiter=delimiter,
        quotechar=options.quote or None,
        quoting=csv.QUOTE_MINIMAL if options.quote else csv.QUOTE_NONE,
        escapechar=options.escape if options.escape != options.quote else None,
        skipinitialspace=delimiter != " ",
        strict=strict,
    )
