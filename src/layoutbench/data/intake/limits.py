"""Tables that layoutbench doesn't take."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from ...errors import UserError

MAX_COLUMNS = 5_000
MAX_NESTING = 30


def require_usable_names(names: Sequence[str], path: Path) -> None:
    """SQL engines take names that differ only by case for the same."""
    if not names:
        raise UserError(f"{path} has no columns. Check what wrote it.")
    if len(names) > MAX_COLUMNS:
        raise UserError(
            f"{path} has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Write a copy with those that you query."
        )
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.get(name.lower())) is not None:
            which = (
                f"named {name!r}"
                if name == other
                else f"{other!r} and {name!r} that differ only by case"
            )
            raise UserError(
                f"{path} has two columns {which}, which engines can't tell apart. Rename one."
            )
        seen[name.lower()] = name


def require_usable_schema(schema: pa.Schema, path: Path) -> None:
    require_usable_names(schema.names, path)
    for field in schema:
        level, depth = [field.type], 0
        while level := [kind.field(n).type for kind in level for n in range(kind.num_fields)]:
            depth += 1
            if depth > MAX_NESTING:
                raise UserError(
                    f"In {path}, {field.name} is nested over {MAX_NESTING} levels deep. "
                    "Flatten it, or write a copy without it."
                )
