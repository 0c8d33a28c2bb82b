"""Tables of other shapes than taxi trips, for measuring what layoutbench wasn't tuned on."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

STEP = 1_000_000
Random = np.random.Generator
Shape = Callable[[np.ndarray, Random], dict[str, object]]


def readings(row: np.ndarray, random: Random) -> dict[str, object]:
    """Wide: 64 columns from sensors, in the order of time."""
    rows, device = len(row), random.integers(0, 5_000, len(row))
    return {
        "at": _times(row, 2),
        "device": device,
        "site": device * 7 % 120,
        "batch": random.integers(0, 20_000, rows),
        **{f"level_{n}": np.round(random.normal(device % (n + 2), 3), 1) for n in range(30)},
        **{f"count_{n}": random.poisson(n + 1, rows).astype(np.int32) for n in range(20)},
        **{f"alarm_{n}": random.random(rows) < 0.02 for n in range(10)},
    }


def requests(row: np.ndarray, random: Random) -> dict[str, object]:
    """Mostly text: a web server's log."""
    rows, letters = len(row), np.array(list("etaoinshrdlucmfwyp"))
    words = pa.array(
        ["".join(np.random.default_rng(n).choice(letters, 3 + n % 7)) for n in range(8_000)]
    )

    def phrase(count: int, gap: str) -> pa.Array:
        return pc.binary_join_element_wise(
            *(words.take(random.zipf(1.2, rows) % len(words)) for _ in range(count)), gap
        )

    def named(prefix: str, numbers: np.ndarray) -> pa.Array:
        return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")

    return {
        "at": _times(row, 3),
        "user": named("user-", random.integers(0, 200_000, rows)),
        "host": named("shop-", random.integers(0, 400, rows)),
        "method": pa.array(["GET", "GET", "GET", "POST", "PUT"]).take(random.integers(0, 5, rows)),
        "path": phrase(3, "/"),
        "message": phrase(12, " "),
        "bytes": random.lognormal(8, 1.5, rows).astype(np.int64),
    }


def orders(row: np.ndarray, random: Random) -> dict[str, object]:
    """An ordinary table of eight columns."""
    rows = len(row)
    return {
        "placed": _times(row, 20),
        "order_id": row + 10**7,
        "customer_id": random.integers(0, 50_000, rows),
        "country": pa.array(["DE", "FR", "GB", "JP", "US", "BR"]).take(random.integers(0, 6, rows)),
        "product": random.zipf(1.3, rows) % 3_000,
        "quantity": random.integers(1, 6, rows),
        "amount": np.round(random.lognormal(3, 1, rows), 2),
        "gift": random.random(rows) < 0.05,
    }


def saved(shape: Shape, rows: int, folder: Path) -> Path:
    """With pyarrow's defaults, as a user would have it."""
    path = folder / f"{shape.__name__}-{rows}.parquet"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        steps = (np.arange(first, min(first + STEP, rows)) for first in range(0, rows, STEP))
        pq.write_table(
            pa.concat_tables(pa.table(shape(row, np.random.default_rng(row[0]))) for row in steps),
            path,
        )
    return path


def _times(row: np.ndarray, seconds_apart: int) -> pa.Array:
    return pa.array((1_704_067_200 + row * seconds_apart) * 10**6, pa.timestamp("us"))
