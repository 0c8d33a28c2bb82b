"""JSON Lines files, read by DuckDB."""

import re
from pathlib import Path

from ... import sql
from ...errors import UserError
from ..batches import Stream
from ..options import CsvOptions
from . import value_parsing
from .limits import MAX_COLUMNS, require_usable_names
from .text_files import AS_IT_IS, ROUNDED, lost_number, typed_rows, unpacked

# DuckDB would take 01-02-03 for a date. With this format it finds none, and we take only ISO's.
NO_DATES = "dateformat='never %Y', timestampformat='never %Y'"
AS_TEXT = ("JSON", "UUID", "TIME", '"NULL"')
END = r"(?=[,)\[]|$)"  # of a type's name, and not of a field's
STRING = r'"([^"\\]|\\.)*"'
NUMBER = r"[:,\[]\s*(-?\d[-+.\deE]*)"
LONG_NUMBER = r"[:,\[]\s*(-?\d(?:[\d.]{15,}|[\d.]*[eE])[-+\deE]*)"


def read_json(path: Path, scratch: Path) -> Stream:
    plain = unpacked(path, scratch)
    file = f"{sql.file(plain)}, hive_partitioning=false, compression='uncompressed'"
    objects = f"read_json_objects({file}, format='auto')"
    with sql.connect_spilling(scratch) as connection:
        keys = f"SELECT DISTINCT unnest(json_keys(json)) FROM {objects} LIMIT {MAX_COLUMNS + 1}"
        names = sorted(name for (name,) in connection.sql(keys).fetchall())
        if not names:
            raise UserError(f"{path} holds no JSON objects. Write one for each row, a line each.")
        require_usable_names(names, path)  # DuckDB would rename them
        described = connection.sql(
            f"DESCRIBE FROM read_json({file}, records=true, sample_size=-1, {NO_DATES}, "
            "map_inference_threshold=-1, field_appearance_threshold=0)"
        ).fetchall()
    types = {name: "VARCHAR" if kind in AS_TEXT else kind for name, kind, *_ in described}

    def source(kinds: list[str]) -> str:
        pairs = zip(map(sql.literal, types), map(sql.literal, kinds), strict=True)
        columns = ", ".join(map(": ".join, pairs))
        ids = ", ".join(f"c{n}" for n in range(len(kinds)))
        return f"read_json({file}, records=true, columns={{{columns}}}) AS rows({ids})"

    lost = _lost_number(objects, scratch)
    if lost and lost.lstrip("-").isdecimal():  # which is lost only if it is among doubles
        spelled = source([_spelling_doubles(kind) for kind in types.values()])
        lost = _lost_number(f"(SELECT to_json(rows) AS json FROM {spelled})", scratch)
    if lost:
        raise UserError(
            f"{path} holds {lost[:80]}, which has more digits than a number keeps. "
            "Put such values in quotes."
        )
    rows = source([re.sub(rf"HUGEINT{END}", "DECIMAL(38, 0)", kind) for kind in types.values()])
    values: dict[str, str | None] = dict.fromkeys(types, AS_IT_IS)
    texts = {n: name for n, name in enumerate(types) if types[name] == "VARCHAR"}
    with value_parsing.stage(rows, texts, path, CsvOptions(), scratch) as columns:
        for column in columns:
            values[column.name] = None if column.is_empty else column.iso() or AS_IT_IS
    return typed_rows(rows, values, scratch)


def _lost_number(objects: str, scratch: Path) -> str | None:
    """At any depth. Few rows are suspects, and only they are worth taking the strings out of."""
    bare = f"regexp_replace(json, '{STRING}', '', 'g')"
    numbers = f"SELECT unnest(regexp_extract_all({bare}, '{NUMBER}', 1)) AS x FROM {objects}"
    long = f"regexp_extract_all(json, '{LONG_NUMBER}', 1)"
    suspects = f"{numbers} WHERE true IN list_transform({long}, lambda x: try({ROUNDED}))"
    return lost_number(numbers, suspects, scratch)


def _spelling_doubles(kind: str) -> str:
    """The type in which doubles keep their digits, and no other number has too many."""
    return re.sub(rf"(U?BIG|HUGE)INT{END}", "DOUBLE", re.sub(rf"DOUBLE{END}", "JSON", kind))
