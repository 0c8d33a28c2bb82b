"""Users' queries: SQL that reads the table `t`, and nothing else."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import sqlglot
from sqlglot import exp

from .. import sql
from ..data.dataset import Dataset
from ..data.filters import bind_filter, one_day, one_value
from ..data.kinds import by_lower_name, field_names
from ..data.roles import Role
from ..errors import Unsupported, UserError
from .queries import Query, Sql

MAX_QUERIES = 100
MAX_WORKLOAD_BYTES = 1_000_000
VALUES = (
    exp.Literal,
    exp.RawString,
    exp.ByteString,
    exp.HexString,
    exp.BitString,
    exp.UnicodeString,
    exp.National,
    exp.Heredoc,
)


@dataclass(frozen=True)
class TableScan:
    """One reading of `t`."""

    columns: tuple[str, ...]
    filters: tuple[tuple[str, Any], ...]  # all must hold: a column, and sqlglot's tree on it alone


@dataclass(frozen=True)
class Statement(Query):
    sql: str
    asked: float = field(default_factory=time.time)

    @cached_property
    def tree(self) -> Any:
        return sqlglot.parse_one(self.sql, dialect="duckdb")

    def bind(self, dataset: Dataset) -> Sql:
        spelled = self.spelled_as(dataset.schema)
        filters = (name for scan in spelled.scans(dataset.schema) for name, _ in scan.filters)
        return Sql(
            text=spelled.sql,
            masked=spelled.without_values(dataset.schema),
            around_table=spelled._around_table(),
            settled=spelled._settled(),
            filtered=tuple(dict.fromkeys(filters)),
            asked=self.asked,
        )

    def without_values(self, schema: pa.Schema) -> str:
        """For a page that may be published. A name that neither the table nor the query defines
        is a value too, as in PIVOT."""
        aliases = (node.alias for node in self.tree.find_all(exp.Alias))
        known = {name.lower() for name in (*aliases, *field_names(schema))}

        def is_value(node: Any) -> bool:
            if isinstance(node, exp.Column) and not node.is_star:
                pivoted = node.arg_key == "expressions" and isinstance(node.parent, exp.In)
                return node.name.lower() not in known or bool(
                    pivoted and node.find_ancestor(exp.Pivot)
                )
            return isinstance(node, VALUES) and not _is_count(node)

        hidden = self.tree.transform(lambda node: exp.Placeholder() if is_value(node) else node)
        return hidden.sql("duckdb", comments=False)

    def _settled(self) -> tuple[str, ...] | None:
        if not self.tree.args.get("limit"):
            return None
        keys = [key.this for key in getattr(self.tree.args.get("order"), "expressions", [])]
        selected = [column.unalias() for column in self.tree.selects]
        places = [
            f"#{key.name if key.is_int else selected.index(key) + 1}"
            for key in keys
            if key.is_int or (key in selected and not self.tree.is_star)
        ]
        return *places, *(key.name.lower() for key in keys if isinstance(key, exp.Column))

    def _around_table(self) -> tuple[str, ...]:
        tables = [table for table in self.tree.find_all(exp.Table) if table.name.lower() == "t"]
        pieces, start, alias = [], 0, ""
        for table in sorted(tables, key=lambda table: table.this.meta["start"]):
            pieces.append(alias + self.sql[start : table.this.meta["start"]])
            start, alias = table.this.meta["end"] + 1, "" if table.alias else " AS t"
        return *pieces, alias + self.sql[start:]

    @property
    def returns_every_row(self) -> bool:
        return not self.tree.find(
            exp.Where, exp.Limit, exp.Group, exp.AggFunc, exp.Distinct, exp.Anonymous
        )

    def spelled_as(self, schema: pa.Schema) -> "Statement":
        """DuckDB's SQL takes a column's name in any case, and Polars only in the table's."""
        aliases = {alias.alias.lower() for alias in self.tree.find_all(exp.Alias)}
        names = {name.lower(): name for name in schema.names if name.lower() not in aliases}
        words = [c.this for c in self.tree.find_all(exp.Column) if "start" in c.this.meta]
        text = self.sql
        for word in sorted(words, key=lambda word: -word.meta["start"]):
            if (name := names.get(word.name.lower(), word.name)) != word.name:
                text = text[: word.meta["start"]] + sql.name(name) + text[word.meta["end"] + 1 :]
        return replace(self, sql=text)

    def scans(self, schema: pa.Schema) -> Iterator[TableScan]:
        fields = by_lower_name(schema)

        def columns_in(node: Any) -> tuple[str, ...]:
            names = (column.name.lower() for column in node.find_all(exp.Column))
            return tuple(dict.fromkeys(fields[name].name for name in names if name in fields))

        def unqualified(node: Any) -> Any:
            return exp.column(node.this) if isinstance(node, exp.Column) else node

        for table in self.tree.find_all(exp.Table):
            if table.name.lower() == "t" and (select := table.parent_select):
                parts = _conjuncts(select.args["where"].this) if select.args.get("where") else ()
                filters = tuple(
                    (used[0], part.transform(unqualified))
                    for part in parts
                    if len(used := columns_in(part)) == 1 and not part.find(exp.Select)
                )
                whole = self.tree.is_star and select.is_star
                yield TableScan(tuple(schema.names) if whole else columns_in(self.tree), filters)


def read_workload(queries: Sequence[str], workload: str | Path | None) -> list[Statement]:
    texts = [queries] if isinstance(queries, str) else list(queries)
    if file := Path(workload) if workload else None:
        try:
            if file.stat().st_size > MAX_WORKLOAD_BYTES:
                raise UserError(
                    f"{file} is over {MAX_WORKLOAD_BYTES:,} bytes. Keep the queries that matter most."
                )
            texts.append(file.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise UserError(f"Can't open {file}: {error.strerror}. Check the path.") from error
        except UnicodeError as error:
            raise UserError(f"{file} is not text in UTF-8. Save it in that encoding.") from error
    statements = [_checked(piece) for text in texts for piece in _split(text)]
    if texts and not statements:
        raise UserError("The workload holds no query. Write some, as in SELECT count(*) FROM t.")
    if len(statements) > MAX_QUERIES:
        raise UserError(
            f"The workload has {len(statements):,} queries, and the limit is {MAX_QUERIES}. Keep those that matter most."
        )
    return statements


def default_workload(dataset: Dataset) -> list[Statement]:
    """The mean of the measure for one day, for one key, and by category, as far as there are roles."""
    roles = dataset.roles
    value = f"avg({sql.name(roles[Role.MEASURE])})" if Role.MEASURE in roles else "count(*)"
    texts = []
    for conditions in (one_day(Role.TIME), one_value(Role.KEY)):
        with suppress(Unsupported):
            tests = " AND ".join(predicate.sql for predicate in bind_filter(conditions, dataset))
            texts.append(f"SELECT {value} FROM t WHERE {tests}")
    if category := roles.get(Role.CATEGORY):
        texts.append(f"SELECT {sql.name(category)}, {value} AS value FROM t GROUP BY 1")
    return list(map(_checked, texts or ["SELECT * FROM t"]))


def _split(text: str) -> Iterator[str]:
    """At semicolons, so that each query reaches the engines as it was written."""
    try:
        tokens = sqlglot.tokenize(text, "duckdb")
    except sqlglot.errors.SqlglotError as error:
        raise UserError(
            "The workload has a quote or a comment that never ends. Close it."
        ) from error
    start = None
    for number, token in enumerate(tokens):
        if token.token_type == sqlglot.TokenType.SEMICOLON:
            continue
        start = token.start if start is None else start
        if (
            number + 1 == len(tokens)
            or tokens[number + 1].token_type == sqlglot.TokenType.SEMICOLON
        ):
            yield text[start : token.end + 1]
            start = None


def _checked(text: str) -> Statement:
    shown = " ".join(text.split())[:200]
    try:
        tree = sqlglot.parse_one(text, dialect="duckdb")
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        raise UserError(f"Can't read the query `{shown}`. Write it in DuckDB's SQL.") from error
    if not isinstance(tree, exp.Query) or tree.find(exp.Into, exp.DML, exp.DDL):
        raise UserError(f"A workload may only read t, and `{shown}` is no SELECT. Leave it out.")
    if "t" in (known := {cte.alias.lower() for cte in tree.find_all(exp.CTE)}):
        raise UserError(f"`{shown}` gives the table's name, t, to a subquery. Rename that.")
    known.add("t")
    tables = list(tree.find_all(exp.Table))
    for table in tables:
        if (
            not isinstance(table.this, exp.Identifier)
            or table.db
            or table.name.lower() not in known
        ):
            raise UserError(
                f"A workload may only read t, and `{shown}` reads {table.sql('duckdb')}. Call the table t."
            )
    if not any(table.name.lower() == "t" for table in tables):
        raise UserError(f"`{shown}` doesn't read the table. Add FROM t.")
    return Statement(text)


def _conjuncts(node: Any) -> Iterator[Any]:
    if isinstance(node := node.unnest(), exp.And):
        for part in node.flatten():
            yield from _conjuncts(part)
    else:
        yield node


def _is_count(literal: Any) -> bool:
    return literal.is_int and isinstance(literal.parent, exp.Group | exp.Ordered | exp.Limit)
