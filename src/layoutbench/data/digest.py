"""A fingerprint of rows: blind to their order, but not to which values share a row."""

from collections.abc import Iterable

import pyarrow as pa

from .. import sql
from .kinds import is_text, mapped

INTEGERS = {8: pa.int8(), 16: pa.int16(), 32: pa.int32(), 64: pa.int64()}


def digest(tables: Iterable[pa.Table | pa.RecordBatch], *, bitwise: bool = False) -> dict[str, int]:
    """The number of rows, and the sum of their hashes.

    `bitwise` also tells -0.0 from 0.0, and an empty list from a null, and takes longer.
    """
    rows = total = 0
    with sql.shared().cursor() as connection:
        for table in tables:
            plain = pa.table({f"c{n}": raw(c, floats=bitwise) for n, c in enumerate(table.columns)})
            terms = (
                f"{f.name}::TEXT" if bitwise and f.type.num_fields else f.name for f in plain.schema
            )
            # As a bare stream, for which DuckDB doesn't import pandas.
            relation = connection.from_arrow(plain.__arrow_c_stream__())
            total += relation.aggregate(f"sum(hash({', '.join(terms)}))").fetchall()[0][0] or 0
            rows += len(table)
    return {"rows": rows, "digest": total}


def raw(column: pa.Array | pa.ChunkedArray, *, floats: bool = False) -> pa.ChunkedArray:
    """The same values in types that DuckDB takes without rounding. Times keep their order."""

    def decoded(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_dictionary(kind):
            return pa.large_string() if is_text(kind.value_type) else kind.value_type
        return kind

    def bare(kind: pa.DataType) -> pa.DataType:
        if (
            pa.types.is_temporal(kind)
            or kind == pa.float16()
            or (floats and pa.types.is_floating(kind))
        ):
            return INTEGERS.get(kind.bit_width) or pa.binary(kind.byte_width)
        return pa.binary(kind.byte_width) if pa.types.is_decimal256(kind) else kind

    plain = mapped(column.type, decoded)
    chunks = (
        pa.chunked_array([column] if isinstance(column, pa.Array) else column).cast(plain).chunks
    )
    target = mapped(plain, bare)
    return pa.chunked_array(
        [chunk if target == plain else chunk.view(target) for chunk in chunks], target
    )
