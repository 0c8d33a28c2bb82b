"""Filters. A null satisfies no comparison."""

import operator
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import sql

OPERATORS = {"=": operator.eq, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


class Predicate(NamedTuple):
    """In the shape that pyarrow and pandas take. The pruner also knows != and >, `in` for a
    sorted array, and `is null` with True or False."""

    column: str
    operator: str
    value: Any

    @property
    def sql(self) -> str:
        return f"{sql.name(self.column)} {self.operator} {sql.literal(self.value)}"

    def test(self, column: Any) -> Any:
        """Apply it to an engine's expression or series for the column."""
        return OPERATORS[self.operator](column, self.value)


@dataclass(frozen=True)
class AnyOf:
    clauses: tuple[Clause, ...]


Filter = tuple[Predicate, ...]  # all must hold
Clause = Predicate | AnyOf | tuple["Clause", ...]
