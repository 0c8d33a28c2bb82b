"""A user's query, in DuckDB's SQL, on the table `t`."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import sqlglot
from sqlglot import exp

from .. import sql
from ..data.dataset import Dataset
from ..data.kinds import field_names
from ..engines.queries import Query, Sql
from ..errors import Unsupported, UserError
from .logs import by_shape, read_log
from .scans import TableScan, filtered_columns, scans_of
from .translation import as_sql, computed_values, translated

MAX_SUITE_QUERIES = 100
SHOWN_CHARACTERS = 200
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
class Statement(Query):
    sql: str
    asked: float = field(default_factory=time.time)
    others: tuple[tuple[str, str], ...] = ()  # the tables that it may join: names and paths

    @cached_property
    def tree(self) -> Any:
        return sqlglot.parse_one(self.sql, dialect="duckdb")

    def bind(self, dataset: Dataset) -> Sql:
        spelled = self.spelled_as(dataset.schema)
        filtered = filtered_columns(spelled.scans(dataset.schema))
        return Sql(
            text=spelled._worked_out(dataset.schema),
            masked=spelled.without_values(dataset.schema),
            around_table=spelled._around_table(),
            settled=spelled._settled(),
            filtered=tuple(name for name in filtered if name in dataset.schema.names),
            asked=self.asked,
            others=self.others,
        )

    def without_values(self, schema: pa.Schema) -> str:
        """For a page that may be published. A name that neither the table nor the query defines
        is a value too, as in PIVOT."""
        aliases = (node.alias for node in self.tree.find_all(exp.Alias))
        known = {name.lower() for name in (*aliases, *field_names(self._columns(schema)))}

        def is_value(node: Any) -> bool:
            if isinstance(node, exp.Column) and not node.is_star:
                pivoted = node.arg_key == "expressions" and isinstance(node.parent, exp.In)
                return node.name.lower() not in known or bool(
                    pivoted and node.find_ancestor(exp.Pivot)
                )
            return isinstance(node, VALUES) and not _is_count(node)

        hidden = self.tree.transform(lambda node: exp.Placeholder() if is_value(node) else node)
        return hidden.sql("duckdb", comments=False)

    def _worked_out(self, schema: pa.Schema) -> str:
        zoned = [field.name.lower() for field in schema if getattr(field.type, "tz", None)]
        return as_sql(self.tree.copy(), zoned) if any(computed_values(self.tree)) else self.sql

    def _settled(self) -> tuple[str, ...] | None:
        """Under a LIMIT, engines must agree only on the sort keys: these, by place and by name."""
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
        """The text between the mentions of `t`, so that an engine can put its own source there."""
        tables = [table for table in self.tree.find_all(exp.Table) if table.name.lower() == "t"]
        pieces, start, alias = [], 0, ""
        for table in sorted(tables, key=lambda table: table.this.meta["start"]):
            pieces.append(alias + self.sql[start : table.this.meta["start"]])
            start = table.this.meta["end"] + 1
            alias = "" if table.alias else " AS t"
        return *pieces, alias + self.sql[start:]

    @property
    def returns_every_row(self) -> bool:
        return not self.tree.find(
            exp.Where, exp.Limit, exp.Group, exp.AggFunc, exp.Distinct, exp.Anonymous
        )

    def spelled_as(self, schema: pa.Schema) -> Statement:
        """DuckDB's SQL takes a column's name in any case, and Polars only in the table's."""
        aliases = {alias.alias.lower() for alias in self.tree.find_all(exp.Alias)}
        names = {
            f.name.lower(): f.name for f in self._columns(schema) if f.name.lower() not in aliases
        }
        words = [c.this for c in self.tree.find_all(exp.Column) if "start" in c.this.meta]
        text = self.sql
        for word in sorted(words, key=lambda word: -word.meta["start"]):
            if (name := names.get(word.name.lower(), word.name)) != word.name:
                text = text[: word.meta["start"]] + sql.name(name) + text[word.meta["end"] + 1 :]
        return replace(self, sql=text)

    def scans(self, schema: pa.Schema) -> list[TableScan]:
        return scans_of(self.tree, {**self._other_schemas, "t": schema})

    @cached_property
    def _other_schemas(self) -> dict[str, pa.Schema]:
        return {name: pq.read_schema(path) for name, path in self.others}

    def _columns(self, schema: pa.Schema) -> list[pa.Field]:
        return [field for table in (*self._other_schemas.values(), schema) for field in table]


def read_statements(queries: Sequence[str], workload: str | Path | None) -> list[Statement]:
    """For the suite `queries`, which times every one."""
    shapes = by_shape(read_log(queries, workload), "duckdb")
    texts = [text for shape in shapes.values() for text in shape]
    if len(texts) > MAX_SUITE_QUERIES:
        raise UserError(
            f"The workload has {len(texts):,} queries, and `run` takes {MAX_SUITE_QUERIES}. Keep those "
            "that matter most, or give them all to `advise`."
        )
    statements = []
    for text in texts:
        try:
            statements.append(Statement(translated(text, "duckdb", "t", ())))
        except Unsupported as error:
            raise UserError(
                f"Can't use `{shortened(text)}`. `run` takes SELECTs in DuckDB's SQL, which may only read t."
            ) from error
    return statements


def shortened(query: str, width: int = SHOWN_CHARACTERS) -> str:
    line = " ".join(query.split())
    return line if len(line) <= width else f"{line[: width - 1]}…"


def _is_count(literal: Any) -> bool:
    return literal.is_int and isinstance(literal.parent, exp.Group | exp.Ordered | exp.Limit)
