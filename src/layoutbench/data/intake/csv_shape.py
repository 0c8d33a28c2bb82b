"""Where a CSV file's table starts, and whether every line fits it.

DuckDB alone can take a data row for the header, or drop a field, without a word.
"""

import csv
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median_high
from typing import Any

from ...errors import UserError
from ...units import format_value
from ..options import CsvOptions
from .value_parsing import is_a_word, looks_like_a_value, looks_typed

DELIMITERS = "\t;,|"  # of two that fit as well, the first: commas also stand in text and numbers
BLANK = DELIMITERS + ' "\r\n'
TOP_ROWS = 50
TOP_LINES = 4 * TOP_ROWS  # a quoted value may span several
NARROW = 2  # columns: in such a table, a title fills as much as a header may
DIGIT = re.compile(r"\d")
TOTALS = re.compile(rf'[{BLANK}]*((grand )?totals?|sum):?[" ]*[{DELIMITERS}].*\d', re.IGNORECASE)
TAIL_BYTES = 1 << 16
MAX_LINE_BYTES = 16 << 20
LIMIT = f"the limit of {MAX_LINE_BYTES >> 20} MiB"


@dataclass(frozen=True)
class Shape:
    file: Path  # plain UTF-8
    name: Path  # as the user knows it
    options: CsvOptions
    delimiter: str
    skip: int  # lines above the table
    unsure: bool  # whether what we took for a title could as well be a header
    first_row: list[str]
    first_row_lines: int
    surplus: int  # separators that end most rows, and not the first
    lower_headers: dict[int, list[str]]  # by line, rows of names between the first and the values

    def check_lines(self) -> tuple[bool, set[int]]:
        """Refuse a line that doesn't fit. Returns whether any is short, and the blank rows' lines."""
        width, short, blank, start = len(self.first_row), False, set[int](), 0
        reader = _reader(lines(self.file, self.skip), self.delimiter, self.options, strict=True)
        try:
            for row in reader:
                end = reader.line_num
                if row and (len(row) != width or not row[0].strip()):
                    if width > 1 and not any(map(str.strip, row)):
                        blank.update(range(self.skip + start, self.skip + end))
                    elif not self._fits(row):
                        raise self._misfit(self.skip + start + 1, len(row))
                    short = short or len(row) < width
                if end - start > 1 and len(self.delimiter.join(row).encode()) > MAX_LINE_BYTES:
                    raise csv.Error("too long")
                start = end
        except csv.Error as error:
            raise UserError(
                f"Can't read the row at line {self.skip + start + 1:,} of {self.name} ({error}): "
                f"a quote is unbalanced, the file is cut off, or the row is past {LIMIT}. If "
                "quotes are ordinary characters there, give --csv quote=none; if a backslash "
                "escapes them, --csv 'escape=\\'."
            ) from error
        return short, blank

    def quoted_numbers(self, places: set[int]) -> tuple[set[int], bool]:
        """Which of these columns start with a value in quotes, and whether any has a bare number."""
        quote, first = self.options.quote, dict[int, str]()
        # The first of three quotes opens the field, and the others stand for one.
        kept = (line.replace(quote, 3 * quote) for line in lines(self.file, self.skip))
        rows = _reader(kept, self.delimiter, self.options)
        for row in itertools.islice(rows, self.options.header is not False, None):
            first |= {n: row[n] for n in places if n < len(row) and DIGIT.search(row[n])}
            if not (places := places.difference(first)):
                break
        bare = any(re.fullmatch(r"-?[\d.,]+", text) for text in first.values())
        return {n for n, text in first.items() if text[0] == quote}, bare

    def outside(self, word: str) -> str:
        """Null for a word in a header or a footer would keep the rest of its line."""
        remedies = (remedy for row, remedy in self._margins.values() if word in row)
        return next(remedies, "") if is_a_word(word) else ""

    @cached_property
    def _margins(self) -> dict[int, tuple[list[str], str]]:
        """By number, the lines that may be no rows, each with the remedy that leaves it out."""
        last = {
            n: list(map(str.strip, next(_reader([line], self.delimiter, self.options))))
            for n, line in last_lines(self.file, TOP_ROWS)
            if n > self.skip + 1
        }
        columns = itertools.zip_longest(*filter(self._fits, last.values()), fillvalue="")
        typed = list(map(looks_typed, columns))
        footer = []
        for n, row in reversed(last.items()):
            has_words = any(map(is_a_word, itertools.compress(row, typed)))
            if self._fits(row) and not (has_words or TOTALS.match(",".join(row))):
                break
            footer.append(n)
        end, top = min(footer, default=0), max(self.lower_headers, default=0)
        count = (self.options.footer or 0) + len(footer)
        below = f"If a footer starts at line {end:,}, give --csv footer={count}"
        above = f"If line {top} is the header, give --csv skip={top - 1}"
        return {n: (last[n], below) for n in footer} | {
            n: (self.lower_headers.get(n, []), above) for n in range(top + 1)
        }

    def _fits(self, row: list[str]) -> bool:
        missing = not self.options.pad and any(self.first_row[len(row) :])
        return not missing and not any(map(str.strip, row[len(self.first_row) :]))

    def _misfit(self, line: int, fields: int) -> UserError:
        width = len(self.first_row)
        remedy = (
            "If rows are short and the file isn't cut off, --csv pad=yes fills them with nulls"
            if fields < width
            else f"Quote any value that holds {self.delimiter!r}, or give the right --csv delimiter=X"
        )
        outside = self._margins[line][1] + ". " if line in self._margins else ""
        return UserError(
            f"Line {line:,} of {self.name} has {format_value(fields, 'fields')}, and the header in "
            f"line {self.skip + 1} has {width}. {outside}{remedy}."
        )


def find_shape(file: Path, name: Path, options: CsvOptions) -> Shape:
    skipped = options.skip or 0
    top = list(itertools.islice(lines(file, skipped), TOP_LINES))

    def rows_by(delimiter: str) -> list[tuple[int, list[str]]]:
        """Rows that aren't blank, each with the number of lines above it."""
        reader, above, rows = _reader(top, delimiter, options), 0, []
        for row in itertools.islice(reader, TOP_ROWS):
            if any(map(str.strip, row)):
                rows.append((skipped + above, row))
            above = reader.line_num
        return rows

    def regularity(delimiter: str) -> int:
        widths = Counter(len(row) for _, row in rows_by(delimiter))
        return max((rows for width, rows in widths.items() if width > 1), default=0)

    delimiter = options.delimiter or max(DELIMITERS, key=regularity)
    rows = rows_by(delimiter)
    if not rows:
        raise UserError(f"{name} holds no header and no rows. Check what wrote it.")
    start = _first_of_table([row for _, row in rows]) if options.skip is None else 0
    above, first_row = rows[start]
    width = median_high(len(row) for _, row in rows[start:])
    whole = [
        (n + 1, list(map(str.strip, row))) for n, row in rows[start + 1 :] if len(row) == width
    ]
    wordy = dict(itertools.takewhile(lambda found: all(map(is_a_word, found[1])), whole))
    title = [row for _, row in rows[:start]]
    return Shape(
        file=file,
        name=name,
        options=options,
        delimiter=delimiter,
        skip=above,
        unsure=bool(title) and (max(map(_filled, title)) > 1 or len(first_row) <= NARROW),
        first_row=list(map(str.strip, first_row)),
        first_row_lines=1 + sum(len(re.findall(r"\r\n?|\n", text)) for text in first_row),
        surplus=max(0, width - len(first_row)),
        lower_headers=wordy if len(wordy) < len(whole) else {},
    )


def _first_of_table(rows: list[list[str]]) -> int:
    """The place of the first row that is neither a title nor a comment."""
    usual = median_high(map(_filled, rows))
    # A title fills few fields; pandas leaves just the first one empty.
    start = next(n for n, row in enumerate(rows) if _filled(row) + (not row[0]) > usual / 2)
    for row, below in itertools.pairwise(rows[start:]):
        has_values = any(map(looks_like_a_value, map(str.strip, below)))
        is_header = has_values and not below[0].startswith("# ")
        if is_header or not row[0].startswith("#"):
            break
        start += 1
    return start


def _filled(row: list[str]) -> int:
    return sum(1 for text in row if text.strip())


def lines(file: Path, skip: int = 0, encoding: str = "utf-8-sig") -> Iterator[str]:
    with file.open(encoding=encoding, newline="") as text:
        yield from itertools.islice(text, skip, None)


def last_lines(file: Path, count: int) -> deque[tuple[int, str]]:
    """Of those that aren't blank, each with its number."""
    return deque(((n, x) for n, x in enumerate(lines(file), 1) if x.strip(BLANK)), count)


def require_short_lines(file: Path, name: Path) -> None:
    with file.open("rb") as stream:
        start = 0
        while len(block := stream.read(MAX_LINE_BYTES + 1)) > MAX_LINE_BYTES:
            if not (length := max(block.rfind(b"\n"), block.rfind(b"\r")) + 1):
                raise UserError(
                    f"The line at byte {start:,} of {name} is past {LIMIT}. "
                    "Shorten it, or save the table as Parquet."
                )
            start = stream.seek(start + length)


def require_no_totals(file: Path, name: Path) -> None:
    """With its label in a column of text, such a line fits the table, and would double its sums."""
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - TAIL_BYTES, 0))
        tail = stream.read().decode(errors="replace").rstrip(BLANK).splitlines()
    if tail[1:] and TOTALS.match(tail[-1]):
        raise UserError(
            f"The last line of {name} looks like totals. Give --csv footer=1 to leave it out, "
            "or --csv footer=0 if it is a row like the others."
        )


def _reader(text: Iterable[str], delimiter: str, options: CsvOptions, strict: bool = False) -> Any:
    csv.field_size_limit(3 * MAX_LINE_BYTES)  # for `quoted_numbers`
    return csv.reader(
        text,
        delimiter=delimiter,
        quotechar=options.quote or None,
        quoting=csv.QUOTE_MINIMAL if options.quote else csv.QUOTE_NONE,
        escapechar=options.escape if options.escape != options.quote else None,
        skipinitialspace=delimiter != " ",
        strict=strict,
    )
