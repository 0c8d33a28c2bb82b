"""Keys in a footer that describe the table. Their readers trust them over the file itself, so for
a table of several files each is worked out afresh."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

SPARK, PANDAS, GEO = b"org.apache.spark.sql.parquet.row.metadata", b"pandas", b"geo"
# Avro's, Protobuf's and Thrift's schemas. Without one, their readers go by Parquet's own.
OBJECT_MODELS = (b"parquet.avro.", b"avro.schema", b"parquet.proto.", b"thrift.")
SPARK_TYPES = {
    pa.bool_(): "boolean",
    pa.int8(): "byte",
    pa.int16(): "short",
    pa.float32(): "float",
    pa.binary(): "binary",
    pa.timestamp("us", "UTC"): "timestamp",
    pa.timestamp("us"): "timestamp_ntz",
    pa.int32(): "integer",
    pa.int64(): "long",
    pa.float64(): "double",
    pa.date32(): "date",
    pa.string(): "string",
    pa.large_string(): "string",
}
# These describe the schema or the writer, and so differ between the files of a folder.
WRITERS_KEYS = (PANDAS, b"org.apache.", b"parquet.", b"writer.", b"created_by", b"ARROW:")


def described(joint: pa.Schema, parts: Sequence[pa.Schema]) -> pa.Schema:
    """With the parts' metadata, as far as it is true of the whole. Elsewhere the last part's wins."""
    metadata = {key: value for part in parts for key, value in (part.metadata or {}).items()}
    if any(part != joint for part in parts):
        metadata = {k: v for k, v in metadata.items() if not k.startswith(OBJECT_MODELS)}
    for key, merge in ((SPARK, _spark), (PANDAS, _pandas), (GEO, _geo)):
        if key in metadata and any(p != joint or _text(p, key) != metadata[key] for p in parts):
            del metadata[key]
            with suppress(ValueError, KeyError, TypeError):  # the key may hold anything
                metadata[key] = json.dumps(merge(joint, parts)).encode()
    return joint.with_metadata(metadata) if metadata else joint.remove_metadata()


def lasting(metadata: dict[bytes, Any] | None) -> dict[bytes, Any]:
    """That on which files must agree to become one."""
    passing = (*WRITERS_KEYS, *OBJECT_MODELS)
    metadata = {k: v for k, v in (metadata or {}).items() if not k.startswith(passing)}
    with suppress(ValueError, KeyError, TypeError):
        extent = dict.fromkeys(["bbox", "geometry_types"])
        columns = json.loads(metadata[GEO])["columns"]
        metadata[GEO] = {name: column | extent for name, column in columns.items()}
    return metadata


def _spark(joint: pa.Schema, parts: Sequence[pa.Schema]) -> Any:
    known = _still_true(joint, parts, SPARK, "fields", "name")
    fields = [(known.get(f.name) or _spark_field(f)) | {"nullable": f.nullable} for f in joint]
    return {"type": "struct", "fields": fields}


def _spark_field(field: pa.Field) -> dict[str, Any]:
    return {"name": field.name, "type": _spark_type(field.type), "nullable": True, "metadata": {}}


def _spark_type(kind: pa.DataType) -> object:
    """For a partition's column, or one that has been widened."""
    if pa.types.is_struct(kind):
        return {"type": "struct", "fields": list(map(_spark_field, kind.fields))}
    if pa.types.is_list(kind):
        return {"type": "array", "elementType": _spark_type(kind.value_type), "containsNull": True}
    if pa.types.is_decimal128(kind):
        return f"decimal({kind.precision},{kind.scale})"
    return SPARK_TYPES[kind]


def _pandas(joint: pa.Schema, parts: Sequence[pa.Schema]) -> Any:
    last = _documents(parts, PANDAS)[-1][1]
    known = _still_true(joint, parts, PANDAS, "columns", "field_name")
    index = [c for c in last["columns"] if c["field_name"] in last["index_columns"]]
    return last | {"columns": list(({c["field_name"]: c for c in index} | known).values())}


def _geo(joint: pa.Schema, parts: Sequence[pa.Schema]) -> Any:
    documents = [document for _, document in _documents(parts, GEO)]
    for name, column in documents[-1]["columns"].items():
        found = [document["columns"][name] for document in documents]
        found += [{}] * (len(parts) - len(documents))
        # An empty list says that any type may occur.
        kinds = [part.get("geometry_types") or [] for part in found]
        box = _covering([part.get("bbox") or [] for part in found])
        column["geometry_types"] = sorted(set().union(*kinds)) if all(kinds) else []
        column.pop("bbox", None)
        if box:
            column["bbox"] = box
    return documents[-1]


def _covering(boxes: list[list[float]]) -> list[float]:
    """Empty unless all are known, have as many axes, and stay clear of the antimeridian."""
    axes = len(boxes[0]) // 2
    if not axes or any(len(box) != 2 * axes or box[0] > box[axes] for box in boxes):
        return []
    ends = list(zip(*boxes, strict=True))
    return [*map(min, ends[:axes]), *map(max, ends[axes:])]


def _still_true(
    joint: pa.Schema, parts: Sequence[pa.Schema], key: bytes, listed: str, named: str
) -> dict[str, Any]:
    """Each column's entry, from the last part in which it has its final name and type."""
    final = dict(zip(joint.names, joint.types, strict=True))
    entries: dict[str, Any] = {}
    for part, document in _documents(parts, key):
        same = {field.name for field in part if final.get(field.name) == field.type}
        entries |= {entry[named]: entry for entry in document[listed] if entry[named] in same}
    return entries


def _documents(parts: Sequence[pa.Schema], key: bytes) -> list[tuple[pa.Schema, Any]]:
    return [(part, json.loads(text)) for part in parts if (text := _text(part, key))]


def _text(schema: pa.Schema, key: bytes) -> bytes | None:
    return (schema.metadata or {}).get(key)
