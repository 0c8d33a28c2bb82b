"""Choosing the columns that play the roles."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import UserError
from ..naming import COLUMNS_SHOWN
from .dataset import Dataset
from .kinds import by_lower_name, is_number, is_text, is_time, value_type
from .roles import Role

SAMPLE_ROWS = 32_768
MAX_CATEGORIES = 100
# The numbers of distinct values that suit the experiments best.
BEST_KEYS, BEST_CATEGORIES = 500, 6
FEW_VALUES = 20  # for a measure or a key
FEW_FOR_RANGES = 10
NEARLY_SORTED = 0.9
IDS = re.compile(
    r"(?i:(^|[\W_])(id|key|code|zip|no|number|index))_*$|[a-z](Id|ID|key)$|^column\d+$"
)
AMOUNTS = re.compile("(?i)amount|amt|fare|price|total|cost|revenue|sales|value")
NEEDS = {
    Role.TIME: "times, dates, numbers or text",
    Role.MEASURE: "numbers",
    Role.KEY: "times, dates, numbers, text or booleans",
    Role.CATEGORY: "times, dates, numbers, text or booleans",
}
Rank = tuple[float, ...]  # what counts against a column, the worst first


@dataclass(frozen=True)
class _Column:
    name: str
    type: pa.DataType
    values: pa.Array  # in a sample, without nulls
    distinct: int
    full: bool  # whether most rows have a value

    @property
    def is_id(self) -> bool:
        return bool(IDS.search(self.name))

    @property
    def sortedness(self) -> float:
        return round(float(np.mean(pc.less_equal(self.values[:-1], self.values[1:]))), 1)

    def distance(self, distinct: int) -> float:
        return abs(math.log(self.distinct / distinct))


def named_roles(schema: pa.Schema, named: Mapping[str, str]) -> dict[Role, str]:
    """The user's choices, checked, and spelled as the table spells them."""
    fields = by_lower_name(schema)
    roles: dict[Role, str] = {}
    for role, name in ((Role(role), name) for role, name in named.items()):
        if not (field := fields.get(name.lower())):
            listed = ", ".join(schema.names[:COLUMNS_SHOWN])
            raise UserError(f"--{role} names {name!r}, which is no column. Choose from {listed}.")
        if not _can_play(role, value_type(field.type)):
            raise UserError(
                f"--{role} needs {NEEDS[role]}, and {field.name} holds {field.type}. Name another column."
            )
        if field.name in roles.values():
            raise UserError(
                f"{field.name} is named for two roles. Name a different column for each."
            )
        roles[role] = field.name
    return roles


def choose_roles(dataset: Dataset) -> dict[Role, str]:
    """The dataset's roles, and a column for each other role that one suits."""
    roles = dict(dataset.roles)

    def assign(role: Role, columns: Iterable[_Column], rank: Callable[[_Column], Rank]) -> None:
        """To the free column of the lowest rank, and of equals the first."""
        if role not in roles and (free := [c for c in columns if c.name not in roles.values()]):
            roles[role] = min(free, key=rank).name

    columns = _sampled_columns(dataset)
    numbers = [c for c in columns if is_number(c.type)]
    varied = [c for c in columns if c.distinct > 1]
    times = [c for c in varied if is_time(c.type)]
    labels = [c for c in varied if not (pa.types.is_floating(c.type) or is_time(c.type))]
    with_ranges = [c for c in varied if c.distinct > FEW_FOR_RANGES]

    assign(Role.TIME, times, _as_time)
    assign(Role.MEASURE, numbers, _as_measure)
    assign(Role.CATEGORY, (c for c in labels if c.distinct <= MAX_CATEGORIES), _as_category)
    # Without times, a column in order stands in for them. Any other leaves the key first choice.
    assign(Role.TIME, (c for c in with_ranges if c.sortedness >= NEARLY_SORTED), _as_order)
    assign(Role.KEY, labels, _as_key)
    assign(Role.TIME, with_ranges, _as_order)
    return {role: roles[role] for role in Role if role in roles}


def _sampled_columns(dataset: Dataset) -> list[_Column]:
    """Those that could play a role, and hold a value."""
    usable = [f.name for f in dataset.schema if _can_play(Role.KEY, value_type(f.type))]
    if not (usable and dataset.rows):
        return []
    sample, columns = dataset.sample(SAMPLE_ROWS, usable), []
    for name in sample.schema.names:
        kind = value_type(sample[name].type)
        values = sample[name].cast(pa.large_string() if is_text(kind) else kind).drop_null()
        if distinct := len(values.unique()):
            full = 2 * len(values) > len(sample)
            columns.append(_Column(name, kind, values.combine_chunks(), distinct, full))
    return columns


def _as_time(column: _Column) -> Rank:
    return not column.full, pa.types.is_date(column.type)


def _as_order(column: _Column) -> Rank:
    return not column.full, -column.sortedness, -column.distinct


def _as_measure(column: _Column) -> Rank:
    return (
        column.is_id,
        not column.full,
        column.distinct == 1,
        not AMOUNTS.search(column.name),
        column.type != pa.float64(),
        column.distinct < FEW_VALUES,
    )


def _as_category(column: _Column) -> Rank:
    return not column.full, column.distance(BEST_CATEGORIES)


def _as_key(column: _Column) -> Rank:
    few = column.distinct <= FEW_VALUES
    return not column.full, few, not column.is_id, column.distance(BEST_KEYS)


def _can_play(role: Role, kind: pa.DataType) -> bool:
    if role == Role.MEASURE:
        return is_number(kind)
    comparable = is_time(kind) or is_number(kind) or is_text(kind)
    return comparable or (role != Role.TIME and pa.types.is_boolean(kind))
