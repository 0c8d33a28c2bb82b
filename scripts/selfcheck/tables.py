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


def loans(row: np.ndarray, random: Random) -> dict[str, object]:
    """Wide: 80 columns of a lender's books, with codes, money, dates and gaps."""
    rows, branch = len(row), random.zipf(1.1, len(row)) % 900
    opened = (16_000 + row // 1_500).astype(np.int32)

    def sparse(values: np.ndarray) -> pa.Array:
        return pa.array(values, mask=random.random(rows) < 0.7)

    return {
        "loan_id": row * 3 + 1,
        "opened": pa.array(opened, pa.date32()),
        "due": pa.array(opened + random.integers(30, 3_650, rows, np.int32), pa.date32()),
        "branch": branch.astype(np.int16),
        "broker": _named("B", random.integers(1_000, 9_000, rows)),
        **{f"code_{n}": _named("c", random.geometric(0.6 / (n + 1), rows)) for n in range(15)},
        **{f"amount_{n}": np.round(random.gamma(2, 40 * (n + 1), rows), n % 3) for n in range(15)},
        **{f"late_{n}": sparse(random.integers(0, 120, rows, np.int16)) for n in range(30)},
        **{f"rate_{n}": (branch % (n + 3) / 8).astype(np.float32) for n in range(15)},
    }


def reviews(row: np.ndarray, random: Random) -> dict[str, object]:
    """Mostly text: what buyers wrote about products, at lengths that vary."""
    rows, syllables = len(row), [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    words = pa.array(
        ["".join(np.random.default_rng(n).choice(syllables, 1 + n % 4)) for n in range(30_000)]
    )

    def prose(mean_words: int) -> pa.Array:
        ends = np.concatenate([[0], random.geometric(1 / mean_words, rows).cumsum()])
        chosen = words.take(random.zipf(1.25, ends[-1]) % len(words))
        return pc.binary_join(pa.ListArray.from_arrays(ends, chosen), " ")

    return {
        "review_id": pa.array([random.bytes(8).hex() for _ in row]),
        "written": _times(row, 40),
        "product": _named("SKU-", random.integers(100_000, 160_000, rows)),
        "author": random.integers(0, 1_500_000, rows),
        "stars": random.integers(1, 6, rows, np.int8),
        "title": prose(4),
        "body": prose(35),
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


def _named(prefix: str, numbers: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def _times(row: np.ndarray, seconds_apart: int) -> pa.Array:
    return pa.array((1_704_067_200 + row * seconds_apart) * 10**6, pa.timestamp("us"))
