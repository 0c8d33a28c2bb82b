"""Numbers and dates in the spellings that DuckDB leaves as text, or would only guess at.

A column is converted where exactly one reading fits all its values, and refused where it looks
like numbers or dates and none does, or two do.
"""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ... import sql
from ...errors import UserError
from ..options import CsvOptions

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# Only among numbers and dates: in text, NA may be Namibia.
NULLS = ("", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N", "-")
SPACES = "\u00a0\u202f'’"  # that group thousands
BOOLEAN = "(?i)true|false"
NUMBERS = {
    mark: rf"[-+−]?((0|[1-9]\d*|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"
    r"|(?i:[-+]?(nan|inf|infinity))"
    for mark, groups in ((".", "," + SPACES), (",", ". " + SPACES))
}
LIKE_A_NUMBER = (
    rf"[-+−(]?[$€£¥]? ?(\d+|\d{{1,3}}([., {SPACES}]\d{{3}})+|)([.,]?\d+)([eE][-+]?\d+)? ?[-%$€£)]?"
)
# Leading zeros, a phone number's plus, more digits than a number holds, or letters with digits.
CODE = r"[-+]?0\d[\d.]*|\+\d+|\d{39,}|[\w-]*([A-Za-z][\w-]*\d|\d[\w-]*[A-Za-z])[\w-]*"
IP_ADDRESS = r"\d{1,3}(\.\d{1,3}){3}"
LIKE_A_DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d(\d\d)?|[A-Za-z]{3,9} \d\d?,? \d{4})(,?[ T]\d\d?:.*)?"
)
ISO = r"\d{4}-\d\d-\d\d([ T]\d\d?:\d\d(:\d\d(\.\d+)?)?( ?(Z|UTC|[-+]\d\d(:?\d\d)?))?)?"
ZONE = r":.*(Z|UTC|[-+]\d\d(:?\d\d)?)$"
DAYS = {
    "day first": ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"],
    "month first": ["%m/%d/%Y", "%m-%d-%Y"],
    "plain": [
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%Y-%m-%d",
        "%d %b %Y",
        "%d-%b-%Y",
        "%d %B %Y",
        "%b %d, %Y",
        "%B %d, %Y",
        "%b %d %Y",
    ],
}
CLOCKS = [
    "",
    *(
        gap + clock
        for gap in (" ", "T", ", ")
        for clock in ("%H:%M:%S", "%I:%M:%S %p", "%H:%M", "%I:%M %p", "%H:%M:%S.%f")
    ),
]


def looks_typed(values: list[str | None]) -> bool:
    """Whether a column that starts with these values is worth a closer look."""
    found = [value.strip() for value in values if value is not None and value.strip() not in NULLS]
    return 2 * sum(map(looks_like_a_value, found)) >= len(found)


def looks_like_a_value(text: str) -> bool:
    return any(re.fullmatch(p, text) for p in (LIKE_A_NUMBER, LIKE_A_DATE, BOOLEAN))


@dataclass
class Column:
    """A column of text, in the table `staged`."""

    connection: "DuckDBPyConnection"
    id: str  # its name in SQL
    name: str
    file: Path
    options: CsvOptions

    @cached_property
    def value(self) -> str:
        nulls = ", ".join(map(sql.literal, NULLS))
        return f"CASE WHEN trim({self.id}) NOT IN ({nulls}) THEN trim({self.id}) END"

    @cached_property
    def is_empty(self) -> bool:
        return not self.first(f"{self.id} IS NOT NULL", or_null=True)

    def matches(self, pattern: str) -> str:
        return f"regexp_full_match(x, {sql.literal(pattern)})"

    def first(self, test: str, *, or_null: bool = False) -> tuple[int, str] | None:
        """The number of the first row whose value `x` passes the test, and that value."""
        query = (
            f"SELECT file_row_number + 1, x FROM (SELECT *, {self.value} AS x FROM staged) "
            f"WHERE ({test}) AND ({or_null} OR x IS NOT NULL) LIMIT 1"
        )
        return next(iter(self.connection.sql(query).fetchall()), None)

    def all_match(self, pattern: str) -> bool:
        return bool(self.first("true")) and not self.first(f"NOT {self.matches(pattern)}")

    def holds(self, pattern: str) -> bool:
        return bool(self.first(f"regexp_matches(x, {sql.literal(pattern)})"))

    def mostly(self, pattern: str) -> bool:
        query = f"SELECT avg({self.matches(pattern)}::INT) > 0.5 FROM (SELECT {self.value} AS x FROM staged)"
        return bool(self.connection.sql(query).fetchall()[0][0])

    def refusal(self, test: str, cause: str, remedy: str) -> UserError:
        row, value = self.first(test) or (1, "")
        return UserError(
            f"In row {row:,} of {self.file}, {self.name} is {value[:60]!r}, {cause}. {remedy}, "
            f"or keep the column as text with --csv {shlex.quote(f'text={self.name}')} "
            "('text=*' keeps all such columns)."
            + " If that row is the header, give --csv skip=LINES."
            * (row <= 2 and not re.search(r"\d", value))
        )

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks with which every value is a number."""
        return {mark for mark, pattern in NUMBERS.items() if self.all_match(pattern)}

    @cached_property
    def orders(self) -> dict[str, str]:
        """For each order of day and month that fits every value, the SQL that reads it."""
        given = self.options.date_format
        if self.marks and not (given and re.fullmatch(r"(%[YymdHMS]){3,}", given)):
            return {}
        if given and (found := self._dates([given])):
            return {"plain": found}
        if not self.all_match(LIKE_A_DATE) or self.first(r"NOT regexp_matches(x, '^[^:]*\d{4}')"):
            return {}
        return {order: found for order, days in DAYS.items() if (found := self._dates(days))}

    def _dates(self, days: list[str]) -> str | None:
        """Formats are taken as they are needed, since each that fails costs time in every row."""
        formats: list[str] = []
        parsed = "NULL"
        while misfit := self.first(f"{parsed} IS NULL"):
            candidates = [
                day + clock for day in days for clock in (CLOCKS[:1] if ":" in day else CLOCKS)
            ]
            tests = ", ".join(f"try_strptime($1, {sql.literal(f)}) IS NOT NULL" for f in candidates)
            (fits,) = self.connection.execute(f"SELECT {tests}", [misfit[1]]).fetchall()
            if not any(fits):
                return None
            formats.append(candidates[fits.index(True)])
            parsed = f"try_strptime(x, [{', '.join(map(sql.literal, formats))}])"
        kind = "" if any(re.search("%[HI]", found) for found in formats) else "::DATE"
        return (
            f"strptime({self.value}, [{', '.join(map(sql.literal, formats))}]){kind}"
            if formats
            else None
        )

    def iso(self) -> str | None:
        if not self.all_match(ISO):
            return None
        kind = "TIMESTAMP" if self.holds(":") else "DATE"
        if self.holds(ZONE):
            kind = "TIMESTAMPTZ"
        if self.holds(r"\.\d{6}0*[1-9]"):
            if kind == "TIMESTAMPTZ":  # DuckDB has no type for both a zone and nanoseconds
                return self.id
            kind = "TIMESTAMP_NS"
        return None if self.first(f"try_cast(x AS {kind}) IS NULL") else f"({self.value})::{kind}"

    def number(self, mark: str) -> str:
        groups = sql.literal(f"[., {SPACES}]".replace(mark, ""))
        digits = f"regexp_replace({self.value}, {groups}, '', 'g')"
        plain = f"replace(replace({digits}, ',', '.'), '−', '-')"
        if self.holds(f"[{mark}a-zA-Z]"):
            return f"{plain}::DOUBLE"
        if self.first(self.matches(CODE)):
            return self.id
        return f"{plain}::{'DECIMAL(38, 0)' if self.holds(r'(.*[0-9]){19}') else 'BIGINT'}"


def decimal_mark(columns: list[Column], delimiter: str, has_points: bool) -> str | None:
    """The file's own, as far as its columns show it."""
    for column in columns:
        # Between commas, "1,2" is as likely a list.
        if column.marks == {","} and delimiter != "," and column.holds(","):
            return ","
    return "." if has_points or any(c.marks == {"."} and c.holds(r"\.") for c in columns) else None


def respell(column: Column, mark: str | None, others: list[Column], continental: bool) -> str:
    """The SQL for a column's values, which may stay text."""
    if column.all_match(BOOLEAN):
        return f"({column.value})::BOOLEAN"
    if not column.options.date_format and (found := column.iso()):
        return found
    if column.orders:
        return _date(column, others)
    if column.marks:
        return _number(column, mark, continental)
    if found := column.iso():
        return found
    if column.mostly(LIKE_A_DATE):
        odd = f"NOT {column.matches(LIKE_A_DATE)}"
        if column.first(odd):
            raise column.refusal(odd, "among dates", "Correct it, name it with --csv null=VALUE")
        odd = f"NOT {column.matches(ISO)} OR try_cast(x AS TIMESTAMP) IS NULL"
        cause = "and no one format with a four-digit year reads all such values"
        raise column.refusal(
            odd,
            cause,
            "Give one, as in --csv date_format=%d/%m/%y, name a stand-in for null with --csv null=VALUE",
        )
    if column.mostly(LIKE_A_NUMBER) and not column.first(column.matches(CODE)):
        odd = f"NOT {column.matches(NUMBERS[mark or '.'])}"
        raise column.refusal(
            odd, "which is no plain number", "Correct it, name it with --csv null=VALUE"
        )
    return column.id


def _number(column: Column, mark: str | None, continental: bool) -> str:
    if column.all_match(IP_ADDRESS):
        return column.id
    if mark in column.marks:
        return column.number(mark)
    if column.marks == {"."} or (
        "." in column.marks and not column.holds("[.,]" if continental else ",")
    ):
        return column.number(".")
    if column.marks == {","} and not column.holds(","):  # digits in groups, as in a phone number
        return column.id
    remedy = "Name the decimal mark with --csv decimal=, or --csv decimal=."
    raise column.refusal(
        "regexp_matches(x, '[.,]')", "which may or may not have a decimal mark", remedy
    )


def _date(column: Column, others: list[Column]) -> str:
    settled = {order for other in others if len(other.orders) == 1 for order in other.orders}
    fitting = column.orders.keys() if len(column.orders) == 1 else column.orders.keys() & settled
    if len(fitting) != 1:
        remedy = (
            "Give --csv date_format=%d/%m/%Y or --csv date_format=%m/%d/%Y, with your separator"
        )
        raise column.refusal(
            "true", "and no value shows whether the day or the month is first", remedy
        )
    return column.orders[min(fitting)]


def stage(connection: "DuckDBPyConnection", source: str, ids: list[str], scratch: Path) -> None:
    """Copy columns to where they can be asked many questions quickly."""
    path = scratch / "staged.parquet"
    connection.execute(f"COPY (SELECT {', '.join(ids)} FROM {source}) TO {sql.literal(path)}")
    connection.execute(
        f"CREATE OR REPLACE VIEW staged AS SELECT *, file_row_number FROM {sql.read_parquet(path)}"
    )
