"""CSV and TSV files, read by DuckDB."""

import itertools
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ... import sql
from ...errors import UserError
from ..batches import Stream, prefetch
from ..options import CsvOptions
from . import csv_shape, value_parsing
from .csv_shape import MAX_LINE_BYTES, Shape, lines
from .limits import require_usable_names
from .text_files import AS_IT_IS, ROUNDED, evaluate, scan, typed_rows, unpacked

TEXT = "VARCHAR"
HEAD_ROWS = 500
FIXED = r" *-?((0|[1-9]\d*)(\.\d*)?|\.\d+)"
# DuckDB takes types from the first rows, and would round a later 2.5 or guess at 0x10, 7E12,
# 01/02/03, PM or BST. A column with any value but the plainest is left to `value_parsing`.
PLAIN = {
    "BIGINT": "x::BIGINT::VARCHAR = ltrim(x)",
    "DOUBLE": rf"""CASE WHEN if(strlen(x) < 16, x SIMILAR TO '{FIXED}', x::DOUBLE::VARCHAR = x) THEN true
        ELSE x SIMILAR TO '{FIXED}([eE][-+]\d+)?' AND NOT {ROUNDED} END""",
    "DATE": "x::DATE::VARCHAR = x AND strlen(x) = 10",
    "TIMESTAMP": r"x SIMILAR TO '\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,6})?' AND isfinite(x::TIMESTAMP)",
}


def read_csv(path: Path, options: CsvOptions, scratch: Path) -> Stream:
    try:
        return _read(path, options, scratch)
    except UnicodeError as error:
        raise UserError(
            f"{path} is not text in {options.encoding.upper()}. Name its encoding, as in "
            "--csv encoding=cp1252 for Excel's CSV or --csv encoding=utf-16 for its Unicode text."
        ) from error


def _read(path: Path, options: CsvOptions, scratch: Path) -> Stream:
    file = unpacked(path, scratch)
    if options.encoding != "utf-8":
        file = _written(lines(file, encoding=options.encoding), scratch / "decoded")
    csv_shape.require_short_lines(file, path)
    if options.footer and (footer := csv_shape.last_lines(file, options.footer)):
        file = _written(itertools.islice(lines(file), footer[0][0] - 1), scratch / "body")
    shape = csv_shape.find_shape(file, path, options)
    header = options.header is not False
    names = [name if name and header else f"column{n}" for n, name in enumerate(shape.first_row)]
    # DuckDB's own `skip` miscounts blank lines, and it fails on a header with too few separators.
    skip = shape.skip
    if header and shape.surplus:
        skip += shape.first_row_lines
    table = _written(lines(file, skip), scratch / "table") if skip else file
    require_usable_names(list(map(str, range(len(names)))), path)  # so far, only their number
    csv = _Csv(table, path, shape, options, names, scratch, header and not shape.surplus)
    with ThreadPoolExecutor(1) as pool:
        sniffed = pool.submit(csv.sniff)  # while Python checks the lines
        try:
            csv.padded, blank = shape.check_lines()
        except BaseException:
            csv.abandoned = True
            raise
        doubtful = sniffed.result()
    if blank:  # spreadsheets save a blank row as bare separators
        kept = (line for n, line in enumerate(lines(file, skip), skip) if n not in blank)
        csv.table = _written(kept, scratch / "table")
    csv.require_header()
    require_usable_names(names, path)
    values = csv.values(doubtful)
    if options.footer is None:
        csv_shape.require_no_totals(file, path)
    return typed_rows(csv.source(csv.types), values, scratch, options.null)


@dataclass
class _Csv:
    table: Path  # the lines that DuckDB reads
    path: Path  # as the user knows it
    shape: Shape
    options: CsvOptions
    names: list[str]
    scratch: Path
    has_header: bool  # as it stands in `table`
    types: list[str] = field(default_factory=list)
    quoted: set[int] = field(default_factory=set)  # columns whose values are in quotes
    has_bare_numbers: bool = False
    padded: bool = True
    abandoned: bool = False  # so that a refusal needn't wait for `sniff`

    def sniff(self) -> set[int]:
        """Sets `types`, and returns the columns that need a closer look."""
        with sql.connect_spilling(self.scratch) as connection:
            found = (
                f"sniff_csv({self._arguments(padded=True)}, auto_type_candidates={[*PLAIN, TEXT]})"
            )
            ((columns,),) = connection.sql(f"SELECT Columns FROM {found}").fetchall()
        self.types = [column["type"] for column in columns[: len(self.names)]]
        places = list(range(len(self.names)))
        head = next(scan(f"{self.source()} LIMIT {HEAD_ROWS}", places, self.scratch))
        doubtful = {
            n
            for n, kind in enumerate(self.types)
            if (self.options.date_format and kind != "DOUBLE")
            or (kind == TEXT and value_parsing.looks_typed(head[n].drop_null().to_pylist()))
        }
        plain = {n: PLAIN[kind] for n, kind in enumerate(self.types) if kind != TEXT}
        self.quoted, self.has_bare_numbers = self.shape.quoted_numbers(doubtful | set(plain))
        # Quoted numbers may be text: `Column.is_text` tells.
        doubtful |= {n for n in self.quoted if self.has_bare_numbers or self.types[n] == "DOUBLE"}
        tests = [f"x IS NOT NULL AND try({test}) IS NOT true" for test in plain.values()]
        for batch in prefetch(scan(self.source(), list(plain), self.scratch)) if plain else ():
            odd = evaluate(tests, batch.columns)
            doubtful.update(n for n, rows in zip(plain, odd, strict=True) if rows.true_count)
            if self.abandoned:
                break
        return doubtful

    def source(self, types: list[str] | None = None) -> str:
        types = types or [TEXT] * len(self.names)
        columns = ", ".join(f"c{n}: '{kind}'" for n, kind in enumerate(types))
        return (
            f"read_csv({self._arguments(self.padded)}, auto_detect=false, "
            f"columns={{{columns}}}, parallel={not self.padded})"
        )

    def require_header(self) -> None:
        if self.options.header is not None:
            return
        line, row = self.shape.skip + 1, self.shape.first_row
        typed = [name for name, kind in zip(row, self.types, strict=True) if kind != TEXT and name]
        if all(map(value_parsing.looks_like_a_value, typed or row)):
            raise UserError(
                f"Line {line} of {self.path} looks like a row of values and not like a header. "
                "Say which with --csv header=yes or --csv header=no."
            )
        if self.shape.unsure and not typed:
            above = max(self.shape.lower_headers, default=line) - 1
            raise UserError(
                f"The header of {self.path} may be line {above + 1}, below a title. If so, give "
                f"--csv skip={above}; if it is line 1, --csv skip=0; if there is only one column, "
                "--csv delimiter=tab."
            )

    def values(self, doubtful: set[int]) -> dict[str, str | None]:
        """The SQL for each column. Those that we type ourselves become text in `types`."""
        texts = {n for n, name in enumerate(self.names) if name in self.options.text}
        self.types = [TEXT if n in texts else kind for n, kind in enumerate(self.types)]
        with ExitStack() as closing:
            values = dict.fromkeys(self.names, AS_IT_IS) | self._respelled(
                doubtful - texts, closing
            )
        for name, text in reversed(list(zip(self.names, self.shape.first_row, strict=True))):
            if text or values[name]:
                break
            del values[name]  # left by a separator at the end of every line
        return values

    def _respelled(self, doubtful: set[int], closing: ExitStack) -> dict[str, str | None]:
        def staged(places: set[int]) -> list[value_parsing.Column]:
            names = {n: self.names[n] for n in sorted(places)}
            return closing.enter_context(
                value_parsing.stage(self.source(), names, self.path, self.options, self.scratch)
            )

        doubles = {n for n, kind in enumerate(self.types) if kind == "DOUBLE"}
        # Where fractions may follow a comma, 1.234 may be none.
        delimiter = self.shape.delimiter
        continental = delimiter == ";" or self.options.decimal == ","
        columns = staged(doubtful | doubles if continental else doubtful)
        mark = self.options.decimal or value_parsing.decimal_mark(
            columns, delimiter, bool(doubles) and not continental
        )
        if mark == "," and doubles and not continental:
            columns = staged(doubtful | doubles)
        settled = {order for c in columns if len(c.orders) == 1 for order in c.orders}
        values: dict[str, str | None] = {}
        for column in columns:
            self.types[column.place], column.outside = TEXT, self.shape.outside
            if column.place in self.quoted and column.is_text(delimiter, self.has_bare_numbers):
                continue
            with suppress(UserError) if "*" in self.options.text else nullcontext():
                values[column.name] = value_parsing.respell(column, mark, settled, continental)
        return values

    def _arguments(self, padded: bool) -> str:
        options = self.options
        settings = {
            "delim": self.shape.delimiter,
            "quote": options.quote,
            "escape": options.escape or options.quote,
            "header": self.has_header,
            "skip": 0,
            "comment": "",
            "strict_mode": False,  # which refuses mixed line ends; `check_lines` is the stricter
            "null_padding": padded,
            "allow_quoted_nulls": False,
            "hive_partitioning": False,
            "compression": "none",
            "max_line_size": MAX_LINE_BYTES,
            "buffer_size": 2 * MAX_LINE_BYTES,
        }
        nulls = ", ".join(map(sql.literal, ("", *options.null)))
        listed = ", ".join(f"{key}={sql.literal(value)}" for key, value in settings.items())
        return f"{sql.file(self.table)}, {listed}, nullstr=[{nulls}]"


def _written(text: Iterable[str], target: Path) -> Path:
    with target.open("w", encoding="utf-8", newline="") as copy:
        copy.writelines(text)
    return target
