"""Partitioned folders: advice on them, other partitions, and `inspect`."""

import json
import random
import shlex
import subprocess
import sys

import duckdb
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from support import FooterTimer, command, sales

import layoutbench
from layoutbench import UserError
from layoutbench.storage.files import files_in, size_of

ONE_CUSTOMER = "SELECT sum(amount) FROM t WHERE customer_id = 432"


def lake(folder, table, keys, rows_a_file=None, **options):
    limits = (
        {"max_rows_per_file": rows_a_file, "row_group_size": rows_a_file} if rows_a_file else {}
    )
    pq.write_to_dataset(table, folder / "lake", keys, preserve_order=True, **limits, **options)
    return folder / "lake"


def rows_in(path):
    return duckdb.sql(
        f"SELECT sold, amount, customer_id, region, shop FROM '{path}/**/*.parquet' ORDER BY ALL"
    ).fetchall()


def folders_in(path):
    return sorted({file.parent.relative_to(path).as_posix() for file in files_in(path)})


def repartitioned(data, keys, **options):
    (plan := data.with_name("plan.json")).write_text(
        json.dumps({"format": 2, "partitions": keys, "order": ["amount"]})
    )
    return layoutbench.rewrite(
        data, data.with_name(options.pop("out", "out")), plan=plan, **options
    ).path


@pytest.mark.parametrize(
    ("keys", "folders"),
    [
        ([], 1),
        (["REGION"], 4),
        (["shop"], 25),
        pytest.param(["shop", "region"], 100, marks=pytest.mark.slow),
    ],
)
def test_a_plan_drops_coarsens_or_changes_the_partitions(tmp_path, keys, folders):
    data = lake(tmp_path, sales(3_000), ["region", "shop"])
    out = repartitioned(data, keys)
    assert (len(folders_in(out)), rows_in(out)) == (folders, rows_in(data))
    assert repartitioned(data, keys, force=True) == out


def test_any_text_and_a_null_survive_in_a_folders_name(tmp_path):
    names = ["a/b", "x=1", "..", "é ü", None, "50%", "q'\""]
    pq.write_table(pa.table({"k": names, "amount": range(7)}), tmp_path / "t.parquet")
    out = repartitioned(tmp_path / "t.parquet", ["k"])
    assert (
        pyarrow.dataset.dataset(out, partitioning="hive")
        .to_table()
        .sort_by("amount")["k"]
        .to_pylist()
        == names
    )


@pytest.mark.parametrize(
    ("keys", "out", "cause"),
    [
        (["code"], "out", "type of code"),
        (["amount"], "out", "can't hold double"),
        (["nope"], "out", "no such column"),
        (["code"], "out.parquet", "Name a folder"),
    ],
)
def test_partitions_that_would_lose_something_are_refused(tmp_path, keys, out, cause):
    pq.write_table(pa.table({"code": ["1", "2"], "amount": [0.5, 1.5]}), tmp_path / "t.parquet")
    with pytest.raises(UserError, match=cause):
        repartitioned(tmp_path / "t.parquet", keys, out=out)
    assert not (tmp_path / out).exists()


def test_other_partitions_never_replace_an_earlier_outputs(tmp_path):
    data = lake(tmp_path, sales(500), ["region"])
    before = folders_in(repartitioned(data, ["shop"]))
    with pytest.raises(UserError, match="would delete"):
        repartitioned(data, ["region"], force=True)
    assert folders_in(tmp_path / "out") == before


class SlowToOpen(FooterTimer):
    def seconds(self, query, stored):
        return super().seconds(query, stored) + 0.002 * len(stored.files)


@pytest.mark.parametrize("goal", ["balanced", "size"])
def test_advice_on_a_folder_times_the_folder_that_its_command_and_its_script_write(
    tmp_path, replay, goal
):
    data = lake(tmp_path, sales(70_000), ["region"], rows_a_file=3_000)
    replay(SlowToOpen)
    advice = layoutbench.advise(
        data, queries=[ONE_CUSTOMER], goal=goal, engines=["duckdb"], budget=60, workspace=tmp_path
    )
    assert ("24 files become 4" in advice.cause, "partitions" in advice.plan) == (True, False)
    command(tmp_path, *advice.command[1:])
    subprocess.run([sys.executable, advice.code_path, data, tmp_path / "scripted"], check=True)
    for out in (tmp_path / "OUT", tmp_path / "scripted"):
        assert (folders_in(out), rows_in(out)) == (folders_in(data), rows_in(data))
        assert size_of(out) == pytest.approx(advice.after.bytes, rel=0.02)


@pytest.mark.parametrize("keys", [None, [], ["shop"]])
def test_a_plan_cuts_each_partitions_ordered_rows_into_files(tmp_path, keys):
    data = lake(tmp_path, sales(1_000), ["region"])
    settings = {"format": 2, "order": ["amount"], "group_rows": 15, "file_rows": 35}
    (plan := tmp_path / "plan.json").write_text(
        json.dumps(settings | ({} if keys is None else {"partitions": keys}))
    )
    layoutbench.rewrite(data, out := tmp_path / "out", plan=plan)
    assert rows_in(out) == rows_in(data)
    for folder in folders_in(out):
        *full, last = (
            pq.ParquetFile(path).read()["amount"].to_pylist() for path in files_in(out / folder)
        )
        assert {*map(len, full)} <= {30} and len(last) <= 30
        assert (amounts := [amount for file in (*full, last) for amount in file]) == sorted(amounts)
    assert layoutbench.rewrite(data, out, plan=plan, force=True).files >= 1_000 / 30


class ReadsFilesSideBySide(FooterTimer):
    def seconds(self, query, stored):
        return super().seconds(query, stored) / min(len(stored.paths), 4)


@pytest.mark.parametrize(("timer", "is_cut"), [(ReadsFilesSideBySide, True), (SlowToOpen, False)])
def test_smaller_files_are_advised_where_they_are_faster(
    tmp_path, replay, monkeypatch, timer, is_cut
):
    data = lake(tmp_path, sales(70_000), None)
    monkeypatch.setattr("layoutbench.advisor.for_speed.LEAST_FILE_BYTES", 1)
    replay(timer)
    advice = layoutbench.advise(
        data,
        queries=[ONE_CUSTOMER],
        goal="speed",
        engines=["duckdb"],
        budget=60,
        workspace=tmp_path,
    )
    assert ("file_rows" in advice.plan, "in files of" in advice.candidates[-1].label) == (
        is_cut,
        True,
    )
    command(tmp_path, *advice.command[1:])
    subprocess.run([sys.executable, advice.code_path, data, tmp_path / "scripted"], check=True)
    applied, scripted = (
        list(map(pq.read_table, files_in(tmp_path / out))) for out in ("OUT", "scripted")
    )
    assert (applied, len(applied) > 1) == (scripted, is_cut)


def test_other_partitions_are_offered_and_never_advised(tmp_path, replay):
    data = lake(tmp_path, sales(40_000), ["shop"], rows_a_file=500)
    replay(SlowToOpen)
    advice = layoutbench.advise(
        data, queries=[ONE_CUSTOMER], engines=["duckdb"], budget=60, workspace=tmp_path
    )
    (offer,) = advice.alternatives
    assert ("without partitions" in offer.words, "partitions" in advice.plan) == (True, False)
    out = layoutbench.rewrite(data, tmp_path / "out", plan=offer.plan_path)
    assert (out.files, out.bytes) == (1, pytest.approx(offer.bytes, rel=0.02))


def test_inspect_shows_a_folders_files_skew_and_drift(tmp_path):
    table = sales(4_000).set_column(3, "region", pa.array(["big"] * 3_900 + ["a", "b"] * 50))
    data = lake(
        tmp_path,
        table,
        ["region"],
        rows_a_file=500,
        use_deprecated_int96_timestamps=True,
        store_schema=False,
    )
    pq.write_table(pa.table({"amount": [1], "note": ["x"]}), data / "region=a/late.parquet")
    found = layoutbench.inspect(data)
    assert (found.rows, [p.files for p in found.partitions], found.int96) == (
        4_001,
        [2, 1, 8],
        ["sold"],
    )
    assert found.drift["amount"] == "double in 10, int64 in 1"
    assert found.drift["note"] == "string in 1, missing in 10"
    printed = command(tmp_path, "inspect", "lake").stdout
    assert "3 partitions by region. The largest has 76× the rows of the median" in printed
    assert "Files are small" in printed
    command(
        tmp_path,
        *shlex.split(
            json.loads(command(tmp_path, "inspect", "lake", "--json").stdout)["remarks"][0].split(
                ": "
            )[-1]
        )[1:],
    )
    mended = layoutbench.inspect(tmp_path / "lake-2")
    assert (len(mended.file_bytes), mended.drift, mended.int96) == (3, {}, [])


@pytest.mark.parametrize("seed", range(6))
def test_a_filter_on_a_folder_leaves_the_files_that_hold_its_rows(tmp_path, seed):
    data, draw = lake(tmp_path, sales(600), ["shop"], rows_a_file=6), random.Random(seed)
    shop = f"shop {draw.choice(['=', '<', '>='])} {draw.randrange(25)}"
    where = f"{shop} {draw.choice(['AND', 'OR'])} sold < '2024-01-{draw.randrange(10, 25)}'"
    query = f"SELECT count(DISTINCT filename), count(DISTINCT shop) FROM '{data}/*/*.parquet' WHERE {where}"
    left = layoutbench.inspect(data, where=where).where
    assert [(left.files, left.partitions)] == duckdb.sql(query).fetchall()
    with pytest.raises(UserError, match="No column is called nope"):
        layoutbench.inspect(data, where="nope = 1")
