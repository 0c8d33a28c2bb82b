"""`layoutbench rewrite`: nothing is lost, and nothing partial gets the name."""

import json
import subprocess
from collections import Counter
from contextlib import suppress
from decimal import Decimal

import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import LAYOUTBENCH, command, pyarrow_code, rewritten, sales, wait_for

import layoutbench
from layoutbench import UserError
from layoutbench.data.kinds import mapped
from layoutbench.layouts import sorting
from layoutbench.layouts.order import SortedBy
from layoutbench.layouts.parquet import Parquet


def same_rows(a, b):
    """By `repr`, which tells NaN, -0.0 and null apart. Times go as numbers, being beyond Python's."""

    def as_number(kind):
        return pa.int64() if pa.types.is_timestamp(kind) else kind

    def rows(table):
        columns = [
            c.cast(mapped(c.type, as_number)) if "timestamp" in str(c.type) else c
            for c in table.columns
        ]
        return Counter(map(repr, zip(*(column.to_pylist() for column in columns), strict=True)))

    return a.schema == b.schema and rows(a) == rows(b)


def test_without_a_plan_it_converts_and_keeps_the_order(tmp_path):
    (tmp_path / "t.csv").write_text("b;a\n2;x\n1;y\n")
    assert command(tmp_path, "rewrite", "t.csv", "t.parquet").stdout == "t.parquet\n"
    assert pq.read_table(tmp_path / "t.parquet").to_pydict() == {"b": [2, 1], "a": ["x", "y"]}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["t.csv", "t.parquet"]


def test_it_replaces_only_when_forced_and_never_its_input(tmp_path):
    pq.write_table(sales(30), source := tmp_path / "t.parquet")
    (tmp_path / "link.parquet").hardlink_to(source)
    (other := tmp_path / "other").write_text("mine")
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/notes").write_text("mine")
    before = source.read_bytes()
    for out in ("t.parquet", "link.parquet", "folder", "."):
        command(tmp_path, "rewrite", "t.parquet", out, "--force", status=2)
    assert "--force" in command(tmp_path, "rewrite", "t.parquet", "other", status=2).stderr
    assert (source.read_bytes(), other.read_text(), (tmp_path / "folder/notes").read_text()) == (
        before,
        "mine",
        "mine",
    )
    command(tmp_path, "rewrite", "t.parquet", "other", "--force")
    assert pq.read_table(other) == sales(30)


def test_a_kill_leaves_no_output_and_the_next_rewrite_tidies_up(dataset, tmp_path):
    (tmp_path / "plan.json").write_text('{"format": 1, "codec": "zstd-19", "group_rows": 5000}')
    slowly = [*LAYOUTBENCH, "rewrite", dataset.path, "out.parquet", "--plan", "plan.json"]
    with subprocess.Popen(slowly, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: any(path.stat().st_size for path in tmp_path.glob(".*/output")))
        # On Windows, a virtual environment's python.exe starts the real one.
        family = [
            psutil.Process(process.pid),
            *psutil.Process(process.pid).children(recursive=True),
        ]
        for member in reversed(family):
            with suppress(psutil.NoSuchProcess):
                member.kill()
        psutil.wait_procs(family)
    assert not (tmp_path / "out.parquet").exists()
    command(tmp_path, "rewrite", dataset.path, "out.parquet")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.parquet", "plan.json"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda batch: batch.slice(1),
        lambda batch: batch.set_column(0, "x", batch["x"][::-1]),
        lambda batch: batch.set_column(0, "x", pa.array([0.0, 1.0])),
        lambda batch: batch.set_column(
            1, batch.schema.field(1), pa.array([None, [1]], batch.schema.types[1])
        ),
    ],
    ids=["a lost row", "values in other rows", "a zero's sign", "null for empty"],
)
def test_verification_catches(spoil, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "layoutbench.layouts.parquet.ordered", lambda rows, *_: map(spoil, rows.batches())
    )
    with pytest.raises(UserError, match="rows differ"):
        rewritten(tmp_path, pa.table({"x": [-0.0, 1.0], "y": [[], [1]]}))
    assert not (tmp_path / "out.parquet").exists()


def test_metadata_types_and_categories_survive_a_sort(tmp_path):
    notes = {"unit": "USD", "PARQUET:field_id": "7"}
    sizes = pa.DictionaryArray.from_arrays([2, 0, 2], ["small", "unused", "large"], ordered=True)
    schema = pa.schema(
        [
            pa.field("amount", pa.float64(), False, notes),
            ("at", pa.timestamp("ns", "+05:30")),
            ("size", sizes.type),
        ],
        {"owner": "fleet"},
    )
    with pq.ParquetWriter(tmp_path / "in.parquet", schema) as writer:
        writer.write_table(pa.table([[3.0, 1.0, 2.0], [3, 1, 2], sizes], schema=schema))
        writer.add_key_value_metadata({"late": "kept"})
    table = rewritten(
        tmp_path, None, order=["amount"], columns={"size": {"encoding": "delta", "codec": "none"}}
    )
    assert table.schema.equals(
        schema.with_metadata({"late": "kept", "owner": "fleet"}), check_metadata=True
    )
    assert table["at"].cast(pa.int64()).to_pylist() == [1, 2, 3]
    assert table["size"].chunk(0).dictionary == sizes.dictionary


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(100, 103, name="trip"),
        pd.RangeIndex(6, 0, -2),
        pd.Index(list("cab"), name="id"),
    ],
)
def test_a_pandas_index_stays_with_its_rows(index, tmp_path):
    frame = pd.DataFrame({"amount": [3.5, 1.5, 2.5]}, index)
    rewritten(tmp_path, pa.Table.from_pandas(frame), order=["amount"])
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "out.parquet"),
        frame.sort_values("amount"),
        check_index_type=False,
    )
    table = pa.Table.from_pandas(frame)
    exec(pyarrow_code(Parquet(order=SortedBy("amount")), table.schema), names := {})
    names["write"](table, tmp_path / "pasted.parquet")
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "pasted.parquet"), pd.read_parquet(tmp_path / "out.parquet")
    )


def test_a_pandas_category_survives_from_feather(tmp_path):
    (frame := pd.DataFrame({"c": pd.Categorical(["b", "a"], ["b", "a"], ordered=True)})).to_feather(
        tmp_path / "t.feather"
    )
    layoutbench.rewrite(tmp_path / "t.feather", tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "t.parquet"), frame)


def test_a_new_partition_never_displaces_the_others(tmp_path):
    for folder in ("old/month=3", "new/month=4"):
        (tmp_path / folder).mkdir(parents=True)
        pq.write_table(sales(30), tmp_path / folder / "a.parquet")
    layoutbench.rewrite(tmp_path / "old", tmp_path / "out")
    with pytest.raises(UserError, match=r"would delete .*month=3"):
        layoutbench.rewrite(tmp_path / "new", tmp_path / "out", force=True)
    (plan := tmp_path / "plan.json").write_text('{"format": 1, "order": ["month", "amount"]}')
    layoutbench.rewrite(tmp_path / "new/month=4", tmp_path / "out/month=4", plan=plan)
    assert pq.read_table(tmp_path / "out")["month"].to_pylist() == [3] * 30 + [4] * 30


def test_a_folder_keeps_its_partitions_or_becomes_one_file(tmp_path):
    table = sales(400)
    pq.write_to_dataset(table, tmp_path / "in", partition_cols=["region"])
    (tmp_path / "plan.json").write_text('{"format": 1, "order": ["region", "amount"]}')
    for out in ("out", "out", "one.parquet"):
        command(tmp_path, "rewrite", "in", out, "--plan", "plan.json", "--force")
    assert sorted(p.parent.name for p in (tmp_path / "out").rglob("*.*")) == [
        f"region={r}" for r in ("east", "north", "south", "west")
    ]
    expected = table.sort_by([("region", "ascending"), ("amount", "ascending")]).to_pylist()
    assert (
        pq.read_table(tmp_path / "out").to_pylist()
        == pq.read_table(tmp_path / "one.parquet").to_pylist()
        == expected
    )
    assert "only ever read" in command(tmp_path, "rewrite", "in", "in/out.parquet", status=2).stderr


def test_what_cannot_be_kept_is_refused(tmp_path):
    (tmp_path / "in").mkdir()
    for month in "12":
        pq.write_table(
            sales(3).replace_schema_metadata({"month": month}), tmp_path / f"in/{month}.parquet"
        )
    (tmp_path / "mixed").mkdir()
    pq.write_table(pa.table({"x": [Decimal("12345678901234567.89")]}), tmp_path / "mixed/1.parquet")
    pq.write_table(pa.table({"x": [0.5]}), tmp_path / "mixed/2.parquet")
    union = pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1]), pa.array(["a"])])
    pyarrow.feather.write_feather(pa.table({"u": union}), tmp_path / "union.feather")
    pyarrow.feather.write_feather(
        pa.table({"d": pa.array([1]).dictionary_encode()}), tmp_path / "codes.feather"
    )
    for name, cause in {
        "in": "'month'",
        "mixed": "only text would hold",
        "union.feather": "union",
        "codes.feather": "the type of d",
    }.items():
        with pytest.raises(UserError, match=cause):
            layoutbench.rewrite(tmp_path / name, tmp_path / "out.parquet")


LEAVES = st.sampled_from(
    [
        (pa.bool_(), st.booleans()),
        (pa.int8(), st.integers(-128, 127)),
        (pa.uint64(), st.integers(0, 2**64 - 1)),
        (pa.float32(), st.floats(width=32)),
        (pa.float64(), st.floats()),
        (pa.string(), st.text(max_size=4)),
        (pa.large_binary(), st.binary(max_size=4)),
        (pa.date32(), st.dates()),
        (pa.time64("us"), st.times()),
        (pa.timestamp("us", "Asia/Kolkata"), st.integers(0, 2**52)),
        (pa.duration("ms"), st.integers(-(2**40), 2**40)),
        (pa.decimal128(9, 2), st.decimals(-999, 999, places=2)),
        (pa.decimal256(45, 0), st.integers(0, 10**44).map(Decimal)),
    ]
)
VIEWS = st.just((pa.string_view(), st.text(max_size=14)))  # pyarrow can't write them in a struct


def nested(inner):
    def wrap(found, how):
        kind, values = found[0], st.none() | found[1]
        return {
            "list": (pa.list_(kind), st.lists(values, max_size=2)),
            "struct": (pa.struct({"a": kind}), st.fixed_dictionaries({"a": values})),
            "map": (
                pa.map_(pa.string(), kind),
                st.lists(st.tuples(st.just("k"), values), max_size=1),
            ),
        }[how]

    return st.builds(wrap, inner, st.sampled_from(["list", "struct", "map"]))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.recursive(LEAVES, nested, max_leaves=3) | VIEWS, min_size=1, max_size=4),
    st.integers(0, 20),
    st.data(),
)
def test_any_schema_is_rewritten_without_loss(tmp_path_factory, kinds, rows, data):
    folder = tmp_path_factory.mktemp("schema")
    arrays = [
        pa.array(data.draw(st.lists(st.none() | values, min_size=rows, max_size=rows)), kind)
        for kind, values in kinds
    ]
    table = pa.table({f"c{n}": array for n, array in enumerate(arrays)})
    encoding = data.draw(st.sampled_from(["dictionary", "plain", "delta", "split"]))
    found = rewritten(
        folder,
        table,
        order=[field.name for field in table.schema if sorting.can_sort(field.type)][::-1],
        group_rows=data.draw(st.integers(1, 30)),
        columns={name: {"encoding": encoding, "codec": "snappy"} for name in table.schema.names},
    )
    assert same_rows(found, pq.ParquetFile(folder / "in.parquet").read())


def test_every_awkward_parquet_file_is_kept_whole_or_refused(shared, awkward, tmp_path):
    refused = {}
    for path in [
        *awkward.glob("*.parquet"),
        *(shared / "inputs/parquet-testing").glob("*.parquet"),
    ]:
        out = tmp_path / path.name
        try:
            schema = layoutbench.fetch(path, workspace=tmp_path).schema
            order = [field.name for field in schema if sorting.can_sort(field.type)][::-1][:2]
            (tmp_path / "plan.json").write_text(json.dumps({"format": 1, "order": order}))
            layoutbench.rewrite(path, out, plan=tmp_path / "plan.json")
        except UserError as error:
            refused[path.stem] = str(error)
        else:
            file = pq.ParquetFile(path, coerce_int96_timestamp_unit="us")
            before = file.read()
            for name in [leaf.name for leaf in file.schema if leaf.physical_type == "INT96"]:
                instants = before[name].cast(pa.timestamp("us", "UTC"))
                before = before.set_column(before.schema.get_field_index(name), name, instants)
            assert same_rows(pq.ParquetFile(out).read().select(before.schema.names), before), (
                path.name
            )
    causes = {
        "duplicate_column_names": "two columns",
        "names_differing_by_case": "two columns",
        "incorrect_map_schema": "Map keys",
        "int96_from_spark": "INT96",
        "unknown-logical-type": "logical type",
        "column_chunk_key_value_metadata": "column chunks",
    }
    assert refused.keys() == causes.keys(), refused
    assert all(cause in refused[name] for name, cause in causes.items())
