"""A layout as Polars' `sink_parquet`."""

from collections.abc import Iterator

from ...layouts.layout import split_codec
from ...layouts.order import Z_BITS, Bands, SortedBy, ZOrder
from .script import Script, Wanted, field_path, framed, reading_with_pyarrow


def script(wanted: Wanted) -> Script:
    layout, (codec, level) = wanted.layout, split_codec(wanted.one_codec)
    body = [
        '"""`table` is a LazyFrame."""',
        *_sorting(wanted),
        "table.sink_parquet(",
        "    path,",
        f"    compression={codec.replace('none', 'uncompressed')!r},",
        *([f"    compression_level={level},"] if level else []),
        f"    row_group_size={layout.group_rows},",
        f"    data_page_size={wanted.page_bytes},",
        ")",
    ]
    return Script(
        framed(
            ["", "import polars as pl"], body, reading_with_pyarrow(wanted, "pl.LazyFrame(table)")
        ),
        wanted.losses(
            "codecs", "encodings", "bloom_filters", "no_statistics", "file_rows", "int96"
        ),
    )


def _sorting(wanted: Wanted) -> Iterator[str]:
    def column(name: str) -> str:
        top, *fields = field_path(name, wanted.schema)
        # By position, since Polars takes some names for patterns.
        is_pattern = top == "*" or top.startswith("^")
        found = f"pl.nth({wanted.schema.names.index(top)})" if is_pattern else f"pl.col({top!r})"
        return found + "".join(f".struct[{field!r}]" for field in fields)

    match wanted.layout.order:
        case SortedBy(keys) as order:
            yield "keys = []"
            for key, name in zip(keys, order.columns, strict=True):
                yield f"keys.append({column(name)})"
                if isinstance(key, Bands):
                    yield "places = pl.arg_sort_by(keys, nulls_last=True, maintain_order=True).arg_sort()"
                    yield f"keys[-1] = places // {key.rows}  # bands"
        case ZOrder() as order:
            for letter, values in zip("ab", map(column, order.columns), strict=True):
                yield f'{letter} = ({values}.rank("min") - 1).fill_null({values}.count()).cast(pl.Int64)'
                yield f"{letter} = {letter} * {1 << Z_BITS} // pl.len()"
            yield f"keys = [sum((a // 2**n % 2 * 2 + b // 2**n % 2) * 4**n for n in range({Z_BITS}))]"
        case _:
            return
    yield "table = table.sort(keys, nulls_last=True, maintain_order=True)"
