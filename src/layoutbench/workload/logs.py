"""The SQL in a .sql file or a query log, cut into queries."""

import csv
import io
import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlglot import Dialect, TokenType
from sqlglot.errors import SqlglotError

from ..errors import UserError
from ..units import format_bytes

MAX_QUERIES, MAX_BYTES = 100_000, 200_000_000
SQL_COLUMNS, COUNT_COLUMNS = ("query", "query_text", "sql"), ("calls", "count")
HEADER_LINES = 20  # a title may stand above the header
# A semicolon may lie inside a quote or a comment, so a query is tried with ever more of them.
SEMICOLONS = [1 << bits for bits in range(11)]
VALUES = {TokenType.NUMBER, TokenType.TRUE, TokenType.FALSE}
VALUES |= {kind for kind in TokenType if kind.name.endswith("STRING")}

Log = Counter[str]  # how often each text ran. A text may hold several queries


def read_log(queries: Sequence[str], workload: str | Path | None) -> Log:
    log = Counter([queries] if isinstance(queries, str) else queries)
    if not workload:
        return log
    text = _text(file := Path(workload))
    if (suffix := file.suffix.lower()) not in (".csv", ".tsv", ".jsonl", ".ndjson"):
        return log + Counter([text])
    for record in _json_lines(text, file) if "json" in suffix else _csv_rows(text, file):
        fields = {_plain(str(name)): value for name, value in record.items()}
        if isinstance(query := _first(fields, SQL_COLUMNS), str):
            log[query] += _runs(_first(fields, COUNT_COLUMNS), file)
    if not log:
        raise _no_sql(file)
    return log


def by_shape(log: Log, dialect: str) -> dict[str, Log]:
    """Queries that differ only in their values, spacing, case and comments have one shape."""
    shapes: dict[str, Log] = {}
    tokenizer = Dialect.get_or_raise(dialect).tokenizer()
    found = ((*query, runs) for text, runs in log.items() for query in _split(text, tokenizer))
    for count, (text, shape, runs) in enumerate(found):
        if count == MAX_QUERIES:
            raise UserError(
                f"The workload has over {MAX_QUERIES:,} queries. Export a shorter stretch of time."
            )
        shapes.setdefault(shape, Counter())[text] += runs
    if not shapes:
        raise UserError("The workload holds no query. Write some, as in SELECT count(*) FROM t.")
    return shapes


def _text(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise UserError(
                f"{file} is over {format_bytes(MAX_BYTES)}. Export a shorter stretch of time."
            )
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Can't open {file}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise UserError(f"{file} is not text in UTF-8. Save it in that encoding.") from error


def _csv_rows(text: str, file: Path) -> Iterator[dict[str, str]]:
    """The header is the first line that names a column of SQL, which tells the separator too."""
    csv.field_size_limit(MAX_BYTES)
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text), delimiter=delimiter)
        for header in itertools.islice(rows, HEADER_LINES):
            if set(map(_plain, header)) & set(SQL_COLUMNS):
                # A lone column is often saved without quotes around its commas.
                cells = rows if header[1:] else ([delimiter.join(row)] for row in rows)
                return (dict(zip(header, row, strict=False)) for row in cells)
    raise _no_sql(file)


def _json_lines(text: str, file: Path) -> Iterator[Mapping[str, Any]]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            yield {**json.loads(line.strip() or "{}")}
        except (ValueError, TypeError, RecursionError) as error:
            raise UserError(
                f"Line {number} of {file} is no JSON object. Put one object on each line."
            ) from error


def _plain(heading: str) -> str:
    return re.sub(r"[ -]", "_", heading.strip().lower())


def _runs(count: object, file: Path) -> int:
    """Runs are whole, so a point before three digits can only part thousands."""
    text = str(count or 1).strip() or "1"
    if re.fullmatch(r"\d{1,3}([.,'\s]\d{3})+", text):
        text = re.sub(r"\D", "", text)
    try:
        return max(round(float(text.replace(",", "."))), 1)
    except ValueError, OverflowError:
        raise UserError(
            f"{file} says that a query ran {text!r:.40} times. Correct that, or rename its column of counts."
        ) from None


def _first(fields: Mapping[str, Any], names: Sequence[str]) -> Any:
    return next((fields[name] for name in names if name in fields), None)


def _no_sql(file: Path) -> UserError:
    return UserError(
        f"{file} has no SQL in a column called {', '.join(SQL_COLUMNS[:-1])} or sql. Rename its column."
    )


def _split(text: str, tokenizer: Any) -> Iterator[tuple[str, str]]:
    """Each query as it was written, and its shape. A quote that never ends spoils only its own."""
    parts, start = f"{text}\n".split(";"), 0
    while start < len(parts):
        for count in SEMICOLONS:
            window, tokens = ";".join(parts[start : start + count]) + ";", []
            with suppress(SqlglotError):
                tokens = tokenizer.tokenize(window)
            if tokens and _is_semicolon(tokens[-1]) and tokens[-1].end == len(window) - 1:
                for is_end, run in itertools.groupby(tokens, _is_semicolon):
                    if not is_end and (query := list(run)):
                        yield window[query[0].start : query[-1].end + 1], _shape(query)
                start += count
                break
        else:
            yield parts[start], parts[start]
            start += 1


def _is_semicolon(token: Any) -> bool:
    return token.token_type == TokenType.SEMICOLON


def _shape(tokens: list[Any]) -> str:
    """A value becomes a NUL, and so does a negative number or a list of any length."""
    words = " ".join("\0" if token.token_type in VALUES else token.text.lower() for token in tokens)
    return re.sub("\0( , \0)+", "\0", words.replace("- \0", "\0"))
