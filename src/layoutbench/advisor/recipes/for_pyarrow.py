"""A layout as pyarrow writes it, with every setting."""

import textwrap
from typing import Any

import pyarrow as pa

from ...data.intake.metadata import PANDAS, SPARK
from ...data.kinds import flat_fields, value_type, without_views
from ...layouts.order import Z_BITS, Bands, SortedBy, ZOrder
from ...layouts.parquet import Parquet
from .script import Script, Wanted, framed, reading_with_pyarrow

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


def script(wanted: Wanted) -> Script:
    """Names go through `repr`, so they stay text."""
    layout, schema = wanted.layout, wanted.schema
    options = {"row_group_size": layout.group_rows, **layout.pyarrow_options(schema)}
    upkeep = (
        STORE_INDEX
        if (layout.order or layout.file_rows) and PANDAS in (schema.metadata or {})
        else []
    )
    if SPARK in (
        schema.metadata or {}
    ):  # pyarrow reads Spark's times as nanoseconds, which it can't
        upkeep = [*TELL_SPARK, *upkeep]
        options["coerce_timestamps"] = "us"
    arguments = [_argument(name, value) for name, value in options.items() if value is not None]
    if keys := [(key.column, "ascending") for key in layout.declaring_order().sorting_columns]:
        arguments += [f"    sorting_columns=pq.SortingColumn.from_ordering(table.schema, {keys}),"]
    writing = ["pq.write_table(", "    table,", "    path,", *arguments, ")"]
    if rows := layout.whole_file_rows:
        writing[1:3] = [
            f"    table.slice(start, {rows}),",
            f'    os.path.join(path, f"part-0-{{start // {rows}:05}}.parquet"),',
        ]
        writing = [
            f"for start in range(0, len(table), {rows}):",
            *(textwrap.indent(line, "    ") for line in writing),
        ]
    imports = (
        ["import pyarrow as pa", "import pyarrow.compute as pc"]
        if layout.order or layout.file_rows
        else []
    )
    imports = [*(["import json"] if upkeep else []), "", *imports, "import pyarrow.parquet as pq"]
    main = reading_with_pyarrow(wanted, to_folder=bool(rows))
    return Script(framed(imports, [*upkeep, *_sorting(layout, schema), *writing], main), [])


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
