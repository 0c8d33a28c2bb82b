"""A plan as pyarrow code to paste."""

import textwrap
from typing import Any

import pyarrow as pa

from ..data.kinds import value_type
from ..layouts.order import Z_BITS, Bands, SortedBy, ZOrder
from ..layouts.parquet import Parquet


def pyarrow_code(layout: Parquet, schema: pa.Schema) -> str:
    """It defines `write(table, path)`. Names go through `repr`, so they stay text."""
    options = {"row_group_size": layout.group_rows, **layout.pyarrow_options(schema)}
    arguments = [_argument(name, value) for name, value in options.items() if value is not None]
    body = [
        *_sorting(layout, schema),
        "pq.write_table(",
        "    table,",
        "    path,",
        *arguments,
        ")",
    ]
    imports = ["import pyarrow as pa", "import pyarrow.compute as pc"] if layout.order else []
    head = [*imports, "import pyarrow.parquet as pq", "", "", "def write(table, path):"]
    return "\n".join([*head, textwrap.indent("\n".join(body), "    ")]) + "\n"


def _sorting(layout: Parquet, schema: pa.Schema) -> list[str]:
    def column(name: str) -> str:
        kind = schema.field(name).type
        if "_view" in str(kind):
            return f'table[{name!r}].cast("large_binary")'
        if kind != value_type(kind):  # pyarrow can't sort dictionaries
            return f"table[{name!r}].cast(table[{name!r}].type.value_type)"
        return f"table[{name!r}]"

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
        "table = table.take(order(keys))",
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
