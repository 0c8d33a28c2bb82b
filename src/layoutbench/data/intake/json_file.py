"""JSON Lines files, read by DuckDB."""

from pathlib import Path

from ... import sql
from ...errors import UserError
from ..batches import Stream
from ..options import CsvOptions
from . import spellings
from .limits import MAX_COLUMNS, require_usable_names
from .text_files import require_every_digit, typed_rows, unpacked

# DuckDB would take 01-02-03 for a date. With this format it finds none, and we take only ISO's.
NO_DATES = "dateformat='never %Y', timestampformat='never %Y'"
AS_TEXT = ("JSON", "UUID", "TIME")


def read_json(path: Path, scratch: Path) -> Stream:
    file = (
        f"{sql.file(unpacked(path, scratch))}, hive_partitioning=false, compression='uncompressed'"
    )
    with sql.connect_spilling(scratch) as connection:
        keys = (
            f"SELECT DISTINCT unnest(json_keys(json)) FROM read_json_objects({file}, format='auto')"
        )
        names = sorted(
            name for (name,) in connection.sql(f"{keys} LIMIT {MAX_COLUMNS + 1}").fetchall()
        )
        if not names:
            raise UserError(f"{path} holds no JSON objects. Write one for each row, a line each.")
        require_usable_names(names, path)  # DuckDB would rename them
        described = connection.sql(
            f"DESCRIBE FROM read_json({file}, records=true, sample_size=-1, {NO_DATES}, "
            "map_inference_threshold=-1, field_appearance_threshold=0)"
        ).fetchall()
        types = {name: "VARCHAR" if kind in AS_TEXT else kind for name, kind, *_ in described}
        ids = {name: f"c{n}" for n, name in enumerate(types)}

        def source(types: dict[str, str]) -> str:
            columns = ", ".join(f"{sql.literal(n)}: {sql.literal(k)}" for n, k in types.items())
            return f"read_json({file}, records=true, columns={{{columns}}}) AS rows({', '.join(ids.values())})"

        values: dict[str, str | None] = {
            name: f"{id}::DECIMAL(38, 0)" if types[name] == "HUGEINT" else id
            for name, id in ids.items()
        }
        if texts := [name for name, kind in types.items() if kind in ("VARCHAR", '"NULL"')]:
            types |= dict.fromkeys(texts, "VARCHAR")
            spellings.stage(connection, source(types), [ids[name] for name in texts], scratch)
            for name in texts:
                column = spellings.Column(connection, ids[name], name, path, CsvOptions())
                values[name] = None if column.is_empty else column.iso() or column.id

    def on_huge(name: str) -> None:
        as_text = source(types | {name: "VARCHAR"})
        require_every_digit(
            as_text, ids[name], f"In {path}, {name}", "Put such values in quotes", scratch
        )

    return typed_rows(f"FROM {source(types)}", values, scratch, on_huge)
