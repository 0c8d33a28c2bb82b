"""Making one table of files whose schemas differ, losing no row and no value."""

from collections.abc import Iterable

import pyarrow as pa


def unify_schemas(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Match columns by name, whatever its case, and widen their types. The last spelling wins."""
    fields: dict[str, pa.Field] = {}
    for schema in schemas:
        for field in schema:
            earlier = fields.get(field.name.lower(), field)
            fields[field.name.lower()] = pa.field(field.name, _widen(earlier.type, field.type))
    return pa.schema(fields.values())


def conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """Raises `ArrowInvalid` rather than change a value."""
    columns = {name.lower(): batch[name] for name in batch.schema.names}
    absent = pa.nulls(len(batch))
    return pa.record_batch(
        [columns.get(field.name.lower(), absent).cast(field.type) for field in schema], schema
    )


def _widen(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    try:
        both = [pa.schema([("column", kind)]) for kind in (first, second)]
        return pa.unify_schemas(both, promote_options="permissive").field(0).type
    except pa.ArrowTypeError:
        return pa.large_string()  # numbers in one file and words in another
