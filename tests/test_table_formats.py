"""Delta Lake and Iceberg tables as DATA: their live rows, and new tables of the same kind."""

import base64
import json
import shutil
import struct
from pathlib import Path

import deltalake
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from pyiceberg import manifest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable
from pyroaring import BitMap64
from support import command, sales

import layoutbench
from layoutbench import UserError
from layoutbench.data.intake.snapshots import IcebergSnapshot
from layoutbench.storage.files import files_in

ROWS = sales(6_000).append_column(
    "to", pa.array({"zip": n % 90, "tags": [n]} for n in range(6_000))
)
LIVE = ROWS.filter(pc.field("shop") != 3).to_pylist()
ONE_CUSTOMER = "SELECT count(*), sum(amount) FROM t WHERE customer_id = 43"


def delta(path, **properties):
    deltalake.write_deltalake(
        path, ROWS[:3_000], partition_by=["region"], name="sales", configuration=properties
    )
    deltalake.write_deltalake(path, ROWS[3_000:], mode="append")
    deltalake.DeltaTable(path).delete("shop = 3")
    return path


def iceberg(path):
    with SqlCatalog("local", uri="sqlite:///:memory:", warehouse=str(path.parent)) as catalogue:
        catalogue.create_namespace("default")
        table = catalogue.create_table(
            "default.t", ROWS.schema, str(path), properties={"owner": "sales"}
        )
        with table.update_spec() as spec:
            spec.add_identity("region")
        table.append(ROWS[:3_000])
        table.append(ROWS[3_000:])
        table.delete("shop = 3")
    return path


def by_its_library(path):
    if (path / "_delta_log").exists():
        rows = pa.table(deltalake.DeltaTable(path).scan())
    else:
        rows = StaticTable.from_metadata(str(path)).scan().to_arrow()
    assert rows.schema.names == ROWS.schema.names
    return sorted(rows.to_pylist(), key=lambda row: row["sold"])


@pytest.fixture(params=[delta, iceberg])
def table(request, tmp_path):
    return request.param(tmp_path / "table")


def test_a_table_goes_through_advise_and_rewrite_with_exactly_its_live_rows(
    table, tmp_path, replay
):
    before = {path: path.read_bytes() for path in files_in(table)}
    replay()
    advice = layoutbench.advise(
        table,
        queries=[ONE_CUSTOMER],
        engines=["duckdb"],
        goal="size",
        budget=60,
        workspace=tmp_path,
    )
    assert (advice.rows, advice.before.label) == (len(LIVE), "your table as it is")
    command(tmp_path, *advice.command[1:])
    assert by_its_library(tmp_path / "OUT") == LIVE
    written = sum(path.stat().st_size for path in (tmp_path / "OUT").rglob("*.parquet"))
    assert written == pytest.approx(advice.after.bytes, rel=0.05)
    assert {path: path.read_bytes() for path in files_in(table)} == before


@pytest.mark.slow
def test_real_engines_time_a_tables_live_files(table, tmp_path):
    advice = layoutbench.advise(
        table, queries=[ONE_CUSTOMER, "FROM t WHERE shop < 5"], budget=5, workspace=tmp_path
    )
    assert (advice.before.label, len(advice.defaults) > 0) == ("your table as it is", True)
    assert not [note for note in advice.notes if "left out" in note]


def test_the_new_table_has_the_partitions_properties_and_statistics(tmp_path):
    layoutbench.rewrite(
        delta(tmp_path / "delta", **{"delta.checkpointInterval": "7"}), tmp_path / "a"
    )
    new = deltalake.DeltaTable(tmp_path / "a")
    described = new.metadata()
    assert (described.name, described.partition_columns) == ("sales", ["region"])
    assert described.configuration == {"delta.checkpointInterval": "7"}
    assert pa.table(new.get_add_actions(flatten=True))["max.shop"].to_pylist() == [24] * 4

    layoutbench.rewrite(iceberg(tmp_path / "iceberg"), tmp_path / "b")
    new = StaticTable.from_metadata(str(tmp_path / "b"))
    assert ([field.name for field in new.spec().fields], new.properties) == (
        ["region"],
        {"owner": "sales"},
    )
    assert [
        len(list(new.scan(where).plan_files())) for where in ("region = 'west'", "shop > 24")
    ] == [1, 0]


def test_a_new_table_lists_every_file_of_a_partition(table, tmp_path):
    (plan := tmp_path / "plan.json").write_text(
        '{"format": 2, "group_rows": 500, "file_rows": 1000}'
    )
    layoutbench.rewrite(table, out := tmp_path / "out", plan=plan)
    assert (len(list(out.rglob("*.parquet"))), by_its_library(out)) == (8, LIVE)


def test_a_rewrite_reads_each_live_file_of_an_iceberg_table_once(tmp_path, monkeypatch):
    read, batches_of = [], IcebergSnapshot.batches_of

    def counted(snapshot, tasks):
        read.extend(task.file.file_path for task in tasks)
        return batches_of(snapshot, tasks)

    monkeypatch.setattr(IcebergSnapshot, "batches_of", counted)
    layoutbench.rewrite(iceberg(tmp_path / "table"), tmp_path / "out")
    assert len(read) == len(set(read)) > 0


def test_icebergs_delete_files_are_applied(tmp_path):
    """pyiceberg writes none itself, so this commits one as the specification has it."""
    rows = ROWS[:20].select(["sold", "shop"])
    with SqlCatalog("local", uri="sqlite:///:memory:", warehouse=str(tmp_path)) as catalogue:
        catalogue.create_namespace("default")
        table = catalogue.create_table("default.t", rows.schema, str(path := tmp_path / "table"))
        table.append(rows)
    snapshot, ((data,),) = table.current_snapshot(), [table.scan().plan_files()]
    gone = pa.table({"file_path": [data.file.file_path] * 3, "pos": [3, 4, 7]})
    pq.write_table(gone, deletes := path / "data/deletes.parquet")
    described = manifest.DataFile.from_args(
        content=manifest.DataFileContent.POSITION_DELETES,
        file_path=str(deletes),
        file_format=manifest.FileFormat.PARQUET,
        partition=data.file.partition,
        record_count=3,
        file_size_in_bytes=deletes.stat().st_size,
    )
    output, number = table.io.new_output(str(path / "metadata/deletes.avro")), snapshot.snapshot_id
    with manifest.write_manifest(2, table.spec(), table.schema(), output, number, "null") as writer:
        writer.content = lambda: manifest.ManifestContent.DELETES
        writer.add(
            manifest.ManifestEntry.from_args(status=1, snapshot_id=number, data_file=described)
        )
    listed = [*snapshot.manifests(table.io), writer.to_manifest_file()]
    Path(snapshot.manifest_list).unlink()
    output = table.io.new_output(snapshot.manifest_list)
    with manifest.write_manifest_list(2, output, number, None, 1, "null") as writer:
        writer.add_manifests(listed)
    layoutbench.rewrite(path, tmp_path / "out")
    live = rows.take([n for n in range(20) if n not in (3, 4, 7)]).to_pylist()
    assert StaticTable.from_metadata(str(tmp_path / "out")).scan().to_arrow().to_pylist() == live


def test_a_copied_table_is_read_from_its_own_folder(table, tmp_path):
    shutil.move(table, tmp_path / "moved")
    layoutbench.rewrite(tmp_path / "moved", tmp_path / "rows.parquet")
    assert pq.read_table(tmp_path / "rows.parquet").sort_by("sold").to_pylist() == LIVE
    assert layoutbench.inspect(tmp_path / "moved").rows == len(LIVE)


def test_deletion_vectors_are_applied_and_a_new_commit_is_another_dataset(tmp_path):
    path = tmp_path / "table"
    deltalake.write_deltalake(
        path,
        ROWS[:20].select(["sold", "shop"]),
        configuration={"delta.enableDeletionVectors": "true"},
    )
    assert layoutbench.fetch(path, workspace=tmp_path).rows == 20
    actions = map(json.loads, (path / f"_delta_log/{0:020}.json").read_text().splitlines())
    (added,) = (action["add"] for action in actions if "add" in action)
    vector = {
        "storageType": "i",
        "pathOrInlineDv": inline_vector([3, 4, 7]),
        "sizeInBytes": 38,
        "cardinality": 3,
    }
    removed = {"path": added["path"], "dataChange": True, "deletionTimestamp": 1}
    lines = {"remove": removed}, {"add": added | {"deletionVector": vector}}
    (path / f"_delta_log/{1:020}.json").write_text("\n".join(map(json.dumps, lines)))
    live = ROWS[:20].select(["sold", "shop"]).take([n for n in range(20) if n not in (3, 4, 7)])
    assert layoutbench.fetch(path, workspace=tmp_path).table().to_pylist() == live.to_pylist()
    layoutbench.rewrite(path, tmp_path / "out")
    assert pa.table(deltalake.DeltaTable(tmp_path / "out").scan()).to_pylist() == live.to_pylist()


def inline_vector(rows):
    """As Delta's protocol has it: a magic number and a portable 64-bit Roaring bitmap, in Z85."""
    data = struct.pack("<i", 1681511377) + BitMap64(rows).serialize()
    return base64.z85encode(data + bytes(-len(data) % 4)).decode()


def test_what_a_library_cannot_read_or_a_new_table_would_lose_is_refused(tmp_path):
    path = delta(tmp_path / "table")
    deltalake.DeltaTable(path).alter.add_constraint({"positive": "amount > 0"})
    with pytest.raises(UserError, match="has constraints"):
        layoutbench.rewrite(path, tmp_path / "out")
    protocol = {
        "minReaderVersion": 3,
        "minWriterVersion": 7,
        "readerFeatures": ["timestampNtz", "future"],
        "writerFeatures": ["timestampNtz", "future"],
    }
    (path / f"_delta_log/{4:020}.json").write_text(json.dumps({"protocol": protocol}))
    with pytest.raises(UserError, match=r"a Delta Lake table: .*future"):
        layoutbench.fetch(path, workspace=tmp_path)


def test_two_newest_metadata_files_are_ambiguous(tmp_path):
    newest = max((iceberg(tmp_path / "table") / "metadata").glob("*.metadata.json"))
    shutil.copy(newest, newest.with_name(f"{newest.name[:5]}-failed.metadata.json"))
    with pytest.raises(UserError, match=r"version-hint\.text"):
        layoutbench.fetch(tmp_path / "table", workspace=tmp_path)
    (newest.parent / "version-hint.text").write_text(newest.name)
    assert layoutbench.fetch(tmp_path / "table", workspace=tmp_path).rows == len(LIVE)
