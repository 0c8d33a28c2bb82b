"""Each recipe that can run here is run, and its files are held to `rewrite`'s."""

import subprocess
import sys
from dataclasses import replace

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import sales

import layoutbench
from layoutbench.advisor.recipes import scripts_for
from layoutbench.advisor.recipes.script import Wanted
from layoutbench.data.batches import Stream
from layoutbench.layouts.order import Bands, SortedBy, ZOrder
from layoutbench.layouts.parquet import ColumnLayout, Parquet
from layoutbench.storage.files import files_in
from layoutbench.storage.location import Location

ODD = 'it\'s `a` "shop" {0}'
GROUP_ROWS = 2_048
ORDERS = [
    None,
    SortedBy("region", ODD),
    SortedBy("region", Bands("customer_id", 2 * GROUP_ROWS), Bands("to.zip", GROUP_ROWS)),
    ZOrder("amount", ODD),
]
PLAN = Parquet(
    group_rows=GROUP_ROWS,
    bloom_filters=("customer_id",),
    no_statistics=("sold",),
    columns=(ColumnLayout("amount", "plain", "none"), ColumnLayout("sold", "plain", "zstd-3")),
)


@pytest.fixture(scope="module")
def table():
    rows = sales(9_000)
    shops = pa.array(rows["shop"].to_numpy(), mask=rows["customer_id"].to_numpy() % 7 == 0)
    rows = rows.set_column(4, ODD, shops)
    return rows.append_column("to", pa.array({"zip": n * 7 % 90} for n in range(len(rows))))


def assert_writes_the_layout(write, name, table, order, folder):
    layout = replace(PLAN, order=order)
    layout.write(Stream.of(table), Location.of(expected := folder / "expected.parquet"))
    script = scripts_for(Wanted(layout, table.schema, queried=["amount"]))[name]
    exec(script.code, names := {})
    write(names["write"], out := folder / "it's out")
    (file,) = (
        pq.ParquetFile(path) for path in files_in(out) if not path.name.startswith((".", "_"))
    )
    assert file.read().to_pylist() == pq.read_table(expected).to_pylist()
    group, lost = file.metadata.row_group(0), " ".join(script.loses)
    assert group.num_rows == GROUP_ROWS
    # A setting is in the file, or is said to be lost.
    assert bool(group.column(2).bloom_filter_offset) != ("Bloom filters on" in lost)
    assert group.column(0).is_stats_set == ("statistics" in lost)
    assert group.column(1).compression == "SNAPPY" and "change to snappy" in lost


@pytest.mark.parametrize("order", ORDERS, ids=str)
@pytest.mark.parametrize(("name", "own"), [("duckdb", duckdb.from_arrow), ("polars", pl.LazyFrame)])
def test_duckdb_and_polars_write_the_plans_order_and_groups(table, tmp_path, name, own, order):
    assert_writes_the_layout(
        lambda write, out: write(own(table), out), name, table, order, tmp_path
    )


@pytest.mark.parametrize("order", ORDERS, ids=str)
def test_spark_writes_the_plans_order_and_groups(spark, table, tmp_path, order):
    pq.write_table(table, tmp_path / "in.parquet")
    frame = spark.read.parquet(str(tmp_path / "in.parquet"))
    assert_writes_the_layout(
        lambda write, out: write(frame, str(out)), "spark", table, order, tmp_path
    )


@pytest.mark.parametrize("name", ["pyarrow", "spark", "duckdb", "polars"])
def test_each_script_rewrites_a_lake_of_sparks_for_spark(spark, tmp_path, name):
    rows = "SELECT id * 7 % 40 AS n, timestamp_seconds(id) AS at, lpad(id % 2, 2, '0') AS month FROM range(40)"
    spark.conf.set("spark.sql.parquet.outputTimestampType", "INT96")
    spark.sql(rows).write.parquet(str(lake := tmp_path / "in"), partitionBy="month")
    schema = layoutbench.fetch(lake, workspace=tmp_path / "w").schema.remove(2)
    wanted = Wanted(Parquet(order=SortedBy("n"), partitions=("month",)), schema, in_folder=True)
    out = tmp_path / "out"
    assert run_script(tmp_path, name, wanted, lake, out).returncode == 0
    before, after = (spark.read.parquet(str(path)) for path in (lake, out))
    assert (after.schema, sorted(after.collect())) == (before.schema, sorted(before.collect()))
    for month in ("00", "01"):
        (path,) = (out / f"month={month}").glob("*.parquet")
        assert (found := pq.ParquetFile(path).read()["n"].to_pylist()) == sorted(found)


def run_script(folder, name, wanted, *paths):
    (folder / "script.py").write_text(scripts_for(wanted)[name].code, "utf-8")
    return subprocess.run(
        [sys.executable, "script.py", *paths], cwd=folder, capture_output=True, text=True
    )


@pytest.mark.parametrize("name", ["pyarrow", pytest.param("spark", marks=pytest.mark.slow)])
def test_a_script_keeps_a_column_that_only_later_files_have(tmp_path, name, monkeypatch):
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    for day, columns in enumerate([{"a": [1]}, {"a": [2], "b": ["new"]}]):
        pq.write_to_dataset(pa.table(columns), tmp_path / f"in/day={day}")
    wanted = Wanted(Parquet(partitions=("day",)), pa.table(columns).schema, in_folder=True)
    assert run_script(tmp_path, name, wanted, "in", "out").returncode == 0
    assert pq.read_table(tmp_path / "out").select(["a", "b"]).to_pydict() == {
        "a": [1, 2],
        "b": [None, "new"],
    }


def test_a_script_refuses_what_it_would_misread_or_overwrite(table, tmp_path):
    wanted = Wanted(Parquet(), table.schema)
    assert "paths on a disk" in run_script(tmp_path, "pyarrow", wanted, "in", "s3://data/t").stderr
    assert "exists" in run_script(tmp_path, "pyarrow", wanted, "in", "script.py").stderr
    text = replace(wanted, is_plain=False)
    assert "no plain Parquet" in run_script(tmp_path, "pyarrow", text, "in.csv", "out").stderr


@pytest.mark.parametrize("order", ORDERS, ids=str)
@pytest.mark.parametrize("name", ["delta lake", "iceberg"])
def test_spark_parses_the_clustering_statements_that_need_no_extension(spark, table, name, order):
    code = scripts_for(Wanted(replace(PLAN, order=order), table.schema, row_bytes=9))[name].code
    statements = code.partition("\n")[2].split(";\n")[:-1]
    own = [s for s in statements if not s.startswith("OPTIMIZE") and "WRITE ORDERED" not in s]
    parser = spark._jsparkSession.sessionState().sqlParser()
    plans = " ".join(parser.parsePlan(statement).toString() for statement in own)
    assert "18432" in plans
    assert all(
        key.rpartition(".")[2].split()[-1] in code for key in (order.columns if order else ())
    )


def test_a_recipe_says_what_it_loses_and_a_name_stays_in_the_comment():
    layout = Parquet(bloom_filters=(name := "a\nraise",))
    scripts = scripts_for(Wanted(layout, pa.schema({name: pa.int64()})))
    assert scripts["polars"].code.splitlines()[1] == "# It can’t express Bloom filters on a�raise."
    assert "-- It can’t express a row group’s exact rows." in scripts["iceberg"].code
