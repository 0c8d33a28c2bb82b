"""CSV and TSV files, read by DuckDB."""

import itertools
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ... import sql
from ...errors import UserError
from ..batches import Stream
from ..options import CsvOptions
from . import spellings
from .csv_shape import MAX_LINE_BYTES, Shape, check_lines, find_shape, not_in_encoding
from .limits import require_usable_names
from .text_files import require_every_digit, typed_rows, unpacked

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

TEXT = "VARCHAR"
TYPES = ["BIGINT", "HUGEINT", "DOUBLE", "DATE", "TIMESTAMP", "TIMESTAMPTZ", TEXT]
HEAD_ROWS = 500
# What DuckDB gives these types, but reads wrongly or by a guess: 0x10, 01/02/03, a late offset or
# PM, nanoseconds, BST. A column that holds any is read as text, and left to `spellings`.
MISREAD = {
    "BIGINT": "starts_with({0}, '0') AND regexp_matches({0}, '^0[xXbB]')",
    "DATE": r"NOT regexp_full_match({0}, '\d\d\d\d-\d\d-\d\d')",
    "TIMESTAMP": r"NOT regexp_full_match({0}, '\d\d\d\d-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{{1,6}})?')",
    "TIMESTAMP WITH TIME ZONE": "true",
}


def read_csv(path: Path, options: CsvOptions, scratch: Path) -> Stream:
    file = unpacked(path, scratch)
    if options.encoding != "utf-8":
        file = _copy(file, path, options.encoding, 0, scratch / "decoded")
    shape = find_shape(file, path, options)
    names = [
        name if name and options.header is not False else f"column{n}"
        for n, name in enumerate(shape.first_row)
    ]
    # DuckDB's own `skip` miscounts blank lines, and it fails on a header with too few separators.
    header = options.header is not False
    skip = shape.skip + shape.first_row_lines * bool(header and shape.surplus)
    table = _copy(file, path, "utf-8", skip, scratch / "table") if skip else file
    csv = _Csv(table, path, shape, options, names, scratch, header and not shape.surplus)
    with sql.connect_spilling(scratch) as connection, ThreadPoolExecutor(1) as pool:
        sniffed = pool.submit(csv.sniff, connection)  # it uses one core
        try:
            csv.padded = check_lines(file, path, shape, options)
        except BaseException:
            connection.interrupt()
            raise
        sniffed.result()
        csv.require_header()
        require_usable_names(names, path)
        values = csv.values(connection)
    rows = f"FROM {csv.source(csv.types)}"
    if len(names) > 1:  # spreadsheets save a blank row as bare separators
        texts = (
            f"nullif(trim({c}), '')" if t == TEXT else c
            for c, t in zip(csv.ids, csv.types, strict=True)
        )
        rows += f" WHERE {' OR '.join(f'{text} IS NOT NULL' for text in texts)}"
    return typed_rows(rows, values, scratch, csv.require_every_digit)


@dataclass
class _Csv:
    file: Path
    path: Path  # as the user knows it
    shape: Shape
    options: CsvOptions
    names: list[str]
    scratch: Path
    has_header: bool  # as it stands in `file`
    types: list[str] = field(default_factory=list)
    padded: bool = True

    @property
    def ids(self) -> list[str]:
        return [f"c{n}" for n in range(len(self.names))]

    def sniff(self, connection: "DuckDBPyConnection") -> None:
        ((columns,),) = connection.sql(
            f"SELECT Columns FROM sniff_csv({self._arguments(True)}, "
            f"sample_size=-1, auto_type_candidates={TYPES})"
        ).fetchall()
        self.types = [column["type"] for column in columns[: len(self.names)]]

    def source(self, types: list[str]) -> str:
        columns = ", ".join(f"{id}: '{kind}'" for id, kind in zip(self.ids, types, strict=True))
        return (
            f"read_csv({self._arguments(self.padded)}, auto_detect=false, "
            f"columns={{{columns}}}, parallel={not self.padded})"
        )

    def require_header(self) -> None:
        if self.options.header is not None:
            return
        line, row = self.shape.skip + 1, self.shape.first_row
        typed = [name for name, kind in zip(row, self.types, strict=True) if kind != TEXT and name]
        if all(map(spellings.looks_like_a_value, typed or row)):
            raise UserError(
                f"Line {line} of {self.path} looks like a row of values and not like a header. "
                "Say which with --csv header=yes or --csv header=no."
            )
        if self.shape.unsure and not typed:
            raise UserError(
                f"The header of {self.path} may be line {line}, below a title, or an earlier line. "
                f"Say how many lines are above it, as in --csv skip={line - 1}."
            )

    def values(self, connection: "DuckDBPyConnection") -> dict[str, str | None]:
        """The SQL for each column. Those that we type ourselves become text in `types`."""
        as_text = self.source([TEXT] * len(self.ids))
        head = connection.sql(f"FROM {as_text} LIMIT {HEAD_ROWS}").fetchall()
        tests = (
            MISREAD.get(kind, "false").format(id)
            for id, kind in zip(self.ids, self.types, strict=True)
        )
        (misread,) = connection.sql(
            f"SELECT {', '.join(f'bool_or({test})' for test in tests)} FROM {as_text}"
        ).fetchall()
        doubtful = []
        for n, name in enumerate(self.names):
            may_be_dates = self.options.date_format and self.types[n] != "DOUBLE"
            if name in self.options.text:
                self.types[n] = TEXT
            elif (
                misread[n]
                or may_be_dates
                or (self.types[n] == TEXT and spellings.looks_typed([row[n] for row in head]))
            ):
                doubtful.append(n)
        values: dict[str, str | None] = {
            name: f"{id}::DECIMAL(38, 0)" if kind == "HUGEINT" else id
            for name, id, kind in zip(self.names, self.ids, self.types, strict=True)
        }
        values |= self._respelled(connection, doubtful)
        for name, text in reversed(list(zip(self.names, self.shape.first_row, strict=True))):
            if text or values[name]:
                break
            del values[name]  # left by a separator at the end of every line
        return values

    def require_every_digit(self, name: str) -> None:
        remedy = f"Keep the column as text with --csv {shlex.quote(f'text={name}')}"
        as_text, id = self.source([TEXT] * len(self.ids)), self.ids[self.names.index(name)]
        require_every_digit(as_text, id, f"In {self.path}, {name}", remedy, self.scratch)

    def _respelled(
        self, connection: "DuckDBPyConnection", doubtful: list[int]
    ) -> dict[str, str | None]:
        def staged(places: list[int]) -> list[spellings.Column]:
            for n in places:
                self.types[n] = TEXT
            if places:
                spellings.stage(
                    connection, self.source(self.types), [self.ids[n] for n in places], self.scratch
                )
            return [
                spellings.Column(connection, self.ids[n], self.names[n], self.path, self.options)
                for n in places
            ]

        doubles = [n for n, kind in enumerate(self.types) if kind == "DOUBLE"]
        # Where fractions may follow a comma, 1.234 may be none.
        continental = self.shape.delimiter == ";" or self.options.decimal == ","
        columns = staged(doubtful + doubles * continental)
        mark = self.options.decimal or spellings.decimal_mark(
            columns, self.shape.delimiter, bool(doubles) and not continental
        )
        if mark == "," and doubles and not continental:
            columns = staged(doubtful + doubles)
        values: dict[str, str | None] = {}
        for column in columns:
            try:
                values[column.name] = (
                    None
                    if column.is_empty
                    else spellings.respell(column, mark, columns, continental)
                )
            except UserError:
                if "*" not in self.options.text:
                    raise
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
        return f"{sql.file(self.file)}, {listed}, nullstr=[{nulls}]"


def _copy(file: Path, name: Path, encoding: str, skip: int, target: Path) -> Path:
    """As UTF-8, less the first lines."""
    try:
        with (
            file.open(encoding=encoding, newline="") as text,
            target.open("w", encoding="utf-8", newline="") as copy,
        ):
            list(itertools.islice(text, skip))
            shutil.copyfileobj(text, copy, 1 << 20)
    except UnicodeError as error:
        raise not_in_encoding(name, encoding) from error
    return target
