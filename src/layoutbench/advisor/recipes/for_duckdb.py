"""A layout as DuckDB's COPY."""

import math
from collections.abc import Iterator

from ... import sql
from ...layouts.layout import split_codec
from ...layouts.order import Z_BITS, Bands, SortedBy, ZOrder
from .script import Script, Wanted, field_path, framed, reading_with_pyarrow

VECTOR_ROWS = 2_048  # DuckDB rounds a row group up to so many


def script(wanted: Wanted) -> Script:
    layout, (codec, level) = wanted.layout, split_codec(wanted.one_codec)
    group_rows = math.ceil(layout.group_rows / VECTOR_ROWS) * VECTOR_ROWS
    options = [
        "FORMAT parquet",
        f"COMPRESSION {codec.replace('none', 'uncompressed')}",
        *([f"COMPRESSION_LEVEL {level}"] if codec == "zstd" else []),
        f"ROW_GROUP_SIZE {group_rows}",
        f"WRITE_BLOOM_FILTER {bool(layout.bloom_filters)}",
        f"DATA_PAGE_SIZE_LIMIT {wanted.page_bytes}",
        f"WRITE_PAGE_INDEX {layout.page_index}",
    ]
    if layout.bloom_filters:  # it has them only beside a dictionary
        options.append(f"DICTIONARY_SIZE_LIMIT {group_rows}")
    body = [
        '"""`table` is a DuckDB relation."""',
        *_sorting(wanted, group_rows / layout.group_rows),
        f"options = {', '.join(options)!r}",
        """target = str(path).replace("'", "''")""",
        """table.query("sorted_rows", f"COPY sorted_rows TO '{target}' ({options})")""",
    ]
    return Script(
        framed(
            ["", "import duckdb"], body, reading_with_pyarrow(wanted, "duckdb.from_arrow(table)")
        ),
        wanted.losses(
            "codecs", "encodings", "chosen bloom_filters", "no_statistics", "file_rows", "int96"
        ),
    )


def _sorting(wanted: Wanted, stretch: float) -> Iterator[str]:
    """Bands grow with the groups, so that each still holds whole ones."""
    if not (order := wanted.layout.order):
        return
    keys = [".".join(map(sql.name, field_path(name, wanted.schema))) for name in order.columns]
    added = {"layout_row": "row_number() OVER ()"}
    if isinstance(order, ZOrder):
        for n, column in enumerate(keys):
            added[f"layout_{n}"] = (
                f"(rank() OVER (ORDER BY {column}) - 1) * {1 << Z_BITS} // count(*) OVER ()"
            )
        bits = "((layout_0 >> n & 1) * 2 + (layout_1 >> n & 1)) << 2 * n"
        keys = [f"list_sum([{bits} FOR n IN range({Z_BITS})])"]
    for n, key in enumerate(order.keys if isinstance(order, SortedBy) else ()):
        if isinstance(key, Bands):
            place = f"row_number() OVER (ORDER BY {', '.join(keys[: n + 1])}, layout_row) - 1"
            keys[n] = f"layout_{n}"
            added[keys[n]] = f"({place}) // {round(key.rows * stretch)}"
    for name, value in added.items():
        yield f"table = table.select({f'*, {value} AS {name}'!r})"
    yield f"table = table.order({', '.join([*keys, 'layout_row'])!r})"
    yield f"table = table.select({f'* EXCLUDE ({", ".join(added)})'!r})"
