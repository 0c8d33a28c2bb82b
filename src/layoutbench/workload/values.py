"""More queries of a kind, with other values of the table that are like the user's."""

import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from .. import sql
from ..data.kinds import value_type
from .kinds import LEAST_EXAMPLES, Kind
from .scans import is_constant, is_field
from .statement import Statement
from .translation import as_sql

AS_FREQUENT = 2  # a value is like another within this factor of its rows
RARE_COUNT = 3  # in the sample, up to which chance decides a value's count
SLIDE = 0.15  # of a column's values, by which a range may move either way
HABIT_RUNS = 3  # a query that ran so often with the same values will keep them
LOWER, UPPER = (exp.GT, exp.GTE), (exp.LT, exp.LTE)
ATTEMPTS = 2  # for each query that is wanted

Slots = dict[str, list[Any]]  # for each column, the values that a query compares it with
Move = tuple[Any, int]  # a value in a query, and the new one's place among the column's values


class ValueDrawer:
    def __init__(self, sample: pa.Table, schema: pa.Schema) -> None:
        """`sample` is random, and flattened."""
        self._sample, self._schema, self._random = sample, schema, random.Random(1)
        self._counted, self._place = cache(self._count_values), cache(self._find)

    def extended(self, kind: Kind, searched: int, unseen: int) -> Kind:
        """With about so many queries for the search and for the proof. The user's own are
        shared out if they are many, or if no value can be drawn."""
        wanted = unseen + max(searched - len(kind.examples), 0)
        drawn = list(self._others(kind, wanted)) if len(kind.examples) < LEAST_EXAMPLES else []
        if not drawn:
            return replace(kind, examples=kind.examples[::2][:searched], unseen=kind.examples[1::2])
        cut = min(unseen, (len(drawn) + len(kind.examples) + 1) // 2)
        return replace(kind, examples=kind.examples + drawn[cut:], unseen=drawn[:cut])

    def _others(self, kind: Kind, count: int) -> Iterator[Statement]:
        scans = kind.examples[0].scans(self._schema)
        columns = {c.column for scan in scans for c in scan.conditions if c.direct}
        columns &= set(self._sample.schema.names)
        known = [_texts(_slots(example.tree, columns)) for example in kind.examples]
        if kind.examples[1:] or kind.runs >= HABIT_RUNS:  # what never changed, won't
            columns = {name for name in columns if len({str(k.get(name)) for k in known}) > 1}
        seen = {as_sql(example.tree.copy()) for example in kind.examples}
        most = len(seen) + count
        for attempt in range(ATTEMPTS * count if columns else 0):
            example = kind.examples[attempt % len(kind.examples)]
            tree = example.tree.copy()
            for name, values in _slots(tree, columns).items():
                with suppress(duckdb.Error):
                    self._move(name, values)
            if len(seen) < most and (text := as_sql(tree)) not in seen:
                seen.add(text)
                yield replace(example, sql=text)

    def _move(self, column: str, values: list[Any]) -> None:
        """Named values give way to others with about as many rows, and a range slides. A lone
        bound stays, as moving it would change how many rows pass."""
        distinct, _ = self._counted(column)
        if not len(distinct):
            return
        named = [node for node in values if isinstance(node.parent, exp.EQ | exp.In)]
        bounds = [node for node in values if not isinstance(node.parent, exp.EQ | exp.In)]
        moves = [*self._swapped(column, named), *self._slid(column, bounds)]
        texts = [sql.plain_literal(distinct[place]) for _, place in moves]
        if all(texts):
            for (node, _), text in zip(moves, texts, strict=True):
                node.replace(exp.var(text))

    def _swapped(self, column: str, named: list[Any]) -> Iterator[Move]:
        counts = self._counted(column)[1].clip(RARE_COUNT)
        for node in named:
            place, is_there = self._place(column, node.sql("duckdb"))
            own = counts[place] if is_there else RARE_COUNT
            alike = np.flatnonzero((counts <= AS_FREQUENT * own) & (own <= AS_FREQUENT * counts))
            if len(alike):
                yield node, int(self._random.choice(alike))

    def _slid(self, column: str, bounds: list[Any]) -> list[Move]:
        if len(bounds) != 2 or sum(map(_is_lower, bounds)) != 1:
            return []
        lower, upper = sorted(bounds, key=_is_lower, reverse=True)
        low, high = (self._place(column, node.sql("duckdb"))[0] for node in (lower, upper))
        if high == low and _is_exclusive(bounds):  # or no row would pass
            high += 1
        distinct = len(self._counted(column)[0])
        reach = int(SLIDE * distinct) + 1
        least, most = -min(reach, low), min(reach, distinct - 1 - high)
        if not 0 <= high - low < distinct or least > most:
            return []
        shift = self._random.randint(least, most)
        return [(lower, low + shift), (upper, high + shift)]

    def _count_values(self, column: str) -> tuple[pa.Array, np.ndarray]:
        """In order."""
        values = self._sample[column]
        present = values.cast(value_type(values.type)).drop_null()
        counted = pc.value_counts(present).sort(by="values")
        return counted.field("values"), counted.field("counts").to_numpy()

    def _find(self, column: str, value: str) -> tuple[int, bool]:
        """How many of the column's values lie below it, and whether it is one of them."""
        with sql.sealed().cursor() as connection:
            connection.register("known", pa.table({"x": self._counted(column)[0]}))
            query = f"SELECT count_if(x < {value}), count_if(x = {value}) FROM known"
            ((below, equal),) = connection.sql(query).fetchall()
        return below or 0, bool(equal)


def _slots(tree: Any, columns: set[str]) -> Slots:
    slots: Slots = {}
    for test in tree.find_all(exp.EQ, exp.In, exp.Between, *LOWER, *UPPER):
        sides = list(test.iter_expressions())
        varying = [side for side in sides if not is_constant(side)]
        if len(varying) == 1 and is_field(varying[0]) and test.find_ancestor(exp.Where, exp.Join):
            path = ".".join(["", *(part.name for part in varying[0].parts)]).lower()
            # The path may start with a table's name, and a struct's field be named as a column is.
            if names := [name for name in columns if path.endswith(f".{name.lower()}")]:
                slots.setdefault(max(names, key=len), []).extend(filter(is_constant, sides))
    return slots


def _texts(slots: Slots) -> dict[str, list[str]]:
    return {name: [node.sql("duckdb") for node in nodes] for name, nodes in slots.items()}


def _is_lower(bound: Any) -> bool:
    if isinstance(bound.parent, exp.Between):
        return bound.arg_key == "low"
    return isinstance(bound.parent, LOWER if bound.arg_key == "expression" else UPPER)


def _is_exclusive(bounds: list[Any]) -> bool:
    return any(isinstance(bound.parent, exp.GT | exp.LT) for bound in bounds)
