"""The values that filters ask for, chosen from the data so that no odd row sets them."""

import bisect
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import pyarrow as pa

from .. import sql
from ..errors import Unsupported
from ..naming import short_hash
from .dataset import Dataset
from .kinds import is_time, value_type

KEY_SHARE = 0.01
STEPS = 2_000
EXAMPLE_ROWS = 100
# Larger tables are sampled, as exact quantiles need a column in memory.
EXACT_ROWS = 4_000_000
# In a table that spans fewer, one day would be no narrow filter.
LEAST_DAYS = 10
OUTER_STEPS = STEPS // 100  # at each end, whose days don't count
USUAL_SHARES = 0.001, 0.999
ROOM = 0.02  # of the usual range, at each end
DAY = timedelta(days=1)


def quantiles(dataset: Dataset, column: str) -> list[Any]:
    """Values that the column really holds, at even steps through its rows in order."""
    if column not in dataset.known_quantiles:
        dataset.known_quantiles[column] = _quantiles(dataset, column)
    return dataset.known_quantiles[column]


def _quantiles(dataset: Dataset, column: str) -> list[Any]:
    name, kind = sql.name(column), dataset.schema.field(column).type
    if is_time(kind):  # as far as Python's times go, in any zone
        usable = f"year({name}) BETWEEN 2 AND 9998"
    else:
        usable = f"isfinite({name})" if pa.types.is_floating(kind) else f"{name} IS NOT NULL"
    value = f"{name}::TIMESTAMP" if pa.types.is_timestamp(kind) else name
    shares = [step / STEPS for step in range(STEPS + 1)]
    query = f"SELECT unnest(quantile_disc({value}, {shares})) FROM sampled WHERE {usable}"
    found = _ask(dataset, query)
    if pa.types.is_timestamp(kind):
        found = found.cast(pa.timestamp("us", kind.tz))
    if not len(found):
        raise Unsupported(f"The column {column} holds no value to filter on")
    return found.to_pylist()


def quantile(dataset: Dataset, column: str, share: float) -> Any:
    return quantiles(dataset, column)[round(share * STEPS)]


def rank(dataset: Dataset, column: str, values: list[Any]) -> list[float]:
    """The share of the rows that come before each value."""
    steps = quantiles(dataset, column)
    return [min(bisect.bisect_left(steps, value) / STEPS, 1) for value in values]


def has_days(dataset: Dataset, column: str) -> bool:
    """Whether one day is a narrow part of the column."""
    if not is_time(dataset.schema.field(column).type):
        return False
    usual = quantiles(dataset, column)[OUTER_STEPS:-OUTER_STEPS]
    return len(set(map(start_of_day, usual))) >= LEAST_DAYS


def start_of_day(time: date) -> Any:
    if isinstance(time, datetime):
        return time.replace(hour=0, minute=0, second=0, microsecond=0)
    return time


def usual_times(dataset: Dataset, column: str) -> tuple[Any, Any]:
    """The range outside which a time is a stray: that of nearly all rows, and a little more."""
    first, last = (start_of_day(quantile(dataset, column, share)) for share in USUAL_SHARES)
    room = (last - first) * ROOM + DAY
    try:
        return first - room, last + DAY + room
    except OverflowError:
        raise Unsupported(
            f"Too many rows of {column} are far from the others to be strays"
        ) from None


def typical_key(dataset: Dataset, column: str) -> Any:
    """The value whose share of the rows is nearest to `KEY_SHARE`. Of equals, the middle one."""
    name = sql.name(column)
    keys = _ask(
        dataset,
        f"SELECT quantile_disc(key, 0.45) FROM (SELECT {name} AS key, count(*) AS n FROM sampled "
        f"WHERE {name} IS NOT NULL GROUP BY 1) GROUP BY n "
        f"ORDER BY abs(ln(n / {dataset.rows / _stride(dataset) * KEY_SHARE})), 1 LIMIT 1",
    )
    if not len(keys):
        raise Unsupported(f"The column {column} holds no value to filter on")
    return keys.cast(value_type(dataset.schema.field(column).type))[0].as_py()


def first_column_with(
    dataset: Dataset, applies: Callable[[pa.DataType], bool], test: str, columns: Iterable[str] = ()
) -> str | None:
    """Of these columns or all, the first to whose type the test applies, with a value that passes."""
    fields = map(dataset.schema.field, columns or dataset.schema.names)
    tests = {f.name: test.format(sql.name(f.name)) for f in fields if applies(value_type(f.type))}
    found = tests and rows_with(dataset, " OR ".join(tests.values()))
    return next(name for name in tests if rows_with(dataset, tests[name])) if found else None


def rows_with(dataset: Dataset, test: str) -> list[int]:
    """The numbers of the first few rows that pass."""
    # Statistics leave NaN out, and DuckDB would go by them.
    table = f"read_parquet({sql.file(dataset.path)}, hive_partitioning=false, can_have_nan=true)"
    rows = f"SELECT file_row_number FROM {table} WHERE {test}"
    return _ask(dataset, f"{rows} LIMIT {EXAMPLE_ROWS}").to_pylist()


def _stride(dataset: Dataset) -> int:
    return dataset.rows // EXACT_ROWS + 1


def _ask(dataset: Dataset, query: str) -> pa.ChunkedArray:
    def build(path: Path) -> None:
        sampled, stride = f"FROM {sql.read_parquet(dataset.path)}", _stride(dataset)
        if stride > 1:
            sampled += f" WHERE hash(file_row_number) % {stride} = 0"
        relation = sql.shared().cursor().sql(f"WITH sampled AS ({sampled}) {query}")
        found = relation.to_arrow_table().rename_columns(["value"])
        with pa.ipc.new_file(path, found.schema) as writer:
            writer.write_table(found)

    path = dataset.derive(f"profile-{short_hash(query)}.arrow", build)
    return pa.ipc.open_file(path.read_bytes()).read_all()[0]
