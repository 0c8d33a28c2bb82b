"""After `rewrite`, readers that had no hand in it see the same table."""

import json
import struct
import subprocess
import sys
from collections import Counter
from datetime import datetime
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import sales

import layoutbench
from layoutbench import UserError
from layoutbench.rewriting.declarations import Wkb


def rewrite(data, out, **plan):
    if plan:
        (out.parent / "plan.json").write_text(json.dumps({"format": 1, **plan}))
    layoutbench.rewrite(data, out, plan=plan and out.parent / "plan.json", force=True)
    return out


def as_text(table):
    """Which tells NaN, -0.0 and null apart, and has room for any time."""
    return [
        repr(c.to_pylist())
        if "dictionary" in str(c.type)
        else c.combine_chunks().to_string(window=99, container_window=99)
        for c in table.columns
    ]


def in_duckdb(path):
    relation = duckdb.read_parquet(str(path))
    return relation.description, Counter(relation.select("COLUMNS(*)::TEXT").fetchall())


def in_polars(path):
    frame = pl.read_parquet(path)
    return frame.schema, as_text(frame.sort("id").to_arrow())


def in_pyarrow(path):
    table = pq.read_table(path)
    table = pa.concat_tables(table[n : n + 1] for n in table["id"].to_numpy().argsort())
    return table.schema, as_text(table)


LEAVES = {
    "BOOLEAN": "i % 2 = 0",
    "TINYINT": "i - 5",
    "USMALLINT": "i",
    "UBIGINT": "18446744073709551615 - i",
    "FLOAT": "['0.1', 'nan', '-0.0', 'inf'][i % 4 + 1]",
    "DECIMAL(4, 1)": "i / 10",
    "DECIMAL(18, 3)": "i * 1000.125",
    "DECIMAL(30, 10)": "i / 8",
    "VARCHAR": "repeat('é', i)",
    "BLOB": "repeat('\\xFF', i)",
    "ENUM('b', 'a')": "['a', 'b'][i % 2 + 1]",
    "UUID": "md5(i::TEXT)",
    "JSON": "{'a': i}",
    "DATE": "DATE '1500-01-01' + (i * 30000)::INT",
    "TIME": "TIME '01:02:03.000004' + to_hours(i)",
    "TIMETZ": "TIME '01:02:03' + to_hours(i)",
    "TIMESTAMP_MS": "TIMESTAMP '2024-03-10' + to_hours(i)",
    "TIMESTAMP_NS": "make_timestamp_ns(i * 1001)",
    "TIMESTAMPTZ": "TIMESTAMP '9999-01-01' + to_hours(i)",
    "INTERVAL": "to_hours(i)",
}
NESTINGS = ["[{0}, NULL]", "{{'a': {0}}}", "MAP {{'k': {0}}}"]
MAY_BE_REFUSED = ("INTERVAL", "TIMETZ")
COLUMNS = st.recursive(
    st.sampled_from([f"({value})::{kind}" for kind, value in LEAVES.items()]),
    lambda inner: st.builds(str.format, st.sampled_from(NESTINGS), inner),
    max_leaves=2,
)


@pytest.mark.parametrize("writer", ["pyarrow", "duckdb", "polars"])
@settings(max_examples=40, derandomize=True, deadline=None)
@given(columns=st.lists(COLUMNS, min_size=1, max_size=4), sort=st.booleans())
def test_three_readers_see_the_same_types_and_values(tmp_path_factory, writer, columns, sort):
    source = tmp_path_factory.mktemp("readers") / "in.parquet"
    values = (f"CASE WHEN i != {n} THEN {value} END AS c{n}" for n, value in enumerate(columns))
    rows = duckdb.sql(f"SELECT i * 7 % 10 AS id, {', '.join(values)} FROM range(10) r(i)")
    unusual = any(kind in column for kind in MAY_BE_REFUSED for column in columns)
    if writer == "duckdb" or unusual:
        rows.write_parquet(str(source))
    elif writer == "pyarrow":
        pq.write_table(rows.to_arrow_table(), source)
    else:
        rows.pl().write_parquet(source)
    try:
        out = rewrite(source, source.with_name("out.parquet"), order=["id"] * sort)
    except UserError as error:
        assert unusual
        assert "would lose the logical type" in str(error)
    else:
        for read in (in_duckdb, in_polars, in_pyarrow):
            assert read(out) == read(source)


@pytest.mark.parametrize(
    ("select", "lost"),
    [
        ("TIMETZ '08:30:00+00' a, [TIMETZ '09:00:00+00'] b", None),
        ("TIMETZ '08:30:00+00' a, TIME '08:30' b", "logical type of b"),
        ("{'x': 1}::VARIANT a", r"logical type of a \(Variant"),
        ("'POINT (1 2)'::GEOMETRY a", None),
    ],
)
@pytest.mark.parametrize("geoparquet", ["V1", "V2", "NONE"])
def test_a_declared_type_is_kept_or_refused(tmp_path, select, lost, geoparquet):
    source, out = tmp_path / "in.parquet", tmp_path / "out.parquet"
    duckdb.sql(f"COPY (SELECT 1 id, {select}) TO '{source}' (GEOPARQUET_VERSION '{geoparquet}')")
    if lost:
        with pytest.raises(UserError, match=lost):
            rewrite(source, out)
    else:
        assert in_duckdb(rewrite(source, out, order=["id"])) == in_duckdb(source)
        before, after = (pq.read_metadata(p).schema.column(1).logical_type for p in (source, out))
        assert str(after) == str(before)


def test_the_written_footer_is_checked_too(tmp_path, monkeypatch):
    duckdb.sql(f"COPY (SELECT TIMETZ '08:30:00+00' a) TO '{tmp_path / 'in.parquet'}'")
    monkeypatch.setattr("layoutbench.rewriting.fitting.has_utc_times", lambda footer: False)
    with pytest.raises(UserError, match="logical type of a"):
        rewrite(tmp_path / "in.parquet", tmp_path / "out.parquet")


def points(*xs):
    return pa.array(struct.pack("<BIdd", 1, 1, x, 1.0) for x in xs)


@pytest.mark.parametrize("crs", [{"crs": "EPSG:3857"}, {"crs": "OGC:CRS84", "edges": "spherical"}])
def test_geometry_and_geography_keep_their_reference_system(tmp_path, crs):
    column = Wkb(pa.binary(), json.dumps(crs).encode()).wrap_array(points(1, 2))
    pq.write_table(pa.table({"g": column}), source := tmp_path / "in.parquet", store_schema=False)
    before, after = map(pq.read_metadata, (source, rewrite(source, tmp_path / "out.parquet")))
    assert (
        after.schema.column(0).logical_type.to_json()
        == before.schema.column(0).logical_type.to_json()
    )


@pytest.mark.parametrize(
    ("second", "merged"),
    [
        ({"bbox": [50, -1, 79, 1]}, {"bbox": [0, -1, 79, 1], "geometry_types": ["Point"]}),
        (
            {"bbox": [170, 1, -170, 1], "geometry_types": ["Polygon"]},
            {"geometry_types": ["Point", "Polygon"]},
        ),
        ({"geometry_types": []}, {"geometry_types": []}),
        ({"crs": None}, None),
    ],
)
def test_geoparquets_box_covers_every_part(tmp_path, second, merged):
    (tmp_path / "in").mkdir()
    for number, own in enumerate([{"bbox": [0, 1, 29, 1]}, second]):
        column = {"encoding": "WKB", "geometry_types": ["Point"]} | own
        geo = {"version": "1.1.0", "primary_column": "g", "columns": {"g": column}}
        table = pa.table({"g": points(number)}, metadata={"geo": json.dumps(geo)})
        pq.write_table(table, tmp_path / f"in/{number}.parquet")
    if not merged:
        with pytest.raises(UserError, match="another value for the metadata 'geo'"):
            rewrite(tmp_path / "in", tmp_path / "out.parquet")
        return
    footer = pq.read_metadata(rewrite(tmp_path / "in", tmp_path / "out.parquet"))
    assert json.loads(footer.metadata[b"geo"])["columns"] == {"g": {"encoding": "WKB"} | merged}


def test_schemas_in_the_metadata_follow_a_widened_column(tmp_path):
    (tmp_path / "in").mkdir()
    for name, fee in {"a": pd.array([0.5]), "b": pd.array([1], "Int8")}.items():
        table = pa.Table.from_pandas(pd.DataFrame({"fee": fee, "n": pd.array([1], "Int64")}))
        avro = {b"parquet.avro.schema": str(fee.dtype)}
        pq.write_table(
            table.replace_schema_metadata(table.schema.metadata | avro),
            tmp_path / f"in/{name}.parquet",
        )
    out = rewrite(tmp_path / "in", tmp_path / "out.parquet")
    frame = pd.read_parquet(out)
    assert (frame["fee"].tolist(), str(frame["n"].dtype)) == ([0.5, 1], "Int64")
    assert b"parquet.avro.schema" not in pq.read_metadata(out).metadata


def claimed_order(path):
    footer = pq.read_metadata(path)
    (keys,) = {footer.row_group(n).sorting_columns for n in range(footer.num_row_groups)}
    return [(footer.schema.column(k.column_index).path, k.descending, k.nulls_first) for k in keys]


def test_without_a_plan_the_index_the_filters_and_the_order_stay(tmp_path):
    table = pa.table({"s": [{"a": 1, "b": 2}] * 4, "k": [None, 3, 3, 1], "n": [1, 2, 1, 1]})
    keys = [pq.SortingColumn(2, descending=True, nulls_first=True), pq.SortingColumn(3)]
    options = {"write_page_index": True, "bloom_filter_options": {"k": True}, "row_group_size": 2}
    pq.write_table(table, tmp_path / "in.parquet", sorting_columns=keys, **options)
    out = rewrite(tmp_path / "in.parquet", tmp_path / "out.parquet")
    columns = layoutbench.inspect(out).columns
    assert [(c.page_index, c.bloom_filter) for c in columns[2:]] == [(True, True), (True, False)]
    assert claimed_order(out) == [("k", True, True)]  # n is in order only within a row group


@pytest.mark.parametrize(
    ("order", "claimed"),
    [
        (["region", "amount"], ["region", "amount"]),
        (["region", {"column": "shop", "band_rows": 100}, "amount"], ["region"]),
        ({"z_order": ["shop", "amount"]}, []),
    ],
)
def test_the_footer_claims_the_order_of_the_whole_file(tmp_path, order, claimed):
    pq.write_table(sales(1_000), tmp_path / "in.parquet")
    out = rewrite(tmp_path / "in.parquet", tmp_path / "out.parquet", order=order, group_rows=100)
    assert claimed_order(out) == [(name, False, False) for name in claimed]


def test_a_false_claim_of_order_is_caught(tmp_path, monkeypatch):
    pq.write_table(sales(100), tmp_path / "in.parquet")
    monkeypatch.setattr("layoutbench.layouts.parquet.ordered", lambda rows, *_: rows.batches())
    with pytest.raises(UserError, match="wrong order"):
        rewrite(tmp_path / "in.parquet", tmp_path / "out.parquet", order=["amount"])


@pytest.mark.parametrize(
    ("version", "time", "refusal"),
    [
        ("3.0.3", pa.scalar(datetime(2024, 1, 1)), None),
        ("3.0.3", pa.scalar(datetime(1500, 1, 1)), "old calendar"),
        ("4.0.0", pa.scalar(datetime(1500, 1, 1)), None),
        ("4.0.0", pa.scalar(1, pa.timestamp("ns")), None),
    ],
)
def test_int96_that_spark_would_read_otherwise_is_refused(tmp_path, version, time, refusal):
    source, out = tmp_path / "in.parquet", tmp_path / "out.parquet"
    table = pa.table({"at": [time]})
    as_spark = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    with pq.ParquetWriter(source, table.schema, **as_spark) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"org.apache.spark.version": version})
    if refusal:
        with pytest.raises(UserError, match=refusal):
            rewrite(source, out)
    else:
        assert pq.read_table(rewrite(source, out))["at"].cast(time.type)[0] == time
        stored_as = pq.read_metadata(out).schema.column(0).physical_type
        assert stored_as == ("INT96" if time.type.unit == "ns" else "INT64")


def test_the_lossy_inputs_give_their_right_results(shared, tmp_path):
    command = [sys.executable, shared / "inputs/make_lossy_inputs.py", tmp_path]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    inputs = {line.removeprefix(str(tmp_path)).split("/")[1]: line for line in printed.splitlines()}

    def table(case, **options):
        return pq.read_table(
            layoutbench.rewrite(inputs[case], tmp_path / f"{case}.parquet", **options).path
        )

    assert table("part_numbers")["part"][:5].to_pylist() == [
        "41E0207",
        "41E0208",
        "7E12",
        "70E11",
        "5512",
    ]
    assert table("quoted_versions")["version"][:2].to_pylist() == ["3.1", "3.10"]
    assert Decimal(table("long_fractions")["amount"][2].as_py()) == Decimal("1.000000000000000001")
    assert sum(table("totals_row", csv=["footer=1"])["amount"].to_pylist()) == 300
    assert table("wide_csv").shape == (200, 2_000)
    assert table("spark_timestamps").schema.field("at").type == pa.timestamp("us", "UTC")
    spark_schema = table("spark_partitions").schema.metadata[
        b"org.apache.spark.sql.parquet.row.metadata"
    ]
    assert [f["name"] for f in json.loads(spark_schema)["fields"]] == ["id", "at", "day"]
    assert len(table("time_in_utc")) == len(table("linked_folder")) == 30
    assert in_duckdb(tmp_path / "time_in_utc.parquet") == in_duckdb(inputs["time_in_utc"])
    geo = json.loads(table("geo_parts").schema.metadata[b"geo"])
    assert geo["columns"]["geometry"]["bbox"] == [0, 1, 79, 1]
    assert table("string_views").schema.field("shop").type == pa.string_view()
    refusals = {
        "totals_row": "footer=1",
        "variant": "Variant",
        "delta_partition": "Delta",
        "hudi_versions": "Hudi",
    }
    for case, cause in refusals.items():
        with pytest.raises(UserError, match=cause):
            table(case, force=True)
