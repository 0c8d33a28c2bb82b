"""A column's statistics and a filter's values, brought to numbers or bytes that compare rightly."""

import json
import math
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq

EPOCH = datetime(1970, 1, 1)
TICKS = {"milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}


@dataclass(frozen=True)
class Scale:
    """How one leaf column's values are ordered."""

    leaf: pq.ColumnSchema
    zone: str | None  # in which a time without an offset is meant

    @cached_property
    def logical(self) -> dict[str, Any]:
        return json.loads(self.leaf.logical_type.to_json())

    @cached_property
    def kind(self) -> str | None:
        """None for a type whose statistics we don't interpret."""
        logical, physical = self.logical["Type"], self.leaf.physical_type
        if logical in ("Timestamp", "Date", "Decimal", "Int", "String", "Enum"):
            return {"Int": "number", "String": "text", "Enum": "text"}.get(logical, logical.lower())
        plain = {"INT32": "number", "INT64": "number", "FLOAT": "float", "DOUBLE": "float"}
        plain |= {"BOOLEAN": "boolean", "BYTE_ARRAY": "text"}
        return plain.get(physical) if logical == "None" else None

    def range(self, statistics: pq.Statistics | None) -> tuple[Any, Any] | None:
        if not (self.kind and statistics and statistics.has_min_max):
            return None
        if self.kind in ("number", "decimal"):  # pyarrow puts the sign and the scale right
            return statistics.min, statistics.max
        ends = statistics.min_raw, statistics.max_raw
        return None if self.kind == "float" and any(map(math.isnan, ends)) else ends

    def values(self, text: str) -> list[Any]:
        """What a literal may mean for this column. Raises `ValueError` if nothing."""
        match self.kind:
            case "text":
                return [text.encode()]
            case "boolean":
                return [bool(["false", "true"].index(text.lower()))]
            case "timestamp" | "date":
                return [self._ticks(text)]
            case "float" if self.leaf.physical_type == "FLOAT":
                # Engines differ in whether they narrow the literal or widen the column.
                return [float(text), pa.scalar(float(text), pa.float32()).as_py()]
            case "float":
                return [float(text)]
        try:
            return [Fraction(Decimal(text))]
        except ArithmeticError as error:
            raise ValueError(text) from error

    def show(self, value: Any) -> str:
        try:
            if self.kind == "timestamp":
                micros = value * 10**6 // TICKS[self.logical["timeUnit"]]
                return f"{EPOCH + timedelta(microseconds=micros)}{' UTC' * self.logical['isAdjustedToUTC']}"
            if self.kind == "date":
                return str(date(1970, 1, 1) + timedelta(value))
        except OverflowError:
            return f"{value} (beyond the year 9999)"
        return value.decode(errors="replace") if self.kind == "text" else str(value)

    def _ticks(self, text: str) -> Fraction:
        time = datetime.fromisoformat(text)
        finer = re.search(r"\.\d{6}(\d+)", text)  # than a datetime holds
        if self.zone and not time.tzinfo:
            offset = self.zone[0] in "+-"
            zone = datetime.strptime(self.zone, "%z").tzinfo if offset else ZoneInfo(self.zone)
            time = time.replace(tzinfo=zone)
        if time.tzinfo:
            time = time.astimezone(UTC).replace(tzinfo=None)
        seconds = Fraction((time - EPOCH) // timedelta(microseconds=1), 10**6)
        seconds += Fraction(f"0.000000{finer[1]}") if finer else 0
        return (
            seconds / 86_400 if self.kind == "date" else seconds * TICKS[self.logical["timeUnit"]]
        )


def scales(parquet: pq.ParquetFile) -> list[Scale]:
    zones = {field.name: getattr(field.type, "tz", None) for field in parquet.schema_arrow}
    return [Scale(leaf, zones.get(leaf.path)) for leaf in parquet.schema]
