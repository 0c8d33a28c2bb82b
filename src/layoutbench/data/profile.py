"""The values that filters ask for, chosen from the data so that no odd row sets them."""

from datetime import datetime, timedelta
from typing import Any

from .. import sql
from ..naming import short_hash
from .dataset import Dataset

KEY_SHARE = 0.01
# Not the median, which lies on a boundary whenever the number of row groups is even.
DAY_RANK = 0.45
DAY = timedelta(days=1)


def middle_day(dataset: Dataset, column: str) -> datetime | None:
    """The start of the day that holds the row at `DAY_RANK`."""
    days = rows_by_day(dataset, column)
    left = sum(days.values()) * DAY_RANK
    for day, rows in days.items():
        if (left := left - rows) <= 0:
            return day
    return None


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
    is_text = dataset.schema.field(column).type in ("string", "large_string")
    return is_text and bool(_ask(dataset, f"SELECT 1 FROM t WHERE {sql.name(column)} = '' LIMIT 1"))


def _ask(dataset: Dataset, query: str) -> list[list[Any]]:
    def fetch() -> list[tuple[Any, ...]]:
        table = f"WITH t AS (FROM {sql.read_parquet(dataset.path)})"
        return sql.connect().sql(f"{table} {query}").fetchall()

    return dataset.remember(f"profile-{short_hash(query)}", fetch)
