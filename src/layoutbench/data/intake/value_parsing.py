"""Numbers and dates in the spellings that DuckDB leaves as text, or would only guess at.

A column is converted where exactly one reading fits all its values, and refused where it looks
like numbers or dates and none does, or two do.
"""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ... import sql
from ...errors import UserError
from ..batches import prefetch
from ..options import CsvOptions
from .text_files import AS_IT_IS, NULLS, ROUNDED, evaluate, lost_number, one_thread, scan, trimmed

Test = Callable[[pa.Array], pa.Array]
MOST_STAND_INS = 3  # different values that a refusal offers to take for null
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


def looks_typed(values: Iterable[str]) -> bool:
    """Whether a column that starts with these values is worth a closer look."""
    found = [value.strip() for value in values if value.strip() not in NULLS]
    return 2 * sum(map(looks_like_a_value, found)) >= len(found)


def looks_like_a_value(text: str) -> bool:
    return any(re.fullmatch(p, text) for p in (LIKE_A_NUMBER, LIKE_A_DATE, BOOLEAN))


def is_a_word(text: str) -> bool:
    return any(map(str.isalpha, text)) and text not in NULLS and not looks_like_a_value(text)


def matching(pattern: str) -> Test:
    return lambda values: pc.match_substring_regex(values, f"^(?:{pattern})$")


def not_matching(pattern: str) -> Test:
    return lambda values: pc.invert(matching(pattern)(values))


@dataclass
class Column:
    """A column of text, trimmed and with null for its stand-ins."""

    staged: pq.ParquetFile
    staged_path: Path
    place: int
    name: str
    is_empty: bool
    file: Path
    options: CsvOptions
    outside: Callable[[str], str] = lambda _: ""  # a remedy, if a word is in a header or a footer

    def chunks(self) -> Iterator[pa.Array]:
        for n in range(self.staged.num_row_groups):
            yield self.staged.read_row_group(n, [str(self.place)])[0].combine_chunks()

    def passing(self, test: str) -> Test:
        return lambda x: evaluate([f"x IS NOT NULL AND ({test})"], [x])[0]

    def first(self, test: Test = pc.is_valid) -> tuple[int, str] | None:
        """The number of the first row whose value passes the test, and that value."""
        above = 0
        for values in self.chunks():
            if pc.any(test(distinct := values.unique())).as_py():
                value = distinct.filter(test(distinct))[0]
                return above + pc.index(values, value).as_py() + 1, value.as_py()
            above += len(values)
        return None

    def all_match(self, pattern: str) -> bool:
        return not self.first(not_matching(pattern)) and bool(self.first())

    def holds(self, pattern: str) -> bool:
        return bool(self.first(lambda values: pc.match_substring_regex(values, pattern)))

    def mostly(self, pattern: str) -> bool:
        found = map(matching(pattern), self.chunks())
        return sum(fits.true_count - fits.false_count for fits in found) > 0

    def refusal(self, odd: Test, cause: str, settings: list[str] | None = None) -> UserError:
        """Without `settings`, a few odd values that hold no amount are taken to stand for null."""
        row, value = self.first(odd) or (1, "")
        remedy = f"Give --csv {' or --csv '.join(settings)}" if settings else "Correct it"
        some = (x.filter(odd(x)).unique()[: MOST_STAND_INS + 1] for x in self.chunks())
        found = pa.chunked_array(some).unique()
        has_amount = re.search(r"[^\D0]", "".join(found.to_pylist()))  # a digit other than 0
        if not settings and len(found) <= MOST_STAND_INS and not has_amount:
            nulls = " --csv ".join(shlex.quote(f"null={text}") for text in found)
            remedy = f"If it stands for null, give --csv {nulls}"
        return UserError(
            f"In row {row:,} of {self.file}, {self.name} is {value[:60]!r}, {cause}. "
            f"{self.outside(value) or remedy}, or keep the column as text with "
            f"--csv {shlex.quote(f'text={self.name}')} ('text=*' keeps all such columns)."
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
        if given and (found := self.dates([given])):
            return {"plain": found}
        if not self.all_match(LIKE_A_DATE) or not self.all_match(r"[^:]*\d{4}.*"):
            return {}
        return {order: found for order, days in DAYS.items() if (found := self.dates(days))}

    def dates(self, days: list[str]) -> str | None:
        """Formats are taken as they are needed, since each that fails costs time in every row."""
        formats: list[str] = []
        misfit = self.first()
        while misfit:
            clocks = CLOCKS if ":" in misfit[1] else [""]
            candidates = [d + clock for d in days for clock in ([""] if ":" in d else clocks)]
            tests = ", ".join(f"try_strptime($1, {sql.literal(f)}) IS NOT NULL" for f in candidates)
            (fits,) = one_thread().cursor().execute(f"SELECT {tests}", [misfit[1]]).fetchall()
            if not any(fits):
                return None
            formats.append(sql.literal(candidates[fits.index(True)]))
            misfit = self.first(self.passing(f"try_strptime(x, [{', '.join(formats)}]) IS NULL"))
        listed = ", ".join(formats)
        kind = "" if re.search("%[HI]", listed) else "::DATE"
        return f"strptime(x, [{listed}]){kind}" if formats else None

    def date_formats(self, year: str) -> list[str]:
        """The settings that read every value."""
        days = (day.replace("%Y", year) for days in DAYS.values() for day in days)
        return [shlex.quote(f"date_format={day}") for day in days if self.dates([day])]

    def iso(self) -> str | None:
        if not self.all_match(ISO):
            return None
        kind = "TIMESTAMP" if self.holds(":") else "DATE"
        if self.holds(ZONE):
            kind = "TIMESTAMPTZ"
        if self.holds(r"\.\d{6}0*[1-9]"):
            if kind == "TIMESTAMPTZ":  # DuckDB has no type for both a zone and nanoseconds
                return AS_IT_IS
            kind = "TIMESTAMP_NS"
        unread = self.first(self.passing(f"try_cast(x AS {kind}) IS NULL"))
        return None if unread else f"x::{kind}"

    def is_text(self, delimiter: str, others_are_bare: bool) -> bool:
        """For numbers in quotes: whether those mark text, or 3.1 and 3.10 would become one."""
        if others_are_bare:
            return bool(self.marks) and not self.orders and not self.holds(re.escape(delimiter))
        padded = [x.filter(matching(r"\d+\.\d*0")(x)).unique() for x in self.chunks()]
        short = pc.replace_substring_regex(pa.chunked_array(padded).unique(), r"\.?0*$", "")
        return len(short.unique()) < len(short) or bool(self.first(lambda x: pc.is_in(x, short)))

    def number(self, mark: str) -> str:
        """The column stays text if a number would lose anything."""
        groups = f"[., {SPACES}]".replace(mark, "")
        digits = f"regexp_replace(x, {sql.literal(groups)}, '', 'g')" if self.holds(groups) else "x"
        plain = f"replace(replace({digits}, ',', '.'), '−', '-')"
        if not self.holds(f"[{mark}a-zA-Z]"):
            kind = "DECIMAL(38, 0)" if self.holds(r"(.*\d){19}") else "BIGINT"
            return AS_IT_IS if self.first(matching(CODE)) else f"{plain}::{kind}"
        # Alone, 7E12 is a code, and 41E0207 is one anywhere: no program prints a number so.
        fractions = self.holds(f"[{mark}]|[eE][-+]")
        if self.first(matching(r"\d\d+[eE]\d+|\d[eE]0\d+" if fractions else r"\d+[eE]\d+")):
            return AS_IT_IS
        rounded = self.passing(f"list_transform([{plain}], lambda x: {ROUNDED})[1]")
        if self.holds(r".{16}|\d[eE]") and self.first(rounded):
            texts = f'SELECT "{self.place}" AS x FROM {sql.read_parquet(self.staged_path)}'
            numbers = f"SELECT {plain} AS x FROM ({texts})"
            if lost_number(numbers, numbers, self.staged_path.parent):
                return AS_IT_IS
        return f"{plain}::DOUBLE"


def decimal_mark(columns: list[Column], delimiter: str, has_points: bool) -> str | None:
    """The file's own, as far as its columns show it."""
    for column in columns:
        # Between commas, "1,2" is as likely a list.
        if column.marks == {","} and delimiter != "," and column.holds(","):
            return ","
    return "." if has_points or any(c.marks == {"."} and c.holds(r"\.") for c in columns) else None


def respell(column: Column, mark: str | None, settled: set[str], continental: bool) -> str | None:
    """The SQL for a column's values, which may stay text. `settled` has the orders of day and
    month that the file's columns show."""
    if column.is_empty:
        return None
    if column.all_match(BOOLEAN):
        return "x::BOOLEAN"
    if not column.options.date_format and (found := column.iso()):
        return found
    if orders := column.orders:
        fitting = orders.keys() if len(orders) == 1 else orders.keys() & settled
        if len(fitting) != 1:
            cause = "and no value shows whether the day or the month is first"
            raise column.refusal(pc.is_valid, cause, column.date_formats("%Y"))
        return orders[min(fitting)]
    if column.marks:
        return _number(column, mark, continental)
    if found := column.iso():
        return found
    if column.mostly(LIKE_A_DATE):
        if column.first(odd := not_matching(LIKE_A_DATE)):
            raise column.refusal(odd, "among dates")
        odd = column.passing(f"NOT regexp_full_match(x, '{ISO}') OR try_cast(x AS DATE) IS NULL")
        cause = "and no one format with a four-digit year reads all such values"
        raise column.refusal(odd, cause, column.date_formats("%y"))
    if column.mostly(LIKE_A_NUMBER) and not column.first(matching(CODE)):
        raise column.refusal(not_matching(NUMBERS[mark or "."]), "which is no plain number")
    return AS_IT_IS


def _number(column: Column, mark: str | None, continental: bool) -> str:
    if column.all_match(IP_ADDRESS):
        return AS_IT_IS
    if mark in column.marks:
        return column.number(mark)
    if column.marks == {"."} or (
        "." in column.marks and not column.holds("[.,]" if continental else ",")
    ):
        return column.number(".")
    if column.marks == {","} and not column.holds(","):  # digits in groups, as in a phone number
        return AS_IT_IS
    settings = [f"decimal={mark}" for mark in sorted(column.marks)]
    raise column.refusal(matching(".*[.,].*"), "which may or may not have a decimal mark", settings)


@contextmanager
def stage(
    source: str, names: dict[int, str], file: Path, options: CsvOptions, scratch: Path
) -> Iterator[list[Column]]:
    """Copy the columns at these places to where they can be asked many questions quickly."""
    if not names:
        yield []
        return
    schema, empty = pa.schema((str(n), pa.string()) for n in names), set(names)
    path = scratch / f"staged-{len(names)}.parquet"
    with pq.ParquetWriter(path, schema, write_statistics=False) as writer:
        for batch in filter(len, prefetch(scan(source, list(names), scratch))):
            empty = {n for n in empty if batch[f"c{n}"].null_count == len(batch)}
            values = [trimmed(column, options.null) for column in batch.columns]
            writer.write_batch(pa.record_batch(values, schema))
    # Windows can't delete an open file, and that error would take a refusal's place.
    with pq.ParquetFile(path) as staged:
        yield [Column(staged, path, n, names[n], n in empty, file, options) for n in names]
