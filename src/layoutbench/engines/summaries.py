"""The one check of whether two answers are the same, whatever the order of their rows."""

import math
from typing import Any

import pyarrow as pa

from .. import sql
from ..data.digest import raw
from ..errors import WrongAnswer

Summary = dict[str, Any]  # rows and, where there are values, their digest; sums for computed floats
# Engines add floats in different orders. That moves a mean of a billion rows by far less.
TOLERANCE = 1e-9
SINGLE_TOLERANCE = 1e-4  # for 32-bit floats, which some engines also add in 32 bits
BUCKETS, WEIGHTS = 4_096, 101


def approximately(answer: pa.Table) -> Summary:
    """Computed floats can't be hashed, so they are summed: apart for each bucket of rows, and each
    weighted by a hash of the rest of its row, so that it can't move to another unseen."""
    table = pa.table({f"c{n}": raw(column) for n, column in enumerate(answer.columns)})
    floats = [field.name for field in table.schema if pa.types.is_floating(field.type)]
    exact = (
        f"CASE WHEN isfinite({name}) THEN 0 ELSE {name}::DOUBLE END" if name in floats else name
        for name in table.schema.names
    )
    terms = (f"{how}({name}::DOUBLE)" for name in floats for how in ("", "abs"))
    sums = "".join(
        f", coalesce(sum({x} / (1 + h % {WEIGHTS})) FILTER (isfinite({x})), 0)" for x in terms
    )
    with sql.shared().cursor() as connection:
        rows = connection.from_arrow(table.__arrow_c_stream__()).select(
            f"*, hash({', '.join(exact)}) AS h"
        )
        buckets = rows.aggregate(f"h % {BUCKETS}, sum(h){sums}", f"h % {BUCKETS}").fetchall()
    return {
        "rows": len(answer),
        "digest": sum(bucket[1] for bucket in buckets),
        "sums": [total for bucket in sorted(buckets) for total in bucket[2:]],
    }


def one_float(rows: int, value: Any) -> Summary:
    """Without a table: making one from Python's values would import pandas beside any engine."""
    if value is None or not math.isfinite(value):
        return {"rows": rows, "digest": str(value)}
    return {"rows": rows, "sums": [float(value), abs(float(value))]}


def require_same(found: Summary, expected: Summary, tolerance: float) -> None:
    if found["rows"] != expected["rows"]:
        raise WrongAnswer(f"The answer has {found['rows']} rows, not {expected['rows']}")
    sums, right = found.get("sums", []), expected.get("sums", [])
    same_exact_values = found.get("digest") == expected.get("digest") and len(sums) == len(right)
    # Each sum is followed by the sum of its terms' sizes, in proportion to which it is rounded.
    if not same_exact_values or not all(
        math.isclose(a, b, rel_tol=0, abs_tol=tolerance * max(size, tolerance))
        for a, b, size in zip(sums[::2], right[::2], right[1::2], strict=True)
    ):
        raise WrongAnswer("The answer's values differ from the reference")
