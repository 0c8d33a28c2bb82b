"""The values that filters ask for, chosen from the data so that no odd row sets them."""

import json
from datetime import datetime, timedelta
from typing import Any

import pyarrow as pa

from .. import sql
from ..errors import Unsupported
from ..naming import short_hash
from .dataset import Dataset, is_text

KEY_SHARE = 0.01
DAY = timedelta(days=1)


def day_at(dataset: Dataset, column: str, share: float) -> datetime | None:
    """The start of the day that holds the row with this share of the rows before it."""
    days = rows_by_day(dataset, column)
    left = sum(days.values()) * share
    for day, rows in days.items():
        if (left := left - rows) <= 0:
            return day
    return None


def usual_times(dataset: Dataset, column: str) -> tuple[datetime, datetime]:
    """The range outside which a time is a stray: that of nearly all rows, and a little more."""
    first, last = (day_at(dataset, column, share) for share in (0.001, 0.999))
    if not (first and last):
        raise Unsupported(f"The column {column} holds no times")
    room = (last - first) * 0.02 + DAY
    return first - room, last + DAY + room


def quantile(dataset: Dataset, column: str, share: float) -> Any:
    """A value that the column really holds."""
    found = _ask(dataset, f"SELECT quantile_disc({sql.name(column)}, {share})::TEXT FROM t")[0][0]
    if found is None:
        return None
    is_time = pa.types.is_timestamp(dataset.schema.field(column).type)
    return datetime.fromisoformat(found) if is_time else json.loads(found)


def rank(dataset: Dataset, column: str, times: list[datetime]) -> list[float]:
    """The share of the rows that come before each time, taking each day's rows as evenly spread."""
    days = rows_by_day(dataset, column)
    total = sum(days.values())

    def before(time: datetime) -> float:
        return sum(rows * min(max((time - day) / DAY, 0), 1) for day, rows in days.items())

    return [round(before(time) / total, 4) for time in times]


def rows_by_day(dataset: Dataset, column: str) -> dict[datetime, int]:
    name = sql.name(column)
    days = _ask(
        dataset,
        f"SELECT strftime(day, '%Y-%m-%d'), n FROM (SELECT {name}::DATE AS day, count(*) AS n "
        f"FROM t WHERE {name} IS NOT NULL GROUP BY 1) ORDER BY day",
    )
    return {datetime.fromisoformat(day): rows for day, rows in days}


def typical_key(dataset: Dataset, column: str) -> Any:
    """The value whose share of the rows is nearest to `KEY_SHARE`."""
    name = sql.name(column)
    keys = _ask(
        dataset,
        f"SELECT {name} FROM t WHERE {name} IS NOT NULL GROUP BY 1 "
        f"ORDER BY abs(ln(count(*) / {dataset.rows * KEY_SHARE})), 1 LIMIT 1",
    )
    return keys[0][0] if keys else None


def has_empty_text(dataset: Dataset, column: str) -> bool:
    query = f"SELECT 1 FROM t WHERE {sql.name(column)} = '' LIMIT 1"
    return is_text(dataset.schema.field(column).type) and bool(_ask(dataset, query))


def _ask(dataset: Dataset, query: str) -> list[list[Any]]:
    def fetch() -> list[tuple[Any, ...]]:
        table = f"WITH t AS (FROM {sql.read_parquet(dataset.path)})"
        return sql.connect().sql(f"{table} {query}").fetchall()

    return dataset.remember(f"profile-{short_hash(query)}", fetch)
