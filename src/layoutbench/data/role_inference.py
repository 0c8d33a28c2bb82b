"""Choosing the columns that play the roles."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import UserError
from .dataset import Dataset
from .kinds import by_lower_name, is_number, is_text, is_time, value_type
from .roles import Role

SAMPLE_ROWS = 32_768
MAX_CATEGORIES = 100
# The numbers of distinct values that suit the experiments best.
BEST_KEYS, BEST_CATEGORIES = 500, 6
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
            listed = ", ".join(schema.names[:40])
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
    usable = [f.name for f in dataset.schema if _can_play(Role.KEY, value_type(f.type))]
    sample = dataset.sample(SAMPLE_ROWS, usable) if usable and dataset.rows else pa.table({})
    columns = []
    for name in sample.schema.names:
        kind = value_type(sample[name].type)
        values = sample[name].cast(pa.large_string() if is_text(kind) else kind).drop_null()
        if distinct := len(values.unique()):
            full = 2 * len(values) > len(sample)
            columns.append(_Column(name, kind, values.combine_chunks(), distinct, full))
    roles = dict(dataset.roles)

    def cast(role: Role, ranks: Mapping[str, tuple[float, ...]]) -> None:
        """To the free column of the lowest rank, and of equals the first."""
        if role not in roles and (free := [n for n in ranks if n not in roles.values()]):
            roles[role] = min(free, key=ranks.__getitem__)

    varied = [c for c in columns if c.distinct > 1]
    labels = [c for c in varied if not (pa.types.is_floating(c.type) or is_time(c.type))]
    cast(
        Role.TIME,
        {c.name: (not c.full, pa.types.is_date(c.type)) for c in varied if is_time(c.type)},
    )
    cast(
        Role.MEASURE,
        {
            c.name: (
                c.is_id,
                not c.full,
                c.distinct == 1,
                not AMOUNTS.search(c.name),
                c.type != pa.float64(),
                c.distinct < 20,
            )
            for c in columns
            if is_number(c.type)
        },
    )
    cast(
        Role.CATEGORY,
        {
            c.name: (not c.full, c.distance(BEST_CATEGORIES))
            for c in labels
            if c.distinct <= MAX_CATEGORIES
        },
    )
    ordered = {c.name: (not c.full, -c.sortedness, -c.distinct) for c in varied if c.distinct > 10}
    cast(Role.TIME, {name: rank for name, rank in ordered.items() if rank[1] <= -0.9})
    cast(
        Role.KEY,
        {
            c.name: (not c.full, c.distinct <= 20, not c.is_id, c.distance(BEST_KEYS))
            for c in labels
        },
    )
    cast(Role.TIME, ordered)
    return {role: roles[role] for role in Role if role in roles}


def _can_play(role: Role, kind: pa.DataType) -> bool:
    if role == Role.MEASURE:
        return is_number(kind)
    comparable = is_time(kind) or is_number(kind) or is_text(kind)
    return comparable or (role != Role.TIME and pa.types.is_boolean(kind))
