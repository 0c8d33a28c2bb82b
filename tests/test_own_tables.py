"""Taking in users' own tables: other formats, folders and roles."""

import json
import os
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from support import sales

import layoutbench
from layoutbench import UserError
from layoutbench.data.filters import bind_filter, one_day

ROLES = {"time": "sold", "measure": "amount", "key": "customer_id", "category": "region"}


def fetch(path, **options):
    return layoutbench.fetch(path, workspace=path.parent / "workspace", **options)


@pytest.mark.parametrize("name", ["t.parquet", "t.feather", "t.orc", "t.jsonl", "no suffix"])
def test_every_format_gives_the_same_rows(tmp_path, name):
    table, path = sales(300), tmp_path / name
    if name == "t.jsonl":
        path.write_text("".join(json.dumps(row, default=str) + "\n" for row in table.to_pylist()))
    else:
        {"t.feather": pyarrow.feather.write_feather, "t.orc": pyarrow.orc.write_table}.get(
            name, pq.write_table
        )(table, path)
    before = path.read_bytes()
    dataset = fetch(path)
    assert dataset.table().cast(table.schema) == table
    assert (dataset.roles, path.read_bytes()) == (ROLES, before)


def test_an_arrow_stream_and_a_header_that_starts_like_orc_are_read(take):
    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), sales(30).schema) as writer:
        writer.write_table(sales(30))
    assert take(sink.getvalue().to_pybytes(), "t.arrow").table() == sales(30)
    assert take("ORCID,n\nx,1\n", "t.dat").table().to_pydict() == {"ORCID": ["x"], "n": [1]}


def test_json_keeps_text_and_digits(take):
    rows = (
        '{"code": "01-02-03", "mixed": 1, "tags": ["a"]}\n\n{"mixed": "x", "day": "2024-01-02"}\n'
    )
    assert take(rows, "t.jsonl").table().to_pydict() == {
        "code": ["01-02-03", None],
        "mixed": ["1", "x"],
        "tags": [["a"], None],
        "day": [None, date(2024, 1, 2)],
    }
    for rows, cause in {
        '{"id": 1234567890123456789012345}': "more digits",
        '{"a": [9007199254740993, 1.5]}': "more digits",
        '{"a": 1}\n{"A": 2}': "only by case",
        '{"a": 1}\n{"a": ': "JSON Lines",
    }.items():
        with pytest.raises(UserError, match=cause):
            take(rows, "bad.jsonl")


def test_a_partitioned_folder_that_drifts_is_one_table(tmp_path):
    parts = {
        "year=2023/zip=007": {"fee": [1], "note": pa.nulls(1)},
        "year=2024/zip=a%2Fb": {"Fee": [2.5], "note": ["hi"], "new": [True]},
        "year=__HIVE_DEFAULT_PARTITION__/zip=1": {"fee": pa.nulls(1)},
    }
    for folder, columns in parts.items():
        (tmp_path / "t" / folder).mkdir(parents=True)
        pq.write_table(pa.table(columns), tmp_path / "t" / folder / "part.parquet")
    for name in ("_SUCCESS", ".part.crc", "README.txt", "schema.json"):
        (tmp_path / "t" / name).write_text("{}")
    assert fetch(tmp_path / "t").table().to_pydict() == {
        "fee": [1.0, 2.5, None],
        "note": [None, "hi", None],
        "new": [None, True, None],
        "year": [2023, 2024, None],
        "zip": ["007", "a/b", "1"],
    }


@pytest.mark.parametrize("values", [["-0", "0"], ["2024-02-28", "2024-02-30"], ["1", "1\u0662"]])
def test_folders_names_that_only_look_like_numbers_or_dates_stay_text(tmp_path, values):
    for value in values:
        (folder := tmp_path / "t" / f"key={value}").mkdir(parents=True)
        pq.write_table(sales(3), folder / "part.parquet")
    layoutbench.rewrite(tmp_path / "t", out := tmp_path / "out.parquet")
    assert pq.read_table(out)["key"].unique().to_pylist() == values
    assert layoutbench.inspect(tmp_path / "t", where=f"key = '{values[1]}'").where.files == 1


def test_a_folder_is_refused_rather_than_misread(tmp_path):
    (folder := tmp_path / "t").mkdir()
    with pytest.raises(UserError, match="holds no Parquet"):
        fetch(folder)
    pq.write_table(pa.table({"id": [2**60 + 1]}), folder / "a.parquet")
    pq.write_table(pa.table({"id": [0.5]}), folder / "b.parquet")
    with pytest.raises(UserError, match=r"a\.parquet: the other files make id a column of double"):
        fetch(folder)
    with pytest.raises(UserError, match="only ever read"):
        layoutbench.fetch(folder, workspace=folder)
    (folder / "_delta_log").mkdir()
    with pytest.raises(UserError, match="a Delta Lake table"):
        fetch(folder)
    assert sorted(os.listdir(folder)) == ["_delta_log", "a.parquet", "b.parquet"]  # noqa: PTH208


@pytest.mark.parametrize(
    "log",
    [
        "_delta_log/0.json",
        "metadata/1-a.gz.metadata.json",
        ".hoodie/hoodie.properties",
        "_spark_metadata/0",
    ],
)
def test_no_part_of_a_table_with_a_log_is_read_or_written(tmp_path, log):
    table, plain = tmp_path / "lake/t", tmp_path / "plain"
    for folder in (table / "data/month=1", (table / log).parent, plain):
        folder.mkdir(parents=True)
    (table / log).write_text("{}")
    for folder in (table / "data/month=1", plain):
        pq.write_table(sales(30), folder / "a.parquet")
    (tmp_path / "linking").mkdir()
    (tmp_path / "linking/in").symlink_to(table / "data/month=1")
    before = set(table.rglob("*"))
    for data in ("lake", "lake/t", "lake/t/data", "lake/t/data/month=1/a.parquet", "linking"):
        with pytest.raises(UserError, match="Export its" if data == "lake/t" else "deleted rows"):
            layoutbench.rewrite(tmp_path / data, tmp_path / "out.parquet")
    for out in (table / "data/month=2", table / "new.parquet", tmp_path / "linking/in/new"):
        with pytest.raises(UserError, match="for its own tools"):
            layoutbench.rewrite(plain, out)
    with pytest.raises(UserError, match="for its own tools"):
        layoutbench.fetch(plain, workspace=table)
    assert set(table.rglob("*")) == before


def test_links_count_no_row_twice(tmp_path):
    (folder := tmp_path / "t/year=2024").mkdir(parents=True)
    pq.write_table(sales(30), folder / "a.parquet")
    pq.write_table(sales(20), outside := tmp_path / "outside.parquet")
    links = {"t/year=0": "year=2024", "t/year=2024/0.parquet": "a.parquet", "t/year=2024/up": ".."}
    for link, target in (links | {"t/year=2024/b.parquet": outside}).items():
        (tmp_path / link).symlink_to(target)
    (folder / "copy.parquet").hardlink_to(folder / "a.parquet")
    assert fetch(tmp_path / "t").table()["year"].to_pylist() == [2024] * 80
    (tmp_path / "t/year=2023").mkdir()
    (tmp_path / "t/year=2023/b.parquet").symlink_to(outside)
    with pytest.raises(UserError, match="links to one file"):
        fetch(tmp_path / "t")


def test_tables_past_the_limits_are_refused(take):
    with pytest.raises(UserError, match="the limit is 5,000"):
        take(pa.table({f"c{n}": [1] for n in range(5_001)}), "wide.parquet")
    deep = 1
    for _ in range(31):
        deep = {"in": deep}
    with pytest.raises(UserError, match="30 levels"):
        take(pa.table({"deep": [deep]}), "deep.parquet")


def test_roles_can_be_named_and_rows_limited(take):
    dataset = take(sales(300), "t.parquet", roles={"measure": "CUSTOMER_ID"}, rows=100)
    assert dataset.table() == sales(300).slice(0, 100)
    assert dataset.roles["measure"] == "customer_id" != dataset.roles["key"]
    for roles, cause in [
        ({"time": "nope"}, "no column"),
        ({"measure": "region"}, "needs numbers"),
        ({"key": "region", "category": "region"}, "two roles"),
    ]:
        with pytest.raises(UserError, match=cause):
            take(sales(300), "t.parquet", roles=roles)


def test_a_bad_date_sets_no_range(take):
    table = sales(2_000)
    times = [*table["sold"].to_pylist()[:-1], datetime(3019, 2, 3)]
    dataset = take(table.set_column(0, "sold", pa.array(times)), "t.parquet")
    start, end = (condition.value for condition in bind_filter(one_day("sold"), dataset))
    assert (start, end) == (datetime(2024, 2, 7), datetime(2024, 2, 8))


def test_without_a_time_an_ordered_column_serves(take):
    dataset = take(sales(2_000).set_column(0, "serial", pa.array(np.arange(2_000))), "t.parquet")
    assert dataset.roles == ROLES | {"time": "serial"}
    start, end = (condition.value for condition in bind_filter(one_day("serial"), dataset))
    assert end - start == 21


def test_the_awkward_inputs_give_their_right_results(awkward):
    def column(name, case):
        (path,) = [p for p in awkward.iterdir() if p.stem == case]
        return fetch(path).table()[name].to_pylist()

    assert column("code", "late_wider_values")[-1] == "007"
    assert column("at", "late_wider_values")[-1] == datetime(2024, 1, 2, 12, 30)
    assert column("id", "zero_padded_ids") == ["001", "002"]
    assert column("note", "quoted_newlines") == ["top\n" + "x" * 1000] * 1100
    assert column("note", "empty_null_and_blank_line") == ["a", "", None]
    assert str(column("amount", "nan_and_null")) == "[1.0, nan, None, 3.0]"
    assert column("price", "wide_decimal") == [Decimal("1.50"), Decimal("-2.25")]
    assert column("at", "int96_year_9999")[1] == datetime(9999, 12, 31, tzinfo=UTC)
    assert column("fee", "null_type_then_integer") == [None, 5]
    assert column("Airport_fee", "column_case_changes_by_month") == [1, 2, 3, 4]
    assert column("note", "header_only") == []
    assert column("city", "only_text") == ["Oslo", "Zürich", "Lima"]
    assert list(map(str, column("id", "id_of_25_digits"))) == [
        f"123456789012345678901234{n}" for n in (5, 6)
    ]
    assert fetch(awkward / "odd_file_names/trips[1].parquet").table()["amount"].to_pylist() == [
        11,
        12,
    ]
    for path in awkward.glob("*.parquet"):
        if path.stem in ("duplicate_column_names", "names_differing_by_case"):
            with pytest.raises(UserError, match="two columns"):
                fetch(path)
        elif path.stem not in ("nan_and_null", "int96_year_9999"):
            assert fetch(path).table() == pq.ParquetFile(path).read(), path.name


def test_times_that_pyarrow_would_wrap_round_are_refused(shared, tmp_path):
    with pytest.raises(UserError, match="INT96"):
        layoutbench.fetch(
            shared / "inputs/parquet-testing/int96_from_spark.parquet", workspace=tmp_path
        )
