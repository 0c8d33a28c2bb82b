"""What a query reads of the table, and which of its filters let an engine skip row groups."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.merge_subqueries import merge_subqueries
from sqlglot.optimizer.pushdown_predicates import pushdown_predicates
from sqlglot.optimizer.pushdown_projections import pushdown_projections
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope

from .. import sql
from ..data.kinds import by_lower_name, flat_fields, is_inside, is_time

COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.In, exp.Is)
# Of a time, these keep its order, and DuckDB works out the range that they stand for.
ROUNDINGS = (exp.Cast, exp.Date, exp.DateTrunc, exp.TimestampTrunc, exp.Year)

# Hints on the filters that no layout helps.
TWO_COLUMNS = (
    "No statistics can answer a test of {}. Store its outcome as a column, and filter on that."
)
ROUNDED_TIME = (
    "Not every engine skips rows by a function of {0}. Write a range: {0} >= ? AND {0} < ?."
)
PATTERN = "A pattern for {} skips nothing unless it is a prefix, as in LIKE 'abc%'."
FUNCTION = "A function of {} hides it from statistics. Compare the column itself, or store the function's value as a column."
LOWER_BOUND = (
    "{} may hold NaN, which is above any lower bound, so that skips nothing. Add an upper bound."
)


@dataclass(frozen=True)
class Condition:
    """On one column, or one field of a struct."""

    column: str
    sql: str
    direct: bool = True  # if not, only some engines make a range of it
    lookup: bool = False  # whether it names values, which a Bloom filter can rule out


Alternatives = tuple[tuple[Condition, ...], ...]  # all the conditions of one of them must hold


@dataclass(frozen=True)
class TableScan:
    """One reading of `t`."""

    columns: tuple[str, ...]
    filters: tuple[Alternatives, ...] = ()  # all must hold
    hints: tuple[str, ...] = ()  # on the filters that no layout helps. They hold no value

    @property
    def conditions(self) -> list[Condition]:
        return [condition for found in self.filters for each in found for condition in each]


def scans_of(tree: Any, tables: Mapping[str, pa.Schema]) -> list[TableScan]:
    fields = by_lower_name(flat_fields(tables["t"]))
    types: Any = {
        name: {exp.to_identifier(c).sql("duckdb"): "UNKNOWN" for c in schema.names}
        for name, schema in tables.items()
    }
    try:
        plain = qualify(tree.copy(), dialect="duckdb", schema=types, validate_qualify_columns=False)
        if plain.find(exp.Subquery, exp.CTE):
            plain = merge_subqueries(pushdown_predicates(pushdown_projections(plain), "duckdb"))
            _push_below_groups(plain)
        return [
            _Source(scope, alias, fields).scan()
            for scope in traverse_scope(plain)
            for alias, (_, source) in scope.selected_sources.items()
            if isinstance(source, exp.Table) and source.name == "t"
        ]
    except SqlglotError, RecursionError:  # the engines may still run it
        return [TableScan(tuple(field.name for field in fields.values()))]


def filtered_columns(scans: Iterable[TableScan]) -> list[str]:
    """Each once, in the order in which they are met."""
    return list(dict.fromkeys(condition.column for scan in scans for condition in scan.conditions))


def is_constant(node: Any) -> bool:
    varying = exp.Column, exp.Query, exp.Star, exp.AggFunc, exp.Window, exp.Rand, exp.Lambda
    return not node.find(*varying)


def is_field(node: Any) -> bool:
    return isinstance(node, exp.Column) or (
        isinstance(node, exp.Dot)
        and isinstance(node.expression, exp.Identifier)
        and is_field(node.this)
    )


def _push_below_groups(tree: Any) -> None:
    """Engines apply a filter on a GROUP BY's keys before they group. sqlglot leaves it above."""
    for scope in reversed(traverse_scope(tree)):
        where = scope.expression.args.get("where")
        for part in _parts(where.this) if where else ():
            columns = list(part.find_all(exp.Column))
            if len({column.table for column in columns}) != 1:
                continue
            source: Any = scope.sources.get(columns[0].table)
            keys = _group_keys(source.expression) if isinstance(source, Scope) else {}
            if all(column.name in keys for column in columns):
                on_keys = exp.replace_placeholders(part.transform(_as_placeholder), **keys)
                source.expression.where(on_keys, copy=False)


def _group_keys(select: Any) -> dict[str, Any]:
    """By their aliases. None under a LIMIT, which an earlier filter would fill with other rows."""
    group = select.args.get("group")
    if not isinstance(select, exp.Select) or not group or select.args.get("limit"):
        return {}
    return {s.alias: s.unalias() for s in select.selects if s.unalias() in group.expressions}


def _as_placeholder(node: Any) -> Any:
    return exp.Placeholder(this=node.name) if isinstance(node, exp.Column) else node


def _parts(node: Any, joint: type = exp.And) -> list[Any]:
    if isinstance(node := node.unnest(), joint):
        return [part for side in node.flatten() for part in _parts(side, joint)]  # type: ignore[attr-defined]
    return [node]


def _operands(comparison: Any) -> list[Any]:
    """Those that vary from row to row."""
    return [side.unnest() for side in comparison.iter_expressions() if not is_constant(side)]


@dataclass(frozen=True)
class _Source:
    """`t` under one alias, in one SELECT."""

    scope: Any
    alias: str
    fields: dict[str, pa.Field]  # by their paths in lower case

    def scan(self) -> TableScan:
        paths = {self._path(c) for c in self.scope.columns if c.table == self.alias}
        every = self.scope.expression.is_star
        columns = [
            field.name
            for name, field in self.fields.items()
            if every or any(is_inside(name, path) or is_inside(path, name) for path in paths)
        ]
        hints: list[str] = []
        own = [part for part in self._where(self.alias) if self._reads_only(part, self.alias)]
        filters: list[Alternatives] = [((found,),) for found in self._conditions(own, hints)]
        for part in own:
            if isinstance(part, exp.Or) and len(self._fields_in(part)) > 1:
                sides = tuple(self._conditions(_parts(s), hints) for s in _parts(part, exp.Or))
                if all(sides):
                    filters.append(sides)
        filters += [((found,),) for found in (*self._join_keys(), *self._first_in_order())]
        return TableScan(tuple(columns), tuple(filters), tuple(dict.fromkeys(hints)))

    def _where(self, alias: str) -> list[Any]:
        """What every row of that source must satisfy."""
        select = self.scope.expression
        clauses = [select.args["where"].this] if select.args.get("where") else []
        for join in select.args.get("joins") or ():
            drops_rows = not join.side or (join.side == "LEFT" and join.alias_or_name == alias)
            if drops_rows and join.kind != "ANTI" and join.args.get("on"):
                clauses.append(join.args["on"])
        return [part for clause in clauses for part in _parts(clause)]

    def _conditions(self, parts: list[Any], hints: list[str]) -> tuple[Condition, ...]:
        """One for each column, so that the two ends of a range are judged together."""
        usable: dict[tuple[str, bool], list[Any]] = {}  # by column, and whether they are direct
        for part in parts:
            names = self._fields_in(part)
            if len(names) > 1 and not isinstance(part, exp.Or):
                hints.append(TWO_COLUMNS.format(" against ".join(names)))
            if len(names) != 1:
                continue
            (name,) = names
            if self._compares(part, rounded=False):
                usable.setdefault((name, True), []).append(part)
            elif is_time(self._type(name)) and self._compares(part, rounded=True):
                usable.setdefault((name, False), []).append(part)
                hints.append(ROUNDED_TIME.format(name))
            else:
                hints.append((PATTERN if part.find(exp.Like) else FUNCTION).format(name))
        found = []
        for (name, direct), tests in usable.items():
            if pa.types.is_floating(self._type(name)) and all(map(_is_lower_bound, tests)):
                hints.append(LOWER_BOUND.format(name))
                continue
            text = " AND ".join(f"({self._bare(test)})" for test in tests)
            lookup = direct and any(isinstance(test, exp.EQ | exp.In) for test in tests)
            found.append(Condition(name, text, direct, lookup))
        return tuple(found)

    def _compares(self, node: Any, *, rounded: bool) -> bool:
        """Whether it only compares the column with values."""
        if isinstance(node := node.unnest(), exp.Connector | exp.Not):
            return all(self._compares(side, rounded=rounded) for side in node.iter_expressions())
        if isinstance(node, exp.Like) and node.expression.is_string:
            return is_field(node.this) and node.expression.name[:1] not in "%_"
        if not isinstance(node, COMPARISONS):
            return is_field(node)  # of Booleans
        operand, *others = _operands(node)
        if rounded and isinstance(operand, ROUNDINGS):
            operand = operand.this
        elif rounded and isinstance(operand, exp.Extract) and operand.name.lower() == "year":
            operand = operand.expression
        return is_field(operand) and not others

    def _join_keys(self) -> Iterator[Condition]:
        """An engine can skip by the least and the greatest key of the other table's chosen rows."""
        equalities = [part for part in self._where(self.alias) if isinstance(part, exp.EQ)]
        others = [
            (alias, table)
            for alias, (_, table) in self.scope.selected_sources.items()
            if isinstance(table, exp.Table) and table.name != "t"
        ]
        for part, (alias, table) in itertools.product(equalities, others):
            sides = {s.table: s for s in part.iter_expressions() if isinstance(s, exp.Column)}
            tests = [test for test in self._where(alias) if self._reads_only(test, alias)]
            if tests and sides.keys() == {alias, self.alias}:
                where = " AND ".join(f"({test.sql('duckdb')})" for test in tests)
                key = sides[alias].sql("duckdb")
                rows = f"{sql.name(table.name)} AS {sql.name(alias)} WHERE {where}"
                ends = (f"(SELECT {end}({key}) FROM {rows})" for end in ("min", "max"))
                for name in self._fields_in(sides[self.alias]):
                    text = f"{sql.name(name)} BETWEEN {' AND '.join(ends)}"
                    yield Condition(name, text, direct=False)

    def _first_in_order(self) -> Iterator[Condition]:
        """For ORDER BY with LIMIT, an engine can skip the groups that lie beyond the last row so far."""
        select = self.scope.expression
        given = {name for name, value in select.args.items() if value}
        if {"order", "limit"} <= given and not {"where", "group", "joins"} & given:
            first = select.args["order"].expressions[0]
            named = {column.alias: column.unalias() for column in select.selects}
            key = first.this
            key = named.get(key.name, key) if isinstance(key, exp.Column) and not key.table else key
            for name in self._fields_in(key) if is_field(key) else ():
                end, column = "max" if first.args.get("desc") else "min", sql.name(name)
                yield Condition(name, f"{column} = (SELECT {end}({column}) FROM t)", direct=False)

    @staticmethod
    def _reads_only(node: Any, alias: str) -> bool:
        return {c.table for c in node.find_all(exp.Column)} == {alias} and not node.find(exp.Query)

    def _fields_in(self, node: Any) -> list[str]:
        paths = dict.fromkeys(map(self._path, node.find_all(exp.Column, bfs=False)))
        return [self.fields[p].name for p in paths] if paths.keys() <= self.fields.keys() else []

    def _type(self, name: str) -> pa.DataType:
        return self.fields[name.lower()].type

    @staticmethod
    def _path(column: Any) -> str:
        names = [column.name]
        while is_field(column.parent) and (column := column.parent):
            names.append(column.name)
        return ".".join(names).lower()

    def _bare(self, test: Any) -> str:
        """With the field named as a column of the flattened table."""
        (name,) = self._fields_in(test)
        named = test.transform(lambda n: exp.column(name, quoted=True) if is_field(n) else n)
        return named.sql("duckdb")


def _is_lower_bound(test: Any) -> bool:
    kinds = (exp.GT, exp.GTE) if is_field(test.this) else (exp.LT, exp.LTE)
    return isinstance(test, kinds)
