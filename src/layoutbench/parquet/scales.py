"""A column's statistics and a filter's values, brought to numbers or bytes that compare rightly."""

import json
import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import UserError

EPOCH = datetime(1970, 1, 1)
TICKS = {"milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
MICROSECONDS, DAY_SECONDS = TICKS["microseconds"], 86_400
ESCAPE = re.compile(rb"\\x([0-9a-fA-F]{2})")  # one byte, in a literal for a column of bytes
MAX_DECIMAL_DIGITS = 38  # a longer number in SQL is a double
LOGICAL_KINDS = {
    "Timestamp": "timestamp",
    "Date": "date",
    "Decimal": "decimal",
    "Int": "number",
    "String": "text",
    "Enum": "text",
}
PLAIN_KINDS = {
    "INT32": "number",
    "INT64": "number",
    "FLOAT": "float",
    "DOUBLE": "float",
    "BOOLEAN": "boolean",
    "BYTE_ARRAY": "text",
}


class Literal(NamedTuple):
    text: str
    type: str  # as it is written: number, text, date, timestamp or timestamptz

    @classmethod
    def of(cls, value: Any) -> Literal:
        if isinstance(value, Literal):
            return value
        if isinstance(value, date):
            return cls(str(value), "timestamptz")  # so that an offset, if it has one, counts
        return cls(str(value), "text" if isinstance(value, str) else "number")


@dataclass(frozen=True)
class Scale:
    """How one leaf column's values are ordered."""

    position: int
    leaf: pq.ColumnSchema
    zone: str | None  # in which a time without an offset is meant

    @cached_property
    def logical(self) -> dict[str, Any]:
        return json.loads(self.leaf.logical_type.to_json())

    @cached_property
    def kind(self) -> str | None:
        """None for a type whose statistics we don't interpret."""
        logical, physical = self.logical["Type"], self.leaf.physical_type
        return PLAIN_KINDS.get(physical) if logical == "None" else LOGICAL_KINDS.get(logical)

    def range(self, statistics: pq.Statistics | None) -> tuple[Any, Any] | None:
        if not (self.kind and statistics and statistics.has_min_max):
            return None
        if self.kind in ("number", "decimal"):  # pyarrow puts the sign and the scale right
            return statistics.min, statistics.max
        ends = statistics.min_raw, statistics.max_raw
        return None if self.kind == "float" and any(map(math.isnan, ends)) else ends

    def bounds(self, literal: Literal) -> tuple[Any, Any] | None:
        """The least and the greatest value that an engine may take the literal for: they differ in
        how they round it, and in what they make of an offset. None where it could be any."""
        try:
            readings = self._readings(literal)
        except ValueError, ArithmeticError:
            example = ", as in '2024-02-15 08:30'" if self.kind in ("timestamp", "date") else ""
            raise UserError(
                f"{literal.text!r} is no value for {self.leaf.path}. Give a {self.kind}{example}."
            ) from None
        return (min(readings), max(readings)) if readings else None

    def _readings(self, literal: Literal) -> list[Any]:
        text = literal.text
        match self.kind:
            case "text" if literal.type == "text":
                unescaped = ESCAPE.sub(
                    lambda found: bytes.fromhex(found[1].decode()), text.encode()
                )
                return [
                    text.encode(),
                    unescaped if self.logical["Type"] == "None" else text.encode(),
                ]
            case "boolean":
                return [bool(["false", "true"].index(text.lower()))]
            case "timestamp" | "date":
                step = 1 if literal.type == "text" else self._per_second / MICROSECONDS
                return [end for ticks in self._ticks(literal) for end in _rounded(ticks, step)]
            case "float" if not math.isnan(number := float(text)):
                # Engines differ in whether they narrow the literal or widen the column.
                narrow = self.leaf.physical_type == "FLOAT"
                return [number, pa.scalar(number, pa.float32()).as_py() if narrow else number]
            case "number" | "decimal":
                exact = Fraction(Decimal(text))
                if literal.type == "text":
                    return _rounded(exact, Fraction(1, 10 ** self.logical.get("scale", 0)))
                is_double = "e" in text.lower() or len(text) > MAX_DECIMAL_DIGITS
                slack = abs(exact) * Fraction(sys.float_info.epsilon) if is_double else 0
                return [exact - slack, exact + slack]
        return []

    def show(self, value: Any) -> str:
        try:
            if self.kind == "timestamp":
                micros = value * MICROSECONDS // TICKS[self.logical["timeUnit"]]
                time = EPOCH + timedelta(microseconds=micros)
                return f"{time} UTC" if self.logical["isAdjustedToUTC"] else str(time)
            if self.kind == "date":
                return str(EPOCH.date() + timedelta(value))
        except OverflowError:
            return f"{value} (beyond the year 9999)"
        return value.decode(errors="replace") if self.kind == "text" else str(value)

    @property
    def _per_second(self) -> Fraction:
        if self.kind == "date":
            return Fraction(1, DAY_SECONDS)
        return Fraction(TICKS[self.logical["timeUnit"]])

    def _ticks(self, literal: Literal) -> Iterator[Fraction]:
        time = datetime.fromisoformat(literal.text)
        finer = re.search(r"\.\d{6}(\d+)", literal.text)  # than a datetime holds
        readings = [time]
        if time.tzinfo and (not self.zone or literal.type == "timestamp"):
            readings += [time.replace(tzinfo=None), time.astimezone().replace(tzinfo=None)]
        for time in readings:
            if self.zone and not time.tzinfo:
                offset = self.zone[0] in "+-"
                zone = datetime.strptime(self.zone, "%z").tzinfo if offset else ZoneInfo(self.zone)
                time = time.replace(tzinfo=zone)
            since = time - EPOCH.replace(tzinfo=time.tzinfo and UTC)
            seconds = Fraction(since // timedelta(microseconds=1), MICROSECONDS)
            yield (seconds + Fraction(f"0.000000{finer[1] if finer else 0}")) * self._per_second


def _rounded(number: Fraction, step: Fraction | int) -> list[Fraction]:
    return [Fraction(math.floor(number / step) * step), Fraction(math.ceil(number / step) * step)]


def scales(footer: pq.FileMetaData) -> list[Scale]:
    fields = footer.schema.to_arrow_schema()
    zones = {field.name: getattr(field.type, "tz", None) for field in fields}
    return [Scale(n, leaf, zones.get(leaf.path)) for n, leaf in enumerate(footer.schema)]
