"""Making one table of files whose schemas differ, losing no row and no value."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from ..errors import UserError
from .kinds import is_text, value_type


def unify_schemas(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Match columns by name, whatever its case, and widen their types. The last file's spelling
    wins."""
    schemas = list(schemas)
    by_name: dict[str, list[pa.Field]] = {}
    for schema in schemas:
        for field in schema:
            by_name.setdefault(field.name.lower(), []).append(field)
    fields = []
    for found in by_name.values():
        kind = found[0].type
        for field in found[1:]:
            kind = _widen(kind, field.type)
        nullable = len(found) < len(schemas) or any(field.nullable for field in found)
        fields.append(found[-1].with_type(kind).with_nullable(nullable))
    return pa.schema(fields)


def turned_to_text(own: pa.Schema, joint: pa.Schema) -> list[str]:
    texts = {field.name.lower() for field in joint if is_text(field.type)}
    typed = (f for f in own if not is_text(value_type(f.type)) and f.type != pa.null())
    return [field.name for field in typed if field.name.lower() in texts]


def conform(batch: pa.RecordBatch, schema: pa.Schema, file: Path) -> pa.RecordBatch:
    columns = {name.lower(): batch[name] for name in batch.schema.names}
    arrays = []
    for field in schema:
        found = columns.get(field.name.lower())
        try:
            arrays.append(
                pa.nulls(len(batch), field.type) if found is None else found.cast(field.type)
            )
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
            raise UserError(
                f"Can't read every value of {file}: the other files make {field.name} a column of "
                f"{field.type}, which can't hold them ({error}). Leave that file out."
            ) from error
    return pa.record_batch(arrays, schema=schema)


def _widen(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    if first == second:
        return first
    kinds = list(map(value_type, (first, second)))
    if all(getattr(kind, "tz", None) for kind in kinds) and kinds[0].tz != kinds[1].tz:
        kinds = [pa.timestamp(kind.unit, "UTC") for kind in kinds]
    if any(map(pa.types.is_decimal, kinds)) and any(map(pa.types.is_floating, kinds)):
        return pa.large_string()  # pyarrow would round the decimals
    if any(map(pa.types.is_timestamp, kinds)):
        kinds = [pa.timestamp("ms") if pa.types.is_date(kind) else kind for kind in kinds]
    try:
        both = [pa.schema([("column", kind)]) for kind in kinds]
        return pa.unify_schemas(both, promote_options="permissive").field(0).type
    except pa.ArrowTypeError, pa.ArrowInvalid:
        return pa.large_string()  # numbers in one file and words in another
