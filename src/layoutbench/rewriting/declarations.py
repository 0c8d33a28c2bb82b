"""What a Parquet footer tells other readers, and pyarrow reads past without a word."""

import json
import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..data.kinds import leaf_kinds
from ..layouts.order import SortKey

# pyarrow shows a group's logical type only in the schema's text.
ANNOTATED_GROUP = re.compile(r"group field_id=\S+ (.*) \((?!List\)|Map\))(.*)\) \{$", re.MULTILINE)
INT96_AS = {"Type": "Timestamp", "isAdjustedToUTC": True, "timeUnit": "microseconds"}
HOW_IT_WAS_READ = ("is_from_converted_type", "force_set_converted_type")
DEFAULT_CRS = "OGC:CRS84"


class Wkb(pa.ExtensionType):
    """pyarrow writes Geometry and Geography for a type of this name. It isn't registered: then
    GeoParquet 1, which has neither, would be given them too."""

    def __init__(self, storage: pa.DataType, settings: bytes) -> None:
        self._settings = settings
        super().__init__(storage, "geoarrow.wkb")

    def __arrow_ext_serialize__(self) -> bytes:
        return self._settings

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pa.DataType, settings: bytes) -> Wkb:
        return cls(storage, settings)


def leaves_by_column(footer: pq.FileMetaData) -> dict[str, list[pq.ColumnSchema]]:
    leaves = iter(footer.schema)
    return {
        field.name: [next(leaves) for _ in leaf_kinds(field.type)]
        for field in footer.schema.to_arrow_schema()
    }


def first_loss(
    before: pq.FileMetaData, after: pq.FileMetaData, columns: Sequence[str]
) -> str | None:
    """In words, a type that `before` declares for one of these columns, and `after` doesn't."""
    kept = ANNOTATED_GROUP.findall(str(after.schema))
    for name, kind in ANNOTATED_GROUP.findall(str(before.schema)):
        if (name, kind) not in kept:
            return f"the logical type of {name} ({kind}), which pyarrow doesn't write"
    old, new = leaves_by_column(before), leaves_by_column(after)
    for column in columns:
        for was, now in zip(old[column], new[column], strict=True):
            if now.physical_type == "INT96" and was.physical_type != "INT96":
                return f"the type of {was.path}: other times need INT96, and then all of a file's get it"
            if _declared(was) == _declared(now):
                continue
            return f"the logical type of {was.path} ({was.logical_type}), which pyarrow doesn't write here"
    return None


def has_utc_times(footer: pq.FileMetaData) -> bool:
    """Times of day. pyarrow has one setting for all of a file's."""
    declared = map(_declared, footer.schema)
    return any(kind["Type"] == "Time" and kind["isAdjustedToUTC"] for kind in declared)


def with_geometries(schema: pa.Schema, footers: Sequence[pq.FileMetaData]) -> pa.Schema:
    """The schema to write, for the files' Geometry and Geography columns to stay such."""
    declared = {
        leaf.path: _declared(leaf)
        for footer in footers
        for leaf in footer.schema
        if leaf.logical_type.type in ("GEOMETRY", "GEOGRAPHY")
    }

    def annotated(field: pa.Field) -> pa.Field:
        if not (kind := declared.get(field.name)) or isinstance(field.type, pa.BaseExtensionType):
            return field
        settings = {"crs": kind.get("crs", DEFAULT_CRS)}
        if kind["Type"] == "Geography":
            settings["edges"] = "spherical"
        own = (field.metadata or {}).get(b"ARROW:extension:metadata")
        return field.with_type(Wkb(field.type, own or json.dumps(settings).encode()))

    return pa.schema(map(annotated, schema), schema.metadata)


def sort_keys(footer: pq.FileMetaData) -> tuple[SortKey, ...]:
    """What the first row group claims."""
    claimed = footer.row_group(0).sorting_columns if footer.num_row_groups else ()
    return tuple(
        SortKey(footer.schema.column(key.column_index).path, key.descending, key.nulls_first)
        for key in claimed
    )


def _declared(leaf: pq.ColumnSchema) -> dict[str, Any]:
    """In one form, where the format has two that mean the same."""
    kind = json.loads(leaf.logical_type.to_json())
    if leaf.physical_type == "INT96":
        return INT96_AS
    if kind["Type"] == "None" and leaf.physical_type in ("INT32", "INT64"):
        bits = int(leaf.physical_type.removeprefix("INT"))
        return {"Type": "Int", "bitWidth": bits, "isSigned": True}
    if kind["Type"] == "None":
        return kind | {"physical": leaf.physical_type}
    return {key: value for key, value in kind.items() if key not in HOW_IT_WAS_READ}
