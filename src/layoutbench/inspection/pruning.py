"""Which row groups a filter's statistics rule out. In any doubt, a group is kept."""

import itertools
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow.parquet as pq
import sqlglot
from sqlglot import exp

from ..errors import UserError
from .ranges import Literal, Scale

OPERATORS = {exp.EQ: "=", exp.NEQ: "!=", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
NEGATED = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
# Whether a range may hold a match for a value that lies between `low` and `high`.
ALLOWS: dict[str, Callable[[Any, Any, Any, Any], bool]] = {
    "=": lambda least, greatest, low, high: least <= high and low <= greatest,
    "!=": lambda least, greatest, low, high: not least == low == high == greatest,
    "<": lambda least, greatest, low, high: least < high,
    "<=": lambda least, greatest, low, high: least <= high,
    ">": lambda least, greatest, low, high: greatest > low,
    ">=": lambda least, greatest, low, high: greatest >= low,
}
CASTS = {
    "DATE": "date",
    "TIMESTAMP": "timestamp",
    "TIMESTAMPNTZ": "timestamp",
    "DATETIME": "timestamp",
    "TIMESTAMP_NS": "timestamp",
    "TIMESTAMPTZ": "timestamptz",
}
# Statistics leave NaN out, and DuckDB and Polars take it as greater than every number.
TRUE_OF_NAN = ("!=", ">", ">=")
MAX_FLOAT_COLUMNS = 8
# A range is suspiciously wide when it is this many times the median group's.
WIDE = 5


@dataclass(frozen=True)
class Chunk:
    range: tuple[Any, Any] | None
    nulls: int | None
    rows: int


# Whether a row could match, given each column's chunk and the columns that hold NaN in that row.
Test = Callable[[dict[int, Chunk], frozenset[int]], bool]


@dataclass(frozen=True)
class Pruning:
    filter: str
    kept: list[int]
    ruled_out: list[int]
    bytes_left: int  # of the row groups that are kept
    filter_bytes_left: int  # of the filter's own columns in them
    wide: dict[int, str]  # groups that a usual range of the named column would have ruled out


def prune(where: str, footer: pq.FileMetaData, scales: list[Scale]) -> Pruning:
    compiler = _Compiler(scales)
    test = compiler.compile(_parse(where), negate=False)
    floats = [column for column in compiler.columns if scales[column].kind == "float"]
    if len(floats) > MAX_FLOAT_COLUMNS:
        raise UserError(f"A filter may use at most {MAX_FLOAT_COLUMNS} floating-point columns.")
    with_nan = [
        frozenset(c) for n in range(len(floats) + 1) for c in itertools.combinations(floats, n)
    ]

    def may_match(chunks: dict[int, Chunk]) -> bool:
        return any(test(chunks, nans) for nans in with_nan)

    groups = list(map(footer.row_group, range(footer.num_row_groups)))
    chunks = [{c: _chunk(group, c, scales[c]) for c in compiler.columns} for group in groups]
    kept = [n for n, group in enumerate(groups) if group.num_rows and may_match(chunks[n])]

    def bytes_of(columns: Any) -> int:
        return sum(groups[n].column(c).total_compressed_size for n in kept for c in columns)

    wide = {
        number: scales[column].leaf.path
        for column in compiler.columns
        if scales[column].kind not in (None, "text", "boolean")
        for number in _kept_by_width(column, chunks, kept, may_match)
    }
    ruled_out = sorted(set(range(len(groups))) - set(kept))
    return Pruning(
        where, kept, ruled_out, bytes_of(range(len(scales))), bytes_of(compiler.columns), wide
    )


def _kept_by_width(
    column: int, chunks: list[dict[int, Chunk]], kept: list[int], may_match: Callable[..., bool]
) -> list[int]:
    """A stray value stretches one end of a range. Try each wide range at a usual width instead."""
    ranges = {n: found for n, group in enumerate(chunks) if (found := group[column].range)}
    usual = statistics.median_low([b - a for a, b in ranges.values()] or [0])
    return [
        number
        for number, (least, greatest) in ranges.items()
        if number in kept
        and greatest - least > WIDE * usual > 0
        and not any(
            may_match(chunks[number] | {column: Chunk(narrow, None, 1)})
            for narrow in ((least, least + usual), (greatest - usual, greatest))
        )
    ]


def _chunk(group: pq.RowGroupMetaData, column: int, scale: Scale) -> Chunk:
    found = group.column(column).statistics
    nulls = found.null_count if found and found.has_null_count else None
    return Chunk(scale.range(found), nulls, group.num_rows)


def _parse(where: str) -> Any:
    try:
        return sqlglot.parse_one(where, dialect="duckdb", into=exp.Condition)
    except sqlglot.errors.SqlglotError as error:
        raise UserError(
            f"Can't read the filter {where!r}. Write it in SQL, as in "
            "\"pickup >= '2024-02-15' AND zone IN (1, 2)\"."
        ) from error


class _Compiler:
    def __init__(self, scales: list[Scale]) -> None:
        self._scales = scales
        self.columns: set[int] = set()

    def compile(self, node: Any, *, negate: bool) -> Test:
        """NOT is pushed down to the comparisons: the opposite of "may match" isn't "can't match"."""
        match node:
            case exp.Paren() | exp.Not():
                return self.compile(node.this, negate=negate != isinstance(node, exp.Not))
            case exp.And() | exp.Or():
                return self._join(list(node.flatten()), isinstance(node, exp.And), negate)
            case exp.Between() if not node.args.get("symmetric"):
                ends = (
                    exp.GTE(this=node.this, expression=node.args["low"]),
                    exp.LTE(this=node.this, expression=node.args["high"]),
                )
                return self._join(list(ends), True, negate)
            case exp.In() if node.expressions:
                return self._join(
                    [exp.EQ(this=node.this, expression=e) for e in node.expressions], False, negate
                )
            case exp.Is() if isinstance(node.expression, exp.Null) and isinstance(
                node.this, exp.Column
            ):
                column = self._column(node.this)
                if negate != bool(node.args.get("negate")):
                    return lambda chunks, _: chunks[column].nulls != chunks[column].rows
                return lambda chunks, _: chunks[column].nulls != 0
        if sign := OPERATORS.get(type(node)):
            left, right = node.left, node.right
            if isinstance(right, exp.Column) and not isinstance(left, exp.Column):
                left, right, sign = right, left, MIRRORED.get(sign, sign)
            if isinstance(left, exp.Column) and (literal := _literal(right)):
                return self._comparison(left, NEGATED[sign] if negate else sign, literal)
        raise UserError(
            f"Statistics can't answer `{node.sql(dialect='duckdb')}`. Compare a column with a value, "
            "by = != < <= > >=, BETWEEN, IN or IS NULL, and join those by AND, OR and NOT. "
            "Text goes in single quotes."
        )

    def _join(self, nodes: list[Any], is_and: bool, negate: bool) -> Test:
        tests, join = (
            [self.compile(node, negate=negate) for node in nodes],
            all if is_and != negate else any,
        )
        return lambda chunks, nans: join(test(chunks, nans) for test in tests)

    def _comparison(self, name: Any, sign: str, literal: Literal) -> Test:
        column = self._column(name)
        scale = self._scales[column]
        try:
            bounds = scale.bounds(literal)
        except ValueError:
            example = ", as in '2024-02-15 08:30'" if scale.kind in ("timestamp", "date") else ""
            raise UserError(
                f"{literal.text!r} is no value for {scale.leaf.path}. Give a {scale.kind}{example}."
            ) from None

        def test(chunks: dict[int, Chunk], nans: frozenset[int]) -> bool:
            chunk = chunks[column]
            if chunk.nulls == chunk.rows:
                return False
            if not bounds:
                return True
            if column in nans:
                return sign in TRUE_OF_NAN
            return not chunk.range or ALLOWS[sign](*chunk.range, *bounds)

        return test

    def _column(self, node: Any) -> int:
        name = ".".join(part.name for part in node.parts)
        paths = [scale.leaf.path for scale in self._scales]
        found = [n for n, path in enumerate(paths) if path == name]
        found = found or [n for n, path in enumerate(paths) if path.lower() == name.lower()]
        if len(found) != 1:
            cause = "More than one column is" if found else "No column is"
            raise UserError(f"{cause} called {name}. The file has: {', '.join(paths[:40])}.")
        if self._scales[found[0]].leaf.max_repetition_level:
            raise UserError(
                f"{name} is inside a list, where no reader uses statistics. Leave it out."
            )
        self.columns.add(found[0])
        return found[0]


def _literal(node: Any) -> Literal | None:
    match node:
        case exp.Literal() | exp.Boolean():
            return Literal(str(node.this), "text" if node.is_string else "number")
        case exp.Neg() if node.this.is_number:
            return Literal(f"-{node.this.name}", "number")
        case exp.Cast() if node.this.is_string and (kind := CASTS.get(node.to.this.name)):
            return Literal(node.this.name[:10] if kind == "date" else node.this.name, kind)
    return None
