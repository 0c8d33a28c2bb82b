"""Tables that experiments generate in place of the dataset."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .batches import BATCH_ROWS
from .dataset import Dataset
from .draws import Draws, Ints
from .roles import Role
from .variants import Variant

NEW_YEAR = 1_704_067_200_000_000  # 2024, in microseconds


class Generated(Variant):
    noun: ClassVar[str]
    roles: ClassVar[dict[Role, str]] = {}
    rows: ClassVar[int | None] = None  # as many as the dataset has

    def of(self, dataset: Dataset) -> Dataset:
        rows = self.rows or dataset.rows

        def batches() -> Iterator[pa.RecordBatch]:
            for first in range(0, rows, BATCH_ROWS):
                row = np.arange(first, min(first + BATCH_ROWS, rows))
                yield pa.record_batch(self.columns(row, Draws(len(row), first)))

        stored = self._stored(dataset, batches)
        return replace(stored, roles=self.roles, generated=f"{rows:,} generated {self.noun}")

    @abstractmethod
    def columns(self, row: Ints, draws: Draws) -> dict[str, pa.Array]: ...


@dataclass(frozen=True)
class ThreeNames(Generated):
    noun = "names"
    roles: ClassVar = {Role.CATEGORY: "name"}

    def columns(self, row: Ints, draws: Draws) -> dict[str, pa.Array]:
        return {"name": _words(["Maple", "Chestnut", "Oak"], draws)}


@dataclass(frozen=True)
class ClockReadings(Generated):
    """A clock read in a tight loop: it moves on by about a microsecond, and never goes back."""

    noun = "clock readings"

    def columns(self, row: Ints, draws: Draws) -> dict[str, pa.Array]:
        return {"time": pa.array(NEW_YEAR + row + draws.below(2), pa.timestamp("us"))}


@dataclass(frozen=True)
class Constant(Generated):
    noun = "equal values"
    rows = 20_000

    def columns(self, row: Ints, draws: Draws) -> dict[str, pa.Array]:
        return {"value": pa.array(np.ones(len(row)))}


@dataclass(frozen=True)
class Notes(Generated):
    """Free text beside a number, for taxi trips have no text to speak of."""

    noun = "notes"
    roles: ClassVar = {Role.MEASURE: "amount", Role.KEY: "note"}
    rows = 262_144

    def columns(self, row: Ints, draws: Draws) -> dict[str, pa.Array]:
        syllables = [consonant + vowel for consonant in "bdgklmnprst" for vowel in "aeiou"]
        words = [first + second for first in syllables for second in syllables]
        note = pc.binary_join_element_wise(*(_words(words, draws) for _ in range(6)), " ")
        return {"amount": pa.array(draws.below(10_000) / 100), "note": note}


@dataclass(frozen=True)
class Trap(Generated):
    """A column whose type is easy to guess wrongly from a CSV file."""

    kind: Literal["late decimal", "leading zeros", "long ids"]

    noun = "rows"
    rows = 100_000

    def columns(self, row: Ints, draws: Draws) -> dict[str, pa.Array]:
        digits = pa.array(row).cast(pa.string())
        match self.kind:
            case "late decimal":
                value = pa.array(np.where(row == 80_000, 0.3, 1.0))
            case "leading zeros":
                value = pc.utf8_lpad(digits, 6, "0")
            case "long ids":
                value = pc.utf8_lpad(digits, 22, "7")
        return {"row": pa.array(row), "value": value}


@dataclass(frozen=True)
class Orders(Generated):
    """Ten fields, of which one is a list of items. Money is exact."""

    noun = "orders"
    roles: ClassVar = {Role.TIME: "placed", Role.MEASURE: "total", Role.KEY: "customer"}
    rows = 100_000

    def columns(self, row: Ints, draws: Draws) -> dict[str, pa.Array]:
        offsets = np.concatenate([[0], np.cumsum(1 + draws.below(4))])
        item_draws = Draws(offsets[-1], int(row[0]), 1)
        product, quantity = item_draws.below(500), 1 + item_draws.below(3)
        price = 199 + product * 7919 % 200 * 50
        items = pa.StructArray.from_arrays(
            [pa.array(product), pa.array(quantity), _money(price)], ["product", "quantity", "price"]
        )
        shipping = draws.choice({0: 5, 495: 4, 1290: 1})
        return {
            "order": pa.array(row),
            "customer": pa.array(draws.below(20_000)),
            "placed": pa.array(NEW_YEAR + (row * 60 + draws.below(60)) * 10**6, pa.timestamp("us")),
            "status": _words(["paid", "shipped", "delivered", "returned"], draws),
            "country": _words(["US", "DE", "FR", "GB", "JP", "BR"], draws),
            "channel": _words(["web", "app", "shop"], draws),
            "gift": pa.array(draws.chance(0.05)),
            "shipping": _money(shipping),
            "total": _money(np.add.reduceat(quantity * price, offsets[:-1]) + shipping),
            "items": pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), items),
        }


def _words(words: list[str], draws: Draws) -> pa.Array:
    return pa.array(words).take(draws.below(len(words)))


def _money(cents: Ints) -> pa.Array:
    return pa.array(cents).cast(pa.decimal128(19, 0)).view(pa.decimal128(12, 2))
