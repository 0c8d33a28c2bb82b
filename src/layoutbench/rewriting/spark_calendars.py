"""Spark has stored old dates in two calendars. A footer's keys say which, for a whole file."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..data.batches import Rows
from ..data.kinds import is_time, leaf_arrays, leaf_kinds
from ..errors import UserError

PREFIX = b"org.apache.spark."
# For each way to store a time, the first release with today's calendar and the key that opts out.
INT96, INT64 = ((3, 1), b"legacyINT96"), ((3, 0), b"legacyDateTime")
# The calendars agree from here on, in every zone.
AGREEING = date(1900, 1, 2)


def require_one_calendar(rows: Rows, footers: Sequence[pq.FileMetaData], name: Path) -> None:
    calendars = {_calendar(rows.schema.metadata, INT64)}
    for footer in footers:
        calendars.add(_calendar(footer.metadata, INT64))
        if any(leaf.physical_type == "INT96" for leaf in footer.schema):
            calendars.add(_calendar(footer.metadata, INT96))
    columns = [field.name for field in rows.schema if any(map(is_time, leaf_kinds(field.type)))]
    if len(calendars) == 1 or not columns:
        return
    for batch in rows.batches(columns):
        for column in columns:
            if _is_old(batch[column]):
                raise UserError(
                    f"In {name}, {column} has times before 1900, and Spark stored some in its old "
                    "calendar, which one file can't tell from the new. Write the table again in "
                    "Spark, with its rebase modes set to CORRECTED."
                )


def _calendar(
    metadata: dict[bytes, bytes] | None, storage: tuple[tuple[int, int], bytes]
) -> bytes | None:
    """The zone of the old calendar, or None for today's."""
    keys, (release, opting_out) = metadata or {}, storage
    version = tuple(map(int, re.findall(rb"\d+", keys.get(PREFIX + b"version", b""))))
    is_old = version and (version < release or PREFIX + opting_out in keys)
    return keys.get(PREFIX + b"timeZone", b"") if is_old else None


def _is_old(column: pa.Array) -> bool:
    times = (leaf for leaf in leaf_arrays(column) if is_time(leaf.type))
    return any(pc.less(pc.min(leaf).cast(pa.date32()), AGREEING).as_py() for leaf in times)
