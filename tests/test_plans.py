"""Plans: the layout that one gives, through `rewrite` and as code, and sorting past memory."""

import json
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import pyarrow_code, rewritten, sales

import layoutbench
from layoutbench import UserError
from layoutbench.data.batches import Stream
from layoutbench.layouts import sorting
from layoutbench.layouts.order import Bands, Shuffled, SortedBy, ZOrder
from layoutbench.layouts.parquet import ColumnLayout, Parquet
from layoutbench.layouts.plan import load_plan, save_plan

ORDERS = [
    SortedBy("region", "amount"),
    SortedBy(Bands("region", 1_000), Bands("amount", 250), "customer_id"),
    ZOrder("amount", "shop"),
]


def test_the_code_sorts_views_of_text(tmp_path):
    views = {"k": pa.array("bca", pa.string_view()), "at": pa.array([1, 2, 3], pa.duration("s"))}
    table = pa.table(views | {"tags": pa.array([["b"], [], None], pa.list_(pa.string_view()))})
    exec(pyarrow_code(Parquet(order=SortedBy("k")), table.schema), names := {})
    names["write"](table, tmp_path / "pasted.parquet")
    assert pq.read_table(tmp_path / "pasted.parquet") == rewritten(tmp_path, table, order=["k"])


def test_a_plan_fits_next_months_file_or_says_why_not(tmp_path):
    columns = {
        "fee": {"encoding": "delta", "codec": "snappy"},
        "gone": {"encoding": "plain", "codec": "none"},
    }
    table = pa.table({"Zone": [2, 1], "fee": [0.5, 1.5], "new": ["a", "b"]})
    assert rewritten(
        tmp_path, table, order=["zone"], columns=columns, bloom_filters=["zone"]
    ) == table.take([1, 0])
    chunks = pq.read_metadata(tmp_path / "out.parquet").row_group(0)
    assert [chunks.column(n).compression for n in range(3)] == ["ZSTD", "SNAPPY", "ZSTD"]
    assert chunks.column(0).bloom_filter_offset
    with pytest.raises(UserError, match="sorts by day, and this table has no such column"):
        rewritten(tmp_path, table, order=["day"])
    with pytest.raises(UserError, match="Bloom filter on gone, and this table has no such column"):
        rewritten(tmp_path, table, bloom_filters=["gone"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 3}', "newer layoutbench"),
        ('{"format": 1', "Expecting"),
        ("[]", "format"),
        ('{"format": 1, "group_rows": 0}', "group_rows"),
        ('{"format": 1, "codec": "zstd-99"}', "zstd-99"),
        ('{"format": 1, "ordr": ["a"]}', "ordr"),
        ('{"format": 1, "order": [3]}', "key 3"),
    ],
)
def test_a_bad_plan_is_refused(text, cause, tmp_path):
    (tmp_path / "plan.json").write_text(text)
    with pytest.raises(UserError, match=cause):
        load_plan(tmp_path / "plan.json")


@pytest.mark.parametrize("order", [None, *ORDERS], ids=str)
def test_the_plan_and_the_code_write_the_same_layout(order, tmp_path):
    table = sales(3_000)
    amounts = [None, float("nan"), *table["amount"].to_pylist()[2:]]
    table = table.set_column(1, "amount", pa.array(amounts)).set_column(
        3, "region", table["region"].dictionary_encode()
    )
    table = table.append_column('it\'s "odd"\n', table["shop"])
    columns = (
        ColumnLayout("sold", "delta", "none"),
        ColumnLayout('it\'s "odd"\n', "plain", "brotli-5"),
    )
    layout = Parquet(
        order=order, group_rows=1_000, page_index=True, bloom_filters=("shop",), columns=columns
    )
    save_plan(layout, tmp_path / "plan.json")
    assert load_plan(tmp_path / "plan.json") == layout
    pq.write_table(table, tmp_path / "in.parquet")
    layoutbench.rewrite(
        tmp_path / "in.parquet", tmp_path / "ours.parquet", plan=tmp_path / "plan.json"
    )
    exec(pyarrow_code(layout, table.schema), names := {})
    names["write"](pq.read_table(tmp_path / "in.parquet"), tmp_path / "pasted.parquet")
    assert (tmp_path / "pasted.parquet").read_bytes() == (tmp_path / "ours.parquet").read_bytes()


@pytest.mark.parametrize("order", [*ORDERS, Shuffled()], ids=str)
def test_sorting_through_the_disk_gives_the_same_order(order, tmp_path, monkeypatch):
    table = sales(5_000)
    table = table.append_column("view", table["region"].cast(pa.string_view()))
    table = pa.Table.from_batches(
        table.set_column(3, "region", table["region"].dictionary_encode()).to_batches(700)
    )

    def in_order():
        return pa.Table.from_batches(sorting.ordered(Stream.of(table), order, tmp_path))

    expected = in_order()
    monkeypatch.setattr(sorting, "IN_MEMORY_BYTES", 50_000)
    found = in_order()
    assert len(found.to_batches()) > 5
    assert found.to_pylist() == expected.to_pylist() != table.to_pylist()
    assert not list(tmp_path.iterdir())


def test_a_spill_that_would_not_fit_is_refused(tmp_path, monkeypatch):
    pq.write_table(sales(50_000), tmp_path / "in.parquet", compression="brotli")
    (tmp_path / "plan.json").write_text('{"format": 1, "order": ["amount"]}')
    room_for_the_output = SimpleNamespace(free=(tmp_path / "in.parquet").stat().st_size)
    monkeypatch.setattr("shutil.disk_usage", lambda _: room_for_the_output)
    monkeypatch.setattr(sorting, "IN_MEMORY_BYTES", 50_000)
    with pytest.raises(UserError, match="too full: sorting needs about"):
        layoutbench.rewrite(
            tmp_path / "in.parquet", tmp_path / "out.parquet", plan=tmp_path / "plan.json"
        )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.parquet", "plan.json"]


def test_a_plan_sorts_by_a_structs_field_and_leaves_out_statistics(tmp_path):
    table = pa.table({"to": [{"zip": 3}, None, {"zip": 1}], "note": list("abc")})
    pq.write_table(table, tmp_path / "in.parquet")
    plan = {"format": 2, "order": ["TO.zip"], "no_statistics": ["Note", "gone"]}
    (tmp_path / "plan.json").write_text(json.dumps(plan))
    layoutbench.rewrite(
        tmp_path / "in.parquet", tmp_path / "a.parquet", plan=tmp_path / "plan.json"
    )
    layout = Parquet(order=SortedBy("to.zip"), no_statistics=("note",))
    exec(pyarrow_code(layout, table.schema), names := {})
    names["write"](table, tmp_path / "b.parquet")
    for file in (pq.ParquetFile(tmp_path / f"{name}.parquet") for name in "ab"):
        assert file.read()["note"].to_pylist() == list("cab")
        assert [file.metadata.row_group(0).column(n).is_stats_set for n in (0, 1)] == [True, False]
