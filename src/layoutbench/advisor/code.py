"""A layout as a script that needs no layoutbench."""

import textwrap
from typing import Any

import pyarrow as pa

from ..data.intake.metadata import PANDAS, SPARK
from ..data.intake.table_logs import READABLE
from ..data.kinds import flat_fields, value_type, without_views
from ..layouts.order import Z_BITS, Bands, SortedBy, ZOrder
from ..layouts.parquet import Parquet

CODE_TITLE = '"""The layout that layoutbench advised.'
SCRIPT = (
    CODE_TITLE
    + """ Run it with two paths: the table, and where to write it.\"\"\"

import os
import sys
{imports}


def write(table, path):
{body}


if __name__ == "__main__":
    import pyarrow.dataset

    source, out = sys.argv[1:]
    if os.path.lexists(out):
        sys.exit(f"{{out}} exists. Choose another name.")
{main}
"""
)
ONE_FILE = """\
    write(pyarrow.dataset.dataset(source, format={0!r}, partitioning="hive").to_table(), out)"""
EACH_PARTITION = """\
    files = pyarrow.dataset.dataset(source, format={0!r}).files
    for folder in sorted(set(map(os.path.dirname, files))):
        own = [path for path in files if os.path.dirname(path) == folder]
        os.makedirs(to := os.path.join(out, os.path.relpath(folder, source)))
        table = pyarrow.dataset.dataset(own, format={0!r}).to_table()
        write(table, os.path.join(to, "part-0.parquet"))"""
WITH_A_LOG = """\
    sys.exit("The table has a log. Call write() for each of its partitions in your own job.")"""
DEFAULTS = {
    "pyarrow": ("import pyarrow.parquet as pq", "pq.write_table(table, path)"),
    "polars": ("import polars as pl", "pl.from_arrow(table).rechunk().write_parquet(path)"),
    "duckdb": ("import duckdb", "duckdb.from_arrow(table).write_parquet(str(path))"),
}
STORE_INDEX = """\
match table.schema.pandas_metadata:  # a RangeIndex is only metadata, and wouldn't move with its rows
    case {"index_columns": [{"start": start, "stop": stop, "step": step, "name": name}]} as pandas if (
        (name, start, step) != (None, 0, 1) and len(range(start, stop, step)) == len(table)
    ):
        field = name if isinstance(name, str) and name not in table.schema.names else "__index_level_0__"
        pandas["index_columns"] = [field]
        pandas["columns"].append(dict(name=name, field_name=field, pandas_type="int64", numpy_type="int64", metadata=None))
        table = table.append_column(field, pa.arange(start, stop, step))
        table = table.replace_schema_metadata(table.schema.metadata | {b"pandas": json.dumps(pandas)})
""".splitlines()
TELL_SPARK = """\
key = b"org.apache.spark.sql.parquet.row.metadata"  # Spark goes by it, and it lacks partitions' columns
spark = json.loads(table.schema.metadata[key])
for field in list(table.schema)[len(spark["fields"]) :]:
    kind = "integer" if "values=int32" in str(field.type) else "string"
    spark["fields"].append(dict(name=field.name, type=kind, nullable=True, metadata={}))
table = table.replace_schema_metadata(table.schema.metadata | {key: json.dumps(spark)})
""".splitlines()
TAKE_VIEWS = """\
# pyarrow can't take from views of text, so such columns pass through the types that Parquet gives.
pq.write_table(table[:0], empty := pa.BufferOutputStream(), store_schema=False)
plain = pq.ParquetFile(empty.getvalue(), binary_type=pa.large_binary()).schema_arrow
fields = [new if "_view" in str(old.type) else old for old, new in zip(table.schema, plain)]
table = table.cast(pa.schema(fields)).take(order(keys)).cast(table.schema)
""".splitlines()


def default_code(writer: str, source_format: str, in_folders: bool) -> str:
    imports, line = DEFAULTS[writer]
    main = (EACH_PARTITION if in_folders else ONE_FILE).format(source_format)
    return SCRIPT.format(imports=f"\n{imports}", body=f"    {line}", main=main)


def pyarrow_code(layout: Parquet, schema: pa.Schema, source_format: str = "parquet") -> str:
    """It defines `write(table, path)`. Names go through `repr`, so they stay text."""
    options = {"row_group_size": layout.group_rows, **layout.pyarrow_options(schema)}
    upkeep = STORE_INDEX if layout.order and PANDAS in (schema.metadata or {}) else []
    if SPARK in (
        schema.metadata or {}
    ):  # pyarrow reads Spark's times as nanoseconds, which it can't
        upkeep = [*TELL_SPARK, *upkeep]
        options["coerce_timestamps"] = "us"
    arguments = [_argument(name, value) for name, value in options.items() if value is not None]
    if keys := [(key.column, "ascending") for key in layout.declaring_order().sorting_columns]:
        arguments += [f"    sorting_columns=pq.SortingColumn.from_ordering(table.schema, {keys}),"]
    body = [
        *upkeep,
        *_sorting(layout, schema),
        "pq.write_table(",
        "    table,",
        "    path,",
        *arguments,
        ")",
    ]
    imports = ["import pyarrow as pa", "import pyarrow.compute as pc"] if layout.order else []
    imports = [*(["import json"] if upkeep else []), "", *imports, "import pyarrow.parquet as pq"]
    lines = textwrap.indent("\n".join(body), "    ")
    main = (EACH_PARTITION if layout.partitions else ONE_FILE).format(source_format)
    main = WITH_A_LOG if source_format in READABLE else main
    return SCRIPT.format(imports="\n".join(imports), body=lines, main=main)


def _sorting(layout: Parquet, schema: pa.Schema) -> list[str]:
    def column(name: str) -> str:
        kind = next(field.type for field in (*schema, *flat_fields(schema)) if field.name == name)
        values = f"table{'.flatten()' * (0 if name in schema.names else name.count('.'))}[{name!r}]"
        if "_view" in str(kind):
            return f'{values}.cast("large_binary")'
        if kind != value_type(kind):  # pyarrow can't sort dictionaries
            return f"{values}.cast({values}.type.value_type)"
        return values

    match layout.order:
        case SortedBy(keys) as order:
            lines = ["keys = []"]
            for key, name in zip(keys, order.columns, strict=True):
                lines.append(f"keys.append({column(name)})")
                if isinstance(key, Bands):
                    lines.append(
                        f"keys[-1] = order(keys).to_numpy().argsort() // {key.rows}  # bands"
                    )
        case ZOrder(first, second):
            rank = '(pc.rank({}, tiebreaker="min").to_numpy() - 1) * {} // len(table)'
            lines = [
                f"a = {rank.format(column(first), 1 << Z_BITS)}",
                f"b = {rank.format(column(second), 1 << Z_BITS)}",
                f"keys = [sum(((a >> n & 1) * 2 + (b >> n & 1)) << 2 * n for n in range({Z_BITS}))]",
            ]
        case _:
            return []
    return [
        "def order(keys):",
        "    names = [str(n) for n in range(len(keys))]",
        '    return pc.sort_indices(pa.table(keys, names), [(n, "ascending") for n in names])',
        "",
        *lines,
        *(["table = table.take(order(keys))"] if schema == without_views(schema) else TAKE_VIEWS),
    ]


def _argument(name: str, value: Any) -> str:
    text = repr(value)
    if len(text) > 70:
        items = (
            [f"{k!r}: {v!r}" for k, v in value.items()]
            if isinstance(value, dict)
            else list(map(repr, value))
        )
        rows = [""]
        for item in items:
            if rows[-1] and len(rows[-1]) + len(item) > 84:
                rows.append("")
            rows[-1] += f"{item}, "
        text = text[0] + "".join(f"\n        {row.rstrip()}" for row in rows) + f"\n    {text[-1]}"
    return f"    {name}={text},"
