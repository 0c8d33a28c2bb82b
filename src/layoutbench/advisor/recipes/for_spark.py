"""A layout as a Spark job."""

from collections.abc import Iterator

from ... import sql
from ...layouts.layout import split_codec
from ...layouts.order import Z_BITS, Bands, SortedBy, ZOrder
from ...layouts.parquet import BLOOM_FALSE_POSITIVES
from .script import UNREADABLE, Script, Wanted, field_path, framed

MAIN = """\
spark = SparkSession.builder.getOrCreate()
# Or month=01 would become month=1.
spark.conf.set("spark.sql.sources.partitionColumnTypeInference.enabled", False)
write(spark.read.parquet(source, mergeSchema=True), out)"""
MOST_GROUP_BYTES = 1 << 29  # so that the number of rows decides


def script(wanted: Wanted) -> Script:
    layout, keys = wanted.layout, list(wanted.layout.partitions or ())
    times = "INT96" if layout.int96 else "TIMESTAMP_MICROS"
    body = [
        '"""`table` is a DataFrame, and `path` becomes a folder. One task sorts each partition."""',
        f'table.sparkSession.conf.set("spark.sql.parquet.outputTimestampType", "{times}")',
        f"partitions = {list(map(sql.spark_name, keys))}",
        "columns, within = [F.col(quoted(name)) for name in table.columns], Window.partitionBy(*partitions)",
        'table = table.withColumn("layout_row", F.monotonically_increasing_id())',
        f"table = table.repartition({'*partitions' if keys else 1})",
        *_sorting(wanted),
        'table = table.sortWithinPartitions(*partitions, *keys, "layout_row").select(columns)',
        "options = {",
        *(f"    {name!r}: {value!r}," for name, value in _options(wanted)),
        "}",
        f"table.write.options(**options).parquet(path, partitionBy={keys or None})",
    ]
    imports = [
        "",
        "from pyspark.sql import SparkSession, Window",
        "from pyspark.sql import functions as F",
        "\n",
        "def quoted(name):",
        """    return "`" + name.replace("`", "``") + "`\"""",
    ]
    return Script(
        framed(imports, body, MAIN if wanted.is_plain else UNREADABLE),
        wanted.losses("codecs", "newer encodings"),
    )


def _options(wanted: Wanted) -> Iterator[tuple[str, object]]:
    layout, (codec, level) = wanted.layout, split_codec(wanted.one_codec)
    # Spark needs a plug-in for brotli.
    yield "compression", {"lz4": "lz4_raw", "brotli": "zstd"}.get(codec, codec)
    if codec == "zstd":
        yield "parquet.compression.codec.zstd.level", level
    yield "parquet.block.size", MOST_GROUP_BYTES
    yield "parquet.block.row.count.limit", layout.group_rows
    yield "parquet.page.size", layout.page_bytes
    yield "parquet.page.row.count.limit", layout.page_rows
    yield "parquet.dictionary.page.size", layout.dictionary_bytes
    if layout.file_rows:
        yield "maxRecordsPerFile", layout.whole_file_rows
    # Spark writes no Bloom filter beside a dictionary.
    plain = [column.path for column in layout.columns if column.encoding != "dictionary"]
    for path in dict.fromkeys([*plain, *layout.bloom_filters]):
        yield f"parquet.enable.dictionary#{path}", False
    for path in layout.bloom_filters:
        yield f"parquet.bloom.filter.enabled#{path}", True
        yield f"parquet.bloom.filter.expected.ndv#{path}", layout.group_rows
        yield f"parquet.bloom.filter.fpp#{path}", BLOOM_FALSE_POSITIVES
    for path in layout.no_statistics:
        yield f"parquet.column.statistics.enabled#{path}", False


def _sorting(wanted: Wanted) -> Iterator[str]:
    def ascending(name: str) -> str:
        return (
            f"F.asc_nulls_last({'.'.join(map(sql.spark_name, field_path(name, wanted.schema)))!r})"
        )

    yield "keys = []"
    match wanted.layout.order:
        case SortedBy(keys) as order:
            for n, (key, name) in enumerate(zip(keys, order.columns, strict=True)):
                yield f"keys.append({ascending(name)})"
                if isinstance(key, Bands):
                    yield 'place = F.row_number().over(within.orderBy(*keys, "layout_row")) - 1'
                    yield f'table = table.withColumn("layout_{n}", F.floor(place / {key.rows}))  # bands'
                    yield f'keys[-1] = "layout_{n}"'
        case ZOrder() as order:
            for n, name in enumerate(order.columns):
                yield f"share = (F.rank().over(within.orderBy({ascending(name)})) - 1) / F.count('*').over(within)"
                yield f'table = table.withColumn("layout_{n}", F.floor(share * {1 << Z_BITS}))'
            bits = "(bit_get(layout_0, {n}) * 2L + bit_get(layout_1, {n})) * {4**n}L"
            yield f'keys.append(F.expr(" + ".join(f"{bits}" for n in range({Z_BITS}))))'
