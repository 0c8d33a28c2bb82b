"""Families of Arrow types."""

from collections.abc import Callable, Collection, Iterable, Iterator

import pyarrow as pa


def value_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_time(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) or pa.types.is_date(kind)


def is_number(kind: pa.DataType) -> bool:
    """Of a width that engines compute with."""
    return (
        pa.types.is_integer(kind)
        or pa.types.is_decimal128(kind)
        or kind in (pa.float32(), pa.float64())
    )


def mapped(kind: pa.DataType, leaf: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    """The same nesting, with other leaves, and without extension types."""
    if isinstance(kind, pa.BaseExtensionType):
        return mapped(kind.storage_type, leaf)

    def inner(field: pa.Field) -> pa.Field:
        return field.with_type(mapped(field.type, leaf))

    if pa.types.is_struct(kind):
        return pa.struct(map(inner, kind.fields))
    if pa.types.is_map(kind):
        return pa.map_(inner(kind.key_field), inner(kind.item_field))
    if pa.types.is_large_list(kind):
        return pa.large_list(inner(kind.value_field))
    if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.list_(inner(kind.value_field), getattr(kind, "list_size", -1))
    return leaf(kind)


def leaf_kinds(kind: pa.DataType) -> Iterator[pa.DataType]:
    """The type itself, or those at the bottom of its nesting."""
    if isinstance(kind, pa.BaseExtensionType):
        yield from leaf_kinds(kind.storage_type)
    elif kind.num_fields:
        for n in range(kind.num_fields):
            yield from leaf_kinds(kind.field(n).type)
    else:
        yield kind


def by_lower_name(schema: Iterable[pa.Field]) -> dict[str, pa.Field]:
    """Columns match whatever their case, as in SQL."""
    return {field.name.lower(): field for field in schema}


def field_names(fields: Iterable[pa.Field]) -> Iterator[str]:
    """At every level."""
    for field in fields:
        yield field.name
        yield from field_names(map(field.type.field, range(field.type.num_fields)))


def without_views(schema: pa.Schema) -> pa.Schema:
    """pyarrow can't take from, filter or sort views of text and bytes."""
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    fields = (
        f.with_type(mapped(f.type, lambda kind: plain.get(kind, kind)))
        if "_view" in str(f.type)
        else f
        for f in schema
    )
    return pa.schema(fields, schema.metadata)


def leaf_arrays(array: pa.Array) -> Iterator[pa.Array]:
    """The array itself, or those at the bottom of its nesting."""
    if not array.type.num_fields:
        yield array
        return
    for child in array.flatten() if pa.types.is_struct(array.type) else [array.values]:
        yield from leaf_arrays(child)


def flat_fields(fields: Iterable[pa.Field]) -> Iterator[pa.Field]:
    """With each struct's fields in its place, named as in `address.city`."""
    for field in fields:
        yield from flat_fields(field.flatten()) if pa.types.is_struct(field.type) else [field]


def flattened(rows: pa.Table | pa.RecordBatch) -> pa.Table:
    """With the columns of `flat_fields`."""
    table = pa.table(rows)
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def is_inside(path: str, outer: str) -> bool:
    return f"{path}.".startswith(f"{outer}.")


def columns_holding(schema: pa.Schema, paths: Collection[str]) -> list[str]:
    return [name for name in schema.names if any(is_inside(path, name) for path in paths)]
