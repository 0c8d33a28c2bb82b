"""Which row groups a filter's statistics rule out. In any doubt, a group is kept."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import UserError
from ..naming import COLUMNS_SHOWN
from .predicates import AnyOf, Clause, Predicate
from .scales import Literal, Scale, scales

# Whether ranges may hold a match for a value that lies between `low` and `high`.
ALLOWS: dict[str, Callable[[Any, Any, Any, Any], Any]] = {
    "=": lambda least, greatest, low, high: (least <= high) & (low <= greatest),
    "!=": lambda least, greatest, low, high: (least != high) | (greatest != low) | (low != high),
    "<": lambda least, greatest, low, high: least < high,
    "<=": lambda least, greatest, low, high: least <= high,
    ">": lambda least, greatest, low, high: greatest > low,
    ">=": lambda least, greatest, low, high: greatest >= low,
    "in": lambda least, greatest, values, _: (
        np.searchsorted(values, least) < np.searchsorted(values, greatest, "right")
    ),
}
# Statistics leave NaN out, and DuckDB and Polars take it as greater than every number.
TRUE_OF_NAN = ("!=", ">", ">=")
MAX_FLOAT_COLUMNS = 8


@dataclass(frozen=True)
class Ranges:
    """One column's statistics. Each array has an entry for each row group."""

    least: np.ndarray
    greatest: np.ndarray
    known: np.ndarray  # whether those two are
    may_hold_nulls: np.ndarray
    may_hold_values: np.ndarray
    scale: Scale | None = None  # without one, a predicate's value compares with these as it is

    @classmethod
    def of_nulls(cls, groups: int) -> Ranges:
        unknown, never, always = (
            np.full(groups, None),
            np.zeros(groups, bool),
            np.ones(groups, bool),
        )
        return cls(unknown, unknown, known=never, may_hold_nulls=always, may_hold_values=never)

    def of_group(self, place: int, times: int) -> Ranges:
        """One group's entries, repeated."""
        arrays = self.least, self.greatest, self.known, self.may_hold_nulls, self.may_hold_values
        least, greatest, known, nulls, values = (array[[place] * times] for array in arrays)
        return Ranges(least, greatest, known, nulls, values, self.scale)

    def allows(self, predicate: Predicate, *, if_nan: bool) -> np.ndarray:
        _, operator, value = predicate
        if operator == "is null":
            return self.may_hold_nulls if value else self.may_hold_values
        bounds = self.scale.bounds(Literal.of(value)) if self.scale else (value, value)
        allowed = self.may_hold_values.copy()
        if bounds and if_nan:
            allowed &= operator in TRUE_OF_NAN
        elif bounds and self.known.any():
            ends = (np.array(end, self.least.dtype) for end in bounds)
            allowed[self.known] &= ALLOWS[operator](
                self.least[self.known], self.greatest[self.known], *ends
            )
        return allowed


def may_match(where: Clause, columns: Mapping[str, Ranges]) -> np.ndarray:
    floats = [
        name for name, found in columns.items() if found.scale and found.scale.kind == "float"
    ]
    if len(floats) > MAX_FLOAT_COLUMNS:
        raise UserError(f"A filter may use at most {MAX_FLOAT_COLUMNS} floating-point columns.")

    def allows(clause: Clause, nans: tuple[str, ...]) -> np.ndarray:
        if isinstance(clause, Predicate):
            return columns[clause.column].allows(clause, if_nan=clause.column in nans)
        if isinstance(clause, AnyOf):
            return np.any([allows(part, nans) for part in clause.clauses], axis=0)
        return np.all([allows(part, nans) for part in clause], axis=0)

    subsets = (itertools.combinations(floats, count) for count in range(len(floats) + 1))
    return np.any([allows(where, nans) for nans in itertools.chain(*subsets)], axis=0)


def groups_left(where: Clause, file: pq.ParquetFile) -> list[int]:
    return np.flatnonzero(may_match(where, read_ranges(where, file))).tolist()


def rows_left(where: Clause, file: pq.ParquetFile) -> int:
    return sum(file.metadata.row_group(number).num_rows for number in groups_left(where, file))


def groups_left_by(
    where: Clause, footers: Sequence[pq.FileMetaData], partitions: pa.Table
) -> list[list[int]]:
    """For each file of a folder. `partitions` has a row for each, with what its folders' names say."""
    names = list(dict.fromkeys(_columns(where)))
    keys = [name for name in names if name.lower() in map(str.lower, partitions.schema.names)]
    stored = [name for name in names if name not in keys]
    leaf_paths = [{leaf.path.lower() for leaf in footer.schema} for footer in footers]
    for name in stored:
        if footers and not any(name.lower() in own for own in leaf_paths):
            raise _no_such_column("No column is", name, scales(footers[-1]))
    # With a row group for each file, the folders' values have statistics like any column's.
    pq.write_table(partitions, sink := pa.BufferOutputStream(), row_group_size=1)
    constant = _ranges(keys, pq.read_metadata(pa.BufferReader(sink.getvalue())))
    left = []
    for place, (footer, own) in enumerate(zip(footers, leaf_paths, strict=True)):
        groups = footer.num_row_groups
        ranges = dict.fromkeys(stored, Ranges.of_nulls(groups))  # where a file lacks the column
        ranges |= _ranges([name for name in stored if name.lower() in own], footer)
        ranges |= {name: found.of_group(place, groups) for name, found in constant.items()}
        left.append(np.flatnonzero(may_match(where, ranges)).tolist())
    return left


def read_ranges(where: Clause, file: pq.ParquetFile) -> dict[str, Ranges]:
    """For the filter's columns, under the names that it gives them."""
    return _ranges(dict.fromkeys(_columns(where)), file.metadata)


def _ranges(names: Iterable[str], footer: pq.FileMetaData) -> dict[str, Ranges]:
    leaves, found = scales(footer), {}
    groups = list(map(footer.row_group, range(footer.num_row_groups)))
    rows = np.array([group.num_rows for group in groups], int)
    for name in names:
        scale = _find(name, leaves)
        statistics = [group.column(scale.position).statistics for group in groups]
        ends = np.array([scale.range(s) or (None, None) for s in statistics], object).reshape(-1, 2)
        nulls = np.array([s.null_count if s and s.has_null_count else -1 for s in statistics], int)
        known = np.array([end is not None for end in ends[:, 0]], bool)
        with_nulls, with_values = (nulls != 0) & (rows > 0), (nulls != rows) & (rows > 0)
        found[name] = Ranges(ends[:, 0], ends[:, 1], known, with_nulls, with_values, scale)
    return found


def _columns(clause: Clause) -> Iterator[str]:
    if isinstance(clause, Predicate):
        yield clause.column
    else:
        for part in clause.clauses if isinstance(clause, AnyOf) else clause:
            yield from _columns(part)


def _find(name: str, leaves: list[Scale]) -> Scale:
    found = [scale for scale in leaves if scale.leaf.path == name]
    found = found or [scale for scale in leaves if scale.leaf.path.lower() == name.lower()]
    if len(found) != 1:
        raise _no_such_column("More than one column is" if found else "No column is", name, leaves)
    if found[0].leaf.max_repetition_level:
        raise UserError(f"{name} is inside a list, where no reader uses statistics. Leave it out.")
    return found[0]


def _no_such_column(cause: str, name: str, leaves: list[Scale]) -> UserError:
    listed = ", ".join(scale.leaf.path for scale in leaves[:COLUMNS_SHOWN])
    return UserError(f"{cause} called {name}. The file has: {listed}.")
