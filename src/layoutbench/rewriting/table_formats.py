"""A new Delta Lake or Iceberg table like the input's, over files that are written and verified."""

import json
import logging
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ..data.batches import Rows, Stream, chained
from ..data.intake.snapshots import DeltaSnapshot, IcebergSnapshot, Snapshot
from ..errors import UserError
from ..layouts.partitions import split
from ..progress import Progress
from .job import Job
from .verify import fingerprint

# Others may rest on the input's history or protocol, which a new table doesn't share.
DELTA_PROPERTIES = (
    "delta.appendOnly",
    "delta.checkpointInterval",
    "delta.dataSkippingNumIndexedCols",
    "delta.deletedFileRetentionDuration",
    "delta.enableChangeDataFeed",
    "delta.enableDeletionVectors",
    "delta.logRetentionDuration",
)
# These name the input's places and field ids.
ICEBERG_OWN = (
    "write.data.path",
    "write.metadata.path",
    "schema.name-mapping.default",
    "py-io-impl",
)
log = logging.getLogger("layoutbench")


def write_new_table(job: Job, old: Snapshot, target: Path, final: str, progress: Progress) -> int:
    """`target` will be moved to the location `final`. Each file is verified against its partition,
    and then the table as its own library reads it. Returns the number of rows."""
    progress("Rewriting partitions", 0)
    with old.explained():
        if isinstance(old, DeltaSnapshot):
            rows = _delta(job, old, target)
        else:
            assert isinstance(old, IcebergSnapshot)
            rows = _iceberg(job, old, target, final)
    expected = fingerprint(rows)
    progress("Verifying", 0)
    new = type(old)(target)
    if new.schema != old.schema or fingerprint(new.staged(job.scratch)) != expected:
        raise UserError(f"The new table differs from {job.data}, so nothing was kept.")
    return expected["rows"]


def _delta(job: Job, old: DeltaSnapshot, target: Path) -> Rows:
    """Returns the input's rows."""
    import deltalake

    metadata, schema = old.table.metadata(), old.table.schema()
    properties = metadata.configuration
    if '"delta.' in schema.to_json() or any(p.startswith("delta.constraints.") for p in properties):
        raise UserError(
            f"{old.root} has constraints, generated columns or column mapping, which a new table "
            "would lose. Name OUT.parquet for its rows alone, or optimise it with the tool that wrote it."
        )
    lost = [p for p in properties if p.startswith("delta.") and p not in DELTA_PROPERTIES]
    if lost:
        log.warning(f"The new table doesn't have these properties: {', '.join(lost)}.")
    rows = old.staged(job.scratch)
    parts = split(rows, old.keys, job.scratch) if old.keys else [(Path(), rows)]
    for folder, part in parts:
        job.write(part, [], target / folder, constant=frozenset(old.keys))
    keys = deltalake.Schema([next(f for f in schema.fields if f.name == key) for key in old.keys])
    deltalake.convert_to_deltalake(
        target,
        partition_by=keys if old.keys else None,
        partition_strategy="hive" if old.keys else None,
        name=metadata.name,
        description=metadata.description,
        configuration={name: value for name, value in properties.items() if name not in lost},
    )
    # It takes the schema from the files, and so would move the partitions' columns to the end.
    (commit,) = (target / "_delta_log").glob("*.json")
    actions = list(map(json.loads, commit.read_bytes().splitlines()))
    for action in actions:
        if "metaData" in action:
            action["metaData"] |= {
                "schemaString": schema.to_json(),
                "partitionColumns": list(old.keys),
            }
    commit.write_text("\n".join(map(json.dumps, actions)), "utf-8")
    return rows


def _iceberg(job: Job, old: IcebergSnapshot, target: Path, location: str) -> Rows:
    """Returns the input's rows."""
    from pyiceberg.catalog.memory import InMemoryCatalog
    from pyiceberg.io import pyarrow as arrow_io
    from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
    from pyiceberg.table.sorting import UNSORTED_SORT_ORDER

    from ..data.intake.iceberg_io import MovedFiles

    source = old.table
    if any(spec != source.spec().spec_id for spec, _ in old.partitions):
        raise UserError(
            f"{old.root} has files from before its partitions were changed. Rewrite those with the "
            "tool that wrote it, or name OUT.parquet for its rows alone."
        )
    parts = old.staged_partitions(job.scratch)
    properties = {k: v for k, v in source.properties.items() if k not in ICEBERG_OWN}
    settings = {
        "location": location,
        "folder": str(target),
        "py-io-impl": f"{MovedFiles.__module__}.MovedFiles",
    }
    with InMemoryCatalog("new", warehouse=location, **settings) as catalogue:
        catalogue.create_namespace("new")
        table = catalogue.create_table(
            "new.t", source.schema(), location, source.spec(), UNSORTED_SORT_ORDER,
            properties | {"format-version": str(source.format_version)},
        )  # fmt: skip
        schema, spec = table.schema(), table.spec()
        statistics = partial(
            arrow_io.data_file_statistics_from_parquet_metadata,
            stats_columns=arrow_io.compute_statistics_plan(schema, table.properties),
            parquet_column_mapping=arrow_io.parquet_path_to_id_mapping(schema),
        )
        with table.transaction() as change, change.update_snapshot().fast_append() as append:
            for (_, partition), part in zip(old.partitions, parts, strict=True):
                if not part.rows:
                    continue
                folder = target / "data" / spec.partition_to_path(partition, schema)
                for path in job.write(_with_ids(part, schema.as_arrow()), [], folder).paths:
                    append.append_data_file(
                        DataFile.from_args(
                            content=DataFileContent.DATA,
                            file_path=f"{location}/{path.relative_to(target).as_posix()}",
                            file_format=FileFormat.PARQUET,
                            partition=partition,
                            file_size_in_bytes=path.stat().st_size,
                            spec_id=spec.spec_id,
                            **statistics(pq.read_metadata(path)).to_serialized_dict(),
                        )
                    )
    (target / "metadata/version-hint.text").write_text(Path(table.metadata_location).name)
    return chained(old.schema, parts)


def _with_ids(rows: Rows, schema: pa.Schema) -> Rows:
    """Iceberg's readers find columns by the ids in the fields' metadata, which `==` passes over."""
    return Stream(
        schema,
        lambda names: (b.cast(pa.schema(map(schema.field, names))) for b in rows.batches(names)),
    )
