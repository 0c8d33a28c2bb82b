"""A workload as kinds of query, each with a weight, and what of it can't be used."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.dataset
from sqlglot import Dialect

from .. import sql
from ..data.dataset import Dataset
from ..data.filters import bind_filter, one_day, one_value
from ..data.roles import Role
from ..errors import Unsupported, UserError
from .logs import Log, by_shape
from .statement import Statement, shortened
from .translation import (
    UnreadableSql,
    as_sql,
    is_called,
    parse,
    short_name,
    stored_tables,
    translated,
)

MAX_KINDS = 100
MAX_SHAPES = 2_000  # that are parsed
MAX_EXAMPLES, ALL_EXAMPLES = 24, 400  # of one kind, and of all together
LEAST_EXAMPLES = 8
GUESSED_DIALECTS = ("duckdb", "spark")
LISTED_TABLES, LISTED_COLUMNS = 8, 40  # in a message
TRIED_QUERIES = 8  # of each table, to tell whether it is ours
RARE = f"Only the {MAX_KINDS} most frequent kinds are timed"


@dataclass(frozen=True)
class Kind:
    """Queries that differ only in their values."""

    examples: list[Statement]
    runs: int  # 0 if it isn't in the workload
    unseen: list[Statement] = field(default_factory=list)  # kept from the search, for the proof


@dataclass(frozen=True)
class Unusable:
    sql: str  # one of them
    runs: int
    reason: str  # in our own words, so that it can be published
    detail: str | None = None


@dataclass(frozen=True)
class Workload:
    kinds: list[Kind]
    unusable: list[Unusable] = field(default_factory=list)
    dialect: str = "duckdb"
    table: str = "t"


def require_dialect(dialect: str | None) -> None:
    if dialect and dialect not in (known := sorted(filter(None, Dialect.classes))):
        raise UserError(f"--dialect can't be {dialect!r}. Choose from {', '.join(known)}.")


def require_names(others: Mapping[str, object]) -> None:
    for name, path in others.items():
        if not path or short_name(name) in ("", "t"):
            raise UserError(
                f"--with takes NAME=PATH, with a name other than t, and got {name}={path}."
            )


def read_kinds(
    log: Log, schema: pa.Schema, others: Mapping[str, Path], table: str | None, dialect: str | None
) -> Workload:
    """Without a dialect, Spark's is tried too if DuckDB's leaves queries unread."""
    readers: list[_Reader] = []
    for name in [dialect] if dialect else GUESSED_DIALECTS:
        if not readers or readers[0].unread:
            readers.append(_Reader(by_shape(log, name), name, schema, others, table))
    reader = max(readers, key=lambda reader: sum(shape.total() for shape in reader.usable))
    if len(reader.candidates) > 1:
        raise UserError(
            f"The queries could mean any of these tables: {', '.join(reader.candidates[:LISTED_TABLES])}. "
            "Name yours with --table, and give those that it joins with --with NAME=PATH."
        )
    workload = Workload(reader.kinds(), reader.unusable, reader.dialect, reader.table)
    if not workload.kinds:
        raise nothing_usable(workload.unusable)
    return workload


def nothing_usable(unusable: list[Unusable]) -> UserError:
    return UserError("\n".join(["No query can be used.", *described(unusable)]))


def described(unusable: list[Unusable]) -> Iterator[str]:
    """For the terminal: each cause once, with its most frequent query."""
    causes: dict[tuple[str, str | None], list[Unusable]] = {}
    for found in unusable:
        causes.setdefault((found.reason, found.detail), []).append(found)
    for (reason, detail), (first, *others) in causes.items():
        more = sum(found.runs for found in (first, *others)) - 1
        like = f" and {more:,} more" if more else ""
        yield f"`{shortened(first.sql, 100)}`{like}: {reason}{f' ({detail})' if detail else ''}."


def default_workload(dataset: Dataset) -> Workload:
    """The mean of the measure for one day, for one key, and by category, as far as there are roles."""
    value, texts = usual_value(dataset), []
    for conditions in (one_day(Role.TIME), one_value(Role.KEY)):
        with suppress(Unsupported):
            tests = " AND ".join(predicate.sql for predicate in bind_filter(conditions, dataset))
            texts.append(as_sql(parse(f"SELECT {value} FROM t WHERE {tests}", "duckdb")))
    if category := dataset.roles.get(Role.CATEGORY):
        texts.append(f"SELECT {sql.name(category)}, {value} AS value FROM t GROUP BY 1")
    return Workload([Kind([Statement(text)], 1) for text in texts or ["SELECT * FROM t"]])


def usual_value(dataset: Dataset) -> str:
    measure = dataset.roles.get(Role.MEASURE)
    return f"avg({sql.name(measure)})" if measure else "count(*)"


@contextmanager
def with_tables(t: pa.Table, others: Mapping[str, str]) -> Iterator[duckdb.DuckDBPyConnection]:
    with sql.sealed().cursor() as connection:
        connection.register("t", t)
        for name, path in others.items():
            connection.register(name, pyarrow.dataset.dataset(path))
        yield connection


class _Reader:
    """The workload as one dialect reads it."""

    def __init__(
        self,
        shapes: dict[str, Log],
        dialect: str,
        schema: pa.Schema,
        others: Mapping[str, Path],
        table: str | None,
    ) -> None:
        self.dialect, self._schema, self._joined = dialect, schema, list(others)
        self._others = {short_name(name): str(path) for name, path in others.items()}
        self._shapes = sorted(shapes.values(), key=lambda shape: -shape.total())
        self.usable: list[Log] = []
        self.unusable: list[Unusable] = []
        self.unread = False
        with with_tables(pa.Table.from_batches([], schema), self._others) as self._connection:
            self.candidates = [table] if table else self._candidates()
            self.table = next(iter(self.candidates), "t")
            for place, shape in enumerate(self._shapes):
                text = next(iter(shape))
                try:
                    if len(self.usable) == MAX_KINDS or place >= MAX_SHAPES:
                        raise Unsupported(RARE)
                    self._require_columns(self._statement(text, self.table))
                    self.usable.append(shape)
                except Unsupported as error:
                    self.unread |= isinstance(error, UnreadableSql)
                    self.unusable.append(Unusable(text, shape.total(), str(error), error.detail))

    def kinds(self) -> list[Kind]:
        share = ALL_EXAMPLES // max(len(self.usable), 1)
        count = min(max(share, LEAST_EXAMPLES), MAX_EXAMPLES)
        return [Kind(list(self._examples(shape, count)), shape.total()) for shape in self.usable]

    def _examples(self, shape: Log, count: int) -> Iterator[Statement]:
        """The first, and others drawn by how often each ran."""
        first, *others = shape
        draw = random.Random(1)
        others.sort(key=lambda text: draw.expovariate(shape[text]))
        for text in [first, *others][:count]:
            with suppress(Unsupported):
                yield self._statement(text, self.table)

    def _statement(self, text: str, table: str) -> Statement:
        on_t = translated(text, self.dialect, table, self._joined)
        return Statement(on_t, others=tuple(self._others.items())).spelled_as(self._schema)

    def _require_columns(self, statement: Statement) -> None:
        try:
            self._connection.sql(statement.sql)  # binds it, and runs nothing
        except duckdb.Error as error:
            said = str(error).splitlines()[0].rstrip(".!")
            if "Referenced column" in said:
                said += f". The table has: {', '.join(self._schema.names[:LISTED_COLUMNS])}"
            raise UnreadableSql(
                "It doesn't fit the table, or DuckDB has nothing like it", said
            ) from error

    def _candidates(self) -> list[str]:
        """The tables that the queries read, or those of them whose queries fit our columns."""
        texts = self._texts_by_table()
        if "t" in texts:
            return ["t"]
        if len(texts) < 2:
            return list(texts)
        fitting = [
            table
            for table, found in texts.items()
            if any(self._fits(text, table) for text in found[:TRIED_QUERIES])
        ]
        return fitting or list(texts)

    def _texts_by_table(self) -> dict[str, list[str]]:
        """A query of each shape, under every table that it reads and that wasn't given to join."""
        texts: dict[str, list[str]] = {}
        for shape in self._shapes[:MAX_SHAPES]:
            text = next(iter(shape))
            with suppress(Unsupported):
                for table in stored_tables(parse(text, self.dialect)):
                    can_be_named = is_called(table, table.name)  # unlike a function, or `other.t`
                    if can_be_named and not any(is_called(table, name) for name in self._joined):
                        texts.setdefault(table.name.lower(), []).append(text)
        return texts

    def _fits(self, text: str, table: str) -> bool:
        """A query that names no column would fit any table, and so tells nothing."""
        try:
            statement = self._statement(text, table)
            self._require_columns(statement)
        except Unsupported:
            return False
        return any(scan.columns for scan in statement.scans(self._schema))
