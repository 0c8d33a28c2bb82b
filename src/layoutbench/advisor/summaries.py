"""Telling whether two answers to a query are the same, whatever the order of their rows."""

import math
from typing import Any

import pyarrow as pa

from .. import sql
from ..data.digest import raw

Summary = dict[str, Any]


def summarise(answer: pa.Table, settled: list[str | int] | None) -> Summary:
    """Floats depend on the order in which they were added, so they are summed and not hashed:
    each weighted by a hash of its row, so that it can't move to another unseen."""
    names = answer.schema.names
    places = [
        n
        for n, name in enumerate(names)
        if settled is None or n in settled or name.lower() in settled
    ]
    if not places:
        return {"exact": [len(answer)], "sums": []}
    table = pa.table({f"c{n}": raw(answer[n]) for n in places})
    floats = [field.name for field in table.schema if pa.types.is_floating(field.type)]
    row = f"hash({', '.join(['0', *(name for name in table.schema.names if name not in floats)])})"
    exact = ["count(*)", f"sum({row})", *(f"count(*) FILTER (isfinite({name}))" for name in floats)]
    sums = [
        f"coalesce(sum({value} * (1 + {row} % 100)) FILTER (isfinite({name})), 0)"
        for name in floats
        for value in (f"{name}::DOUBLE", f"abs({name}::DOUBLE)")
    ]
    with sql.shared().cursor() as connection:
        (found,) = (
            connection.from_arrow(table.__arrow_c_stream__())
            .aggregate(", ".join(exact + sums))
            .fetchall()
        )
    return {"exact": list(found[: len(exact)]), "sums": list(found[len(exact) :])}


def same(found: Summary, expected: Summary, tolerance: float) -> bool:
    sums, scales = expected["sums"][::2], expected["sums"][1::2]
    return (found["exact"], len(found["sums"])) == (
        expected["exact"],
        len(expected["sums"]),
    ) and all(
        math.isclose(a, b, rel_tol=0, abs_tol=tolerance * scale)
        for a, b, scale in zip(found["sums"][::2], sums, scales, strict=True)
    )
