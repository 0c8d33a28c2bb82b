"""A layout as far as Delta Lake's and Iceberg's own clustering can make it, in Spark SQL."""

from collections.abc import Iterator

from sqlglot import exp

from ... import sql
from ...layouts.layout import split_codec
from ...layouts.order import Bands, SortedBy
from .script import TITLE, Script, Wanted, field_path

TABLE = "your_table"
MOST_CLUSTERING_KEYS = 4
HEADING = f"-- {TITLE}, in Spark SQL. It changes {TABLE} in place."


def delta(wanted: Wanted) -> Script:
    layout, keys = wanted.layout, _keys(wanted)
    settings = {
        "spark.sql.parquet.compression.codec": split_codec(wanted.one_codec)[0],
        "parquet.block.size": _group_bytes(wanted),
    }
    statements = [f"SET {name} = {value}" for name, value in settings.items()]
    if keys and not layout.partitions:  # liquid clustering takes the place of partitions
        statements.append(
            f"ALTER TABLE {TABLE} CLUSTER BY ({', '.join(keys[:MOST_CLUSTERING_KEYS])})"
        )
        statements.append(f"OPTIMIZE {TABLE} FULL")
    else:
        statements.append(f"OPTIMIZE {TABLE}" + (f" ZORDER BY ({', '.join(keys)})" if keys else ""))
    order = ["the order itself, for which it has a curve of the same columns"] if keys else []
    return _script(
        statements,
        order + wanted.losses("codecs", "encodings", "bloom_filters", "no_statistics", "file_rows"),
    )


def iceberg(wanted: Wanted) -> Script:
    order, keys = wanted.layout.order, _keys(wanted)
    properties = ",\n  ".join(
        f"{_text(name)} = {_text(value)}" for name, value in _properties(wanted)
    )
    statements = [f"ALTER TABLE {TABLE} SET TBLPROPERTIES (\n  {properties}\n)"]
    is_plain = isinstance(order, SortedBy) and not any(
        isinstance(k, Bands) for k in order.keys[:-1]
    )
    strategy = ""
    if keys and is_plain:
        statements.append(f"ALTER TABLE {TABLE} WRITE ORDERED BY {', '.join(keys)}")
        strategy = ", strategy => 'sort'"
    elif keys:
        strategy = f", strategy => 'sort', sort_order => {_text(f'zorder({", ".join(keys)})')}"
    statements.append(
        f"CALL system.rewrite_data_files(table => '{TABLE}'{strategy}, options => map('rewrite-all', 'true'))"
    )
    curve = (
        ["the order itself, for which it has a Z-order of the same columns"]
        if keys and not is_plain
        else []
    )
    return _script(statements, curve + wanted.losses("codecs", "encodings", "no_statistics"))


def _properties(wanted: Wanted) -> Iterator[tuple[str, object]]:
    layout, (codec, level) = wanted.layout, split_codec(wanted.one_codec)
    yield "write.parquet.compression-codec", codec.replace("none", "uncompressed")
    if level:
        yield "write.parquet.compression-level", level
    yield "write.parquet.row-group-size-bytes", _group_bytes(wanted)
    yield "write.parquet.page-row-limit", layout.page_rows
    if layout.file_rows:
        yield "write.target-file-size-bytes", round(layout.file_rows * wanted.row_bytes)
    for path in layout.bloom_filters:
        yield f"write.parquet.bloom-filter-enabled.column.{path}", "true"


def _script(statements: list[str], loses: list[str]) -> Script:
    code = "".join(f"{statement};\n" for statement in statements)
    return Script(f"{HEADING}\n{code}", [*loses, "a row group’s exact rows"])


def _group_bytes(wanted: Wanted) -> int:
    return round(wanted.layout.group_rows * wanted.row_bytes)


def _keys(wanted: Wanted) -> list[str]:
    names = wanted.layout.order.columns if wanted.layout.order else ()
    return [".".join(map(sql.spark_name, field_path(name, wanted.schema))) for name in names]


def _text(value: object) -> str:
    return exp.Literal.string(value).sql("spark")
