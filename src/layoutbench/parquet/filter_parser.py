"""From a filter in SQL to predicates that statistics can answer."""

from typing import Any

import sqlglot
from sqlglot import exp

from ..errors import UserError
from .predicates import AnyOf, Clause, Predicate
from .scales import Literal

OPERATORS = {exp.EQ: "=", exp.NEQ: "!=", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
NEGATED = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
CASTS = dict.fromkeys(["TIMESTAMP", "TIMESTAMPNTZ", "DATETIME", "TIMESTAMP_NS"], "timestamp")
CASTS |= {"DATE": "date", "TIMESTAMPTZ": "timestamptz"}


def parse_filter(where: str) -> Clause:
    try:
        return _clause(sqlglot.parse_one(where, dialect="duckdb", into=exp.Condition), False)
    except sqlglot.errors.SqlglotError as error:
        raise UserError(
            f"Can't read the filter {where!r}. Write it in SQL, as in "
            "\"pickup >= '2024-02-15' AND zone IN (1, 2)\"."
        ) from error


def _clause(node: Any, negate: bool) -> Clause:
    """NOT is pushed down to the comparisons: the opposite of "may match" isn't "can't match"."""

    def joined(nodes: list[Any], *, by_and: bool) -> Clause:
        clauses = tuple(_clause(part, negate) for part in nodes)
        return clauses if by_and != negate else AnyOf(clauses)

    match node:
        case exp.Paren() | exp.Not():
            return _clause(node.this, negate != isinstance(node, exp.Not))
        case exp.And() | exp.Or():
            return joined(list(node.flatten()), by_and=isinstance(node, exp.And))
        case exp.Between() if not node.args.get("symmetric"):
            return joined(
                [node.this >= node.args["low"], node.this <= node.args["high"]], by_and=True
            )
        case exp.In() if node.expressions:
            return joined([node.this.eq(value) for value in node.expressions], by_and=False)
        case exp.Is(this=exp.Column(), expression=exp.Null()):
            return Predicate(_name(node.this), "is null", negate == bool(node.args.get("negate")))
    if sign := OPERATORS.get(type(node)):
        left, right = node.left, node.right
        if isinstance(right, exp.Column) and not isinstance(left, exp.Column):
            left, right, sign = right, left, MIRRORED.get(sign, sign)
        if isinstance(left, exp.Column) and (literal := _literal(right)):
            return Predicate(_name(left), NEGATED[sign] if negate else sign, literal)
    raise UserError(
        f"Statistics can't answer `{node.sql(dialect='duckdb')}`. Compare a column with a value, "
        "by = != < <= > >=, BETWEEN, IN or IS NULL, and join those by AND, OR and NOT. "
        "Text goes in single quotes."
    )


def _name(column: Any) -> str:
    return ".".join(part.name for part in column.parts)


def _literal(node: Any) -> Literal | None:
    match node:
        case exp.Literal() | exp.Boolean():
            return Literal(str(node.this), "text" if node.is_string else "number")
        case exp.Neg() if node.this.is_number:
            return Literal(f"-{node.this.name}", "number")
        case exp.Cast() if node.this.is_string and (kind := CASTS.get(node.to.this.name)):
            return Literal(node.this.name[:10] if kind == "date" else node.this.name, kind)
    return None
