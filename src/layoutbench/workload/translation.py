"""From a query in any dialect, on tables of any name, to DuckDB's SQL on `t`."""

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import duckdb
import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import traverse_scope

from .. import sql
from ..errors import Unsupported
from .scans import is_constant

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # what it can't read, we report ourselves


class UnreadableSql(Unsupported):
    """Another dialect might do better."""


def parse(text: str, dialect: str) -> Any:
    try:
        tree = sqlglot.parse_one(text, dialect=dialect)
    except (SqlglotError, RecursionError) as error:
        raise UnreadableSql(
            f"It can't be read as SQL of the dialect {dialect}. Correct it, or give --dialect"
        ) from error
    if not isinstance(tree, exp.Query) or tree.find(exp.Into, exp.DML, exp.DDL):
        raise Unsupported("It is no SELECT, and a workload may only read tables")
    if tree.find(exp.Placeholder, exp.Parameter):
        raise Unsupported("It has placeholders. Export the log with its values")
    return tree


def stored_tables(tree: Any) -> list[Any]:
    """Those that the query doesn't define itself."""
    defined = set()
    with suppress(SqlglotError):
        for scope in traverse_scope(tree):
            ctes = set(map(str.lower, scope.cte_sources))
            defined |= {id(t) for t in scope.tables if not t.db and t.name.lower() in ctes}
    return [table for table in tree.find_all(exp.Table) if id(table) not in defined]


def is_called(table: Any, name: str) -> bool:
    """`sales.orders` and `orders` are one table. Only `t` is in no database."""
    if not isinstance(table.this, exp.Identifier):
        return False
    written, given = [part.name.lower() for part in table.parts], name.lower().split(".")
    if given == ["t"]:
        return written == given
    shared = min(len(written), len(given))
    return written[-shared:] == given[-shared:]


def translated(text: str, dialect: str, table: str, others: Collection[str]) -> str:
    """A query that needs no change stays as it was written."""
    tree = parse(text, dialect)
    original, stored = tree.copy(), stored_tables(tree)
    if not any(is_called(found, table) for found in stored):
        raise Unsupported(f"It doesn't read the table, and a workload may only read {table}")
    for node in tree.find_all(exp.CTE):
        if node.alias.lower() == "t":
            node.args["alias"].set("this", exp.to_identifier("t_"))
    for found in list(tree.find_all(exp.Table)):
        if not any(found is each for each in stored):
            name = "t_" if found.name.lower() == "t" else found.name
        elif is_called(found, table):
            name = "t"
        elif not (name := next((short_name(o) for o in others if is_called(found, o)), "")):
            raise Unsupported(
                f"It reads another table, and a workload may only read {table} and those given with --with",
                found.sql(dialect),
            )
        _rename(found, name)
    if dialect == "duckdb" and tree == original:
        return text
    qualifiers = {found.alias_or_name.lower() for found in stored}
    for column in tree.find_all(exp.Column):
        if column.table.lower() in qualifiers:
            column.set("db", None)
            column.set("catalog", None)
    return as_sql(tree)


def short_name(table: str) -> str:
    return table.rpartition(".")[2].lower()


def as_sql(tree: Any, zoned: Collection[str] = ()) -> str:
    """With the values of comparisons worked out: not every engine has DuckDB's date arithmetic,
    or skips row groups by a cast. Beside the `zoned` columns, Polars takes a time only as text."""
    with sql.sealed().cursor() as connection:
        for node in list(computed_values(tree)):
            with suppress(duckdb.Error):
                (value,) = connection.sql(f"SELECT {node.sql('duckdb')}").to_arrow_table()[0]
                if text := sql.plain_literal(value):
                    if {c.name.lower() for c in node.parent.find_all(exp.Column)} & set(zoned):
                        text = re.sub("^(TIMESTAMP|DATE) ", "", text)
                    node.replace(exp.var(text))
    return tree.sql("duckdb", comments=False, unsupported_level=sqlglot.ErrorLevel.IGNORE)


def computed_values(tree: Any) -> Iterator[Any]:
    for comparison in tree.find_all(exp.Predicate):
        for node in comparison.iter_expressions():
            if is_constant(node) and not isinstance(node, exp.Literal | exp.Var | exp.Null):
                yield node


def _rename(table: Any, name: str) -> None:
    if not table.alias and table.name.lower() != name.lower():
        table.set("alias", exp.TableAlias(this=table.this.copy()))
    if table.name != name or table.db:
        table.set("this", exp.to_identifier(name))
        table.set("db", None)
        table.set("catalog", None)
