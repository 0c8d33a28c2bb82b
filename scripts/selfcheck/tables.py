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


def survey(row: np.ndarray, random: Random) -> dict[str, object]:
    """Wide: 100 columns of answers, most of them on short scales, and many left blank."""
    rows, mood = len(row), random.normal(0, 1, len(row))
    choices = pa.array(["never", "rarely", "sometimes", "often", "always", "no answer"])

    def scale(top: int) -> pa.Array:
        answers = (top / 2 + mood + random.normal(0, 1, rows)).clip(0, top).astype(np.int8)
        return pa.array(answers, mask=random.random(rows) < 0.2)

    return {
        "answered": _times(row, 9),
        "postcode": _named("PC", random.integers(10_000, 22_000, rows)),
        "income": random.lognormal(10.3, 0.6, rows).astype(np.int32),
        "weight": np.round(random.uniform(0.2, 3, rows), 3),
        **{f"scale_{n}": scale(4 + n % 7) for n in range(70)},
        **{f"habit_{n}": choices.take(random.binomial(5, 0.2 + n / 40, rows)) for n in range(16)},
        **{f"hours_{n}": random.poisson(n + 2, rows) / 2 for n in range(10)},
    }


def tickets(row: np.ndarray, random: Random) -> dict[str, object]:
    """Mostly text: a help desk's tickets, with addresses, prose and stock replies."""
    rows, syllables = len(row), [c + v for c in "bdfghjlmnprstw" for v in "aeiou"]
    words = pa.array(
        ["".join(np.random.default_rng(n).choice(syllables, 1 + n % 3)) for n in range(20_000)]
    )

    def prose(mean_words: int, count: int = rows) -> pa.Array:
        ends = np.concatenate([[0], (1 + random.poisson(mean_words, count)).cumsum()])
        chosen = words.take(random.zipf(1.3, ends[-1]) % len(words))
        return pc.binary_join(pa.ListArray.from_arrays(ends, chosen), " ")

    company = random.integers(0, 9_000, rows)
    return {
        "opened": _times(row, 15),
        "sender": pc.binary_join_element_wise(prose(0), _named("@firm", company), ".example", ""),
        "company": company,
        "agent": _named("agent ", random.integers(0, 700, rows)),
        "subject": prose(5),
        "question": prose(24),
        "reply": prose(18, 400).take(random.zipf(1.5, rows) % 400),
        "minutes": random.exponential(90, rows).astype(np.int32),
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


def daily(rows: int, folder: Path) -> Path:
    """Orders in a partition for each day, of 4,320 rows."""
    if not (path := folder / f"daily-{rows}").exists():
        table = pq.read_table(saved(orders, rows, folder))
        table = table.append_column("day", table["placed"].cast(pa.date32()))
        pq.write_to_dataset(table, path, ["day"], preserve_order=True)
    return path


def _named(prefix: str, numbers: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def _times(row: np.ndarray, seconds_apart: int) -> pa.Array:
    return pa.array((1_704_067_200 + row * seconds_apart) * 10**6, pa.timestamp("us"))
