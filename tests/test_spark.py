"""Real Spark writes a table, and reads what `rewrite` makes of it."""

import json

import duckdb
import pyarrow.parquet as pq
import pytest
from support import pyarrow_code

import layoutbench
from layoutbench.layouts.order import SortedBy
from layoutbench.layouts.parquet import Parquet

ROWS = """
SELECT id * 7 % 40 AS id,
    timestamp_micros(1710037800000005 + id * 3600000000) AS at,
    if(id = 1, TIMESTAMP '9999-12-31 00:00:00Z', NULL) AS far,
    TIMESTAMP_NTZ '2024-03-10 02:30:00' AS on_the_clock,
    array(timestamp_seconds(id), NULL) AS times,
    if(id = 2, NULL, array(named_struct('n', id, 'tags', array('a')))) AS items,
    CAST(id / 8 AS DECIMAL(7, 3)) AS small, CAST(id / 8 AS DECIMAL(15, 3)) AS medium,
    CAST(id / 8 AS DECIMAL(30, 3)) AS large,
    map('k', id) AS counts, make_dt_interval(1, CAST(id AS INT)) AS wait,
    CAST(id % 2 AS INT) AS month, DATE '2024-01-01' AS day, if(id < 30, 'a b', NULL) AS shop
FROM range(0, 40, 1, 2)"""


@pytest.fixture(scope="module")
def lake(spark, tmp_path_factory):
    path = tmp_path_factory.mktemp("spark") / "lake"
    spark.sql(ROWS).write.partitionBy("month", "day", "shop").parquet(str(path))
    return path


def in_spark(spark, path, zone):
    spark.conf.set("spark.sql.session.timeZone", zone)
    frame = spark.read.parquet(str(path))
    return frame.schema, sorted(frame.toJSON().collect())


def instants_in_duckdb(path, zone):
    files = f"{path}/**/*.parquet" if path.is_dir() else path
    with duckdb.connect() as connection:
        connection.execute(f"SET TimeZone = '{zone}'")
        times = 'epoch_us("at"), epoch_us(far), epoch_us(times[1]), on_the_clock'
        return connection.sql(f"SELECT id, {times} FROM '{files}' ORDER BY id").fetchall()


@pytest.mark.parametrize("name", ["folder", "file.parquet"])
@pytest.mark.parametrize("order", [[], ["at", "id"]], ids=["unsorted", "sorted"])
def test_spark_reads_the_same_types_and_rows(spark, lake, tmp_path, name, order):
    (plan := tmp_path / "plan.json").write_text(json.dumps({"format": 1, "order": order}))
    out = layoutbench.rewrite(lake, tmp_path / name, plan=plan if order else None).path
    for zone in ("UTC", "America/New_York"):
        assert in_spark(spark, out, zone) == in_spark(spark, lake, zone)
        assert instants_in_duckdb(out, zone) == instants_in_duckdb(lake, zone)


def test_spark_reads_partitions_whose_columns_drifted(spark, tmp_path):
    parts = {
        1: "1 AS n, named_struct('a', nullif(1, 0)) AS s",
        2: "5000000000 AS n, named_struct('b', nullif('x', '')) AS s",
    }
    for day, columns in parts.items():
        spark.sql(f"SELECT {columns}, INTERVAL '1' DAY AS wait").write.parquet(
            f"{tmp_path}/in/day={day}"
        )
    for name in ("folder", "file.parquet"):
        frame = spark.read.parquet(str(layoutbench.rewrite(tmp_path / "in", tmp_path / name).path))
        assert (
            frame.schema.simpleString()
            == "struct<n:bigint,s:struct<a:int,b:string>,wait:interval day,day:int>"
        )
        assert sorted((r.n, *r.s) for r in frame.collect()) == [
            (1, 1, None),
            (5_000_000_000, None, "x"),
        ]


def test_spark_reads_what_the_printed_code_writes(spark, tmp_path):
    spark.sql(ROWS).drop("far").coalesce(1).write.parquet(str(tmp_path / "in"))
    schema = layoutbench.fetch(tmp_path / "in", workspace=tmp_path / "w").schema
    exec(pyarrow_code(Parquet(order=SortedBy("id")), schema), names := {})
    names["write"](pq.read_table(tmp_path / "in"), out := tmp_path / "out.parquet")
    assert in_spark(spark, out, "Asia/Tokyo") == in_spark(spark, tmp_path / "in", "Asia/Tokyo")
