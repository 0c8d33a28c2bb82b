"""A plan: a Parquet layout, saved as readable JSON."""

import json
import re
from pathlib import Path
from typing import Any, get_args

from ..errors import UserError
from ..storage.files import write_text
from .order import Bands, Order, SortedBy, ZOrder
from .parquet import ColumnLayout, Encoding, Parquet

FORMAT = 2  # 1 is the same without `no_statistics`, `partitions` and `file_rows`
MAX_PLAN_BYTES = 10_000_000
RANGES = {
    "group_rows": (1, 1 << 26),
    "page_rows": (1, 1 << 26),
    "page_bytes": (1, 1 << 30),
    "dictionary_bytes": (1, 1 << 30),
}
CODECS = r"none|snappy|lz4|gzip-[1-9]|brotli-(\d|1[01])|zstd-([1-9]|1\d|2[0-2])"


def as_json(layout: Parquet) -> dict[str, Any]:
    order: object = []
    if isinstance(layout.order, ZOrder):
        order = {"z_order": layout.order.columns}
    elif isinstance(layout.order, SortedBy):
        order = [
            k if isinstance(k, str) else {"column": k.column, "band_rows": k.rows}
            for k in layout.order.keys
        ]
    return {
        "format": FORMAT,
        **({} if layout.partitions is None else {"partitions": layout.partitions}),
        **({"file_rows": layout.file_rows} if layout.file_rows else {}),
        "order": order,
        **{
            name: getattr(layout, name)
            for name in (*RANGES, "codec", "page_index", "bloom_filters", "no_statistics")
        },
        "columns": {c.path: {"encoding": c.encoding, "codec": c.codec} for c in layout.columns},
    }


def save_plan(layout: Parquet, path: Path) -> None:
    """A line for each setting and for each column."""
    plan = as_json(layout)

    def lines(entries: dict[str, Any], indent: str) -> list[str]:
        return [
            f"{indent}{json.dumps({k: v}, ensure_ascii=False)[1:-1]}" for k, v in entries.items()
        ]

    columns = ",\n".join(lines(plan.pop("columns"), "    "))
    entries = [*lines(plan, "  "), f'  "columns": {{\n{columns}\n  }}']
    write_text(path, "{\n" + ",\n".join(entries) + "\n}\n")


def load_plan(path: Path) -> Parquet:
    try:
        if path.stat().st_size > MAX_PLAN_BYTES:
            raise ValueError("it is far larger than one")
        return _from_json(json.loads(path.read_bytes()))
    except OSError as error:
        raise UserError(f"Can't open the plan {path}: {error.strerror}. Check the path.") from error
    except ValueError as error:
        raise UserError(
            f"Can't use {path} as a plan: {error}. Correct it, or make one with `layoutbench advise`."
        ) from error


def _from_json(plan: Any) -> Parquet:
    match plan:
        case {"format": int(version)} if version > FORMAT:
            raise ValueError("it was written by a newer layoutbench, so upgrade to read it")
        case {"format": 1 | 2, **settings}:
            return Parquet(
                **{str(name): _setting(str(name), value) for name, value in settings.items()}
            )
    raise ValueError(f'it has no "format": {FORMAT}')


def _setting(name: str, value: Any) -> Any:
    match name, value:
        case "order", _:
            return _order(value)
        case _, int() if name in RANGES and RANGES[name][0] <= value <= RANGES[name][1]:
            return value
        case "file_rows", int() if 1 <= value < 1 << 62:
            return value
        case "codec", str() if re.fullmatch(CODECS, value):
            return value
        case "page_index", bool():
            return value
        case "bloom_filters" | "no_statistics" | "partitions", list() if all(
            isinstance(column, str) for column in value
        ):
            return tuple(value)
        case "columns", dict():
            return tuple(_column(path, settings) for path, settings in value.items())
    raise ValueError(f"it can't have {name} = {json.dumps(value)}")


def _column(path: str, settings: Any) -> ColumnLayout:
    match settings:
        case {"encoding": encoding, "codec": codec, **others} if (
            encoding in get_args(Encoding) and not others
        ):
            return ColumnLayout(path, encoding, _setting("codec", codec))
    raise ValueError(
        f"{path} needs a codec, and an encoding out of {', '.join(get_args(Encoding))}"
    )


def _order(order: Any) -> Order:
    def key(found: Any) -> str | Bands:
        match found:
            case str():
                return found
            case {"column": str(column), "band_rows": int(rows)} if 1 <= rows < 1 << 62:
                return Bands(column, rows)
        raise ValueError(f"its order can't have the key {json.dumps(found)}")

    match order:
        case {"z_order": [str(first), str(second)]}:
            return ZOrder(first, second)
        case list():
            return SortedBy(*map(key, order)) if order else None
    raise ValueError(f"its order can't be {json.dumps(order)}")
