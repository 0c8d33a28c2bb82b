"""The type of a column whose values are in the names of folders."""

import logging
import re
from datetime import date

import pyarrow as pa

WHOLE_NUMBER = r"0|-?[1-9][0-9]{0,17}"
INT32 = range(-(2**31), 2**31)
TYPED_BY_SPARK = r"[-+]?[\d.]+([eE][-+]?\d+)?|\d{4}-\d\d-\d\d \d\d:.*"
log = logging.getLogger("layoutbench")


def partition_type(key: str, values: list[str], by_spark: bool) -> pa.DataType:
    """Text, unless another type spells every value the same: month=01 keeps its zero."""
    if not values:
        return pa.string()
    if all(re.fullmatch(WHOLE_NUMBER, value) for value in values):
        narrow = by_spark and all(int(value) in INT32 for value in values)
        return pa.int32() if narrow else pa.int64()  # as Spark reads the folder
    if all(map(_is_date, values)):
        return pa.date32()
    if by_spark and all(re.fullmatch(TYPED_BY_SPARK, value) for value in values):
        if all(map(_is_double, values)):
            return pa.float64()
        log.warning(
            f"{key} stays text, as in the folders' names. Spark reads those as numbers or times."
        )
    return pa.string()


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def _is_double(text: str) -> bool:
    return bool(re.fullmatch(r"-?\d+\.\d+", text)) and repr(float(text)) == text
