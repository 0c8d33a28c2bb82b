"""What CSV and JSON Lines share: DuckDB types their columns, and we check what it left open."""

import lzma
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from ... import sql
from ..batches import BATCH_ROWS, PROBE_ROWS, Stream, rows_a_batch

CODECS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2", ".lz4": "lz4"}
AS_IT_IS = "x"
MANY_COLUMNS = 1_000
DOUBLE_DIGITS = 767  # the most that a double has, written out exactly
# Only among numbers and dates: in text, NA may be Namibia.
NULLS = ("", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N", "-")


def _digits(number: str) -> str:
    return f"trim(replace(split_part(lower({number}), 'e', 1), '.', ''), ' +-0')"


def _double_digits(count: str) -> str:
    return _digits(f"printf('%.*e', {count} - 1, x::DOUBLE)")


# Whether the number `x` has other digits than its double, printed shortest or to the same length.
# Fifteen digits without an exponent always fit.
ROUNDED = f"""CASE WHEN strlen(x) < 16 AND NOT contains(x, 'e') AND NOT contains(x, 'E') THEN false
    WHEN x = x::DOUBLE::VARCHAR OR NOT regexp_matches(x, '[1-9]') THEN false
    WHEN {_digits("x")} = {_digits("x::DOUBLE::VARCHAR")} THEN false
    ELSE {_digits("x")} <> {_double_digits(f"least(strlen({_digits('x')}), {DOUBLE_DIGITS})")} END"""
# Java 17 and Grisu2 print digits that lead back to the double, but aren't always the closest.
# They print no more of them than %.17g does, and spell no whole number so. What looks like a
# large amount of money gets no such benefit of the doubt.
MAY_BE_A_DOUBLE = rf"""isfinite(x::DOUBLE)
    AND x NOT SIMILAR TO '[-+]?(\d+|\d{{16}}\.0*|\d{{12,15}}\.\d{{1,4}})'
    AND strlen({_digits("x")}) BETWEEN 16 AND strlen({_double_digits("17")})
    AND abs(x::DOUBLE) >= {sys.float_info.min}"""


def lost_number(numbers: str, suspects: str, scratch: Path) -> str | None:
    """One that is no double, or whose double stands for another number too: a fraction, if any.
    Both queries give text as `x`, and `suspects` has at least the numbers that are `ROUNDED`."""
    with sql.connect_spilling(scratch) as connection:
        lost = connection.sql(f"""
            CREATE TABLE rounded AS SELECT x, {MAY_BE_A_DOUBLE} AS fits FROM ({suspects}) WHERE {ROUNDED};
            FROM (SELECT x FROM rounded WHERE NOT fits UNION ALL
                SELECT x FROM rounded JOIN ({numbers}) AS others(y) ON x::DOUBLE = try_cast(y AS DOUBLE)
                WHERE fits AND {_digits("x")} <> {_digits("y")})
            ORDER BY x SIMILAR TO '[-0-9]+' LIMIT 1""")
        return next((number for (number,) in lost.fetchall()), None)


def unpacked(path: Path, scratch: Path) -> Path:
    """The file is read several times, so it is decompressed once."""
    suffix = path.suffix.lower()
    if suffix not in (*CODECS, ".xz"):
        return path
    with (
        pa.input_stream(path, CODECS[suffix]) if suffix in CODECS else lzma.open(path) as source,
        (scratch / "unpacked").open("wb") as copy,
    ):
        shutil.copyfileobj(source, copy, 1 << 20)
    return scratch / "unpacked"


def scan(source: str, places: list[int], scratch: Path) -> Iterator[pa.RecordBatch]:
    """Some of the columns c0, c1 and so on, in at least one batch."""
    with sql.connect_spilling(scratch) as connection:
        if len(places) > MANY_COLUMNS:  # each thread reserves memory for every column
            connection.execute("SET threads = 1")
        rows = connection.sql(f"SELECT {', '.join(f'c{n}' for n in places)} FROM {source}")
        first = rows.limit(PROBE_ROWS).to_arrow_table()
        if len(first) < PROBE_ROWS:
            yield pa.record_batch([c.combine_chunks() for c in first.columns], first.schema)
        else:
            yield from rows.to_arrow_reader(rows_a_batch(first))


@cache
def one_thread() -> DuckDBPyConnection:
    """With more, DuckDB gives an Arrow table's rows back in another order."""
    return sql.connect(threads=1)


def evaluate(expressions: list[str], columns: list[pa.Array]) -> list[pa.Array]:
    """Each column's SQL, of its values `x`. DuckDB plans in time that is quadratic in a query's
    expressions, so columns that share one go through it end to end."""
    results, rows = list(columns), len(columns[0])

    def run(places: list[int]) -> None:
        stacked = pa.table({"x": pa.chunked_array(columns[n] for n in places)})
        query = one_thread().cursor().from_arrow(stacked).select(expressions[places[0]])
        found = query.to_arrow_table()[0]
        for order, n in enumerate(places):
            results[n] = found.slice(order * rows, rows).combine_chunks()

    groups = defaultdict(list)
    for n, expression in enumerate(expressions):
        if expression != AS_IT_IS:
            groups[expression, n * rows // BATCH_ROWS].append(n)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, groups.values()))
    return results


def trimmed(column: pa.Array, nulls: tuple[str, ...] = ()) -> pa.Array:
    text = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.is_in(text, pa.array(NULLS + nulls)), None, text)


def typed_rows(
    source: str, values: dict[str, str | None], scratch: Path, nulls: tuple[str, ...] = ()
) -> Stream:
    """`values` has the SQL for each column in turn, of its trimmed text, or None if it is empty."""
    places = {name: n for n, name in enumerate(values)}

    def read(names: list[str], source: str = source) -> Iterator[pa.RecordBatch]:
        expressions = [values[name] or AS_IT_IS for name in names]
        for batch in scan(source, [places[name] for name in names], scratch):
            pairs = zip(expressions, batch.columns, strict=True)
            found = evaluate(
                expressions, [c if e == AS_IT_IS else trimmed(c, nulls) for e, c in pairs]
            )
            arrays = zip(names, found, strict=True)
            yield pa.record_batch({n: a if values[n] else pa.nulls(len(a)) for n, a in arrays})

    (empty,) = read(list(values), f"{source} WHERE false")
    return Stream(empty.schema, read)
