"""Files that become one table keep their labels, their partitions' values and their times."""

import json
from datetime import datetime

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import layoutbench
from layoutbench import UserError

FRAME = pd.DataFrame({"n": [6, 5, 4, 3, 2, 1], "p": list("aaabbb")})


def rewrite(folder, out, **plan):
    (folder / "plan.json").write_text(json.dumps({"format": 1, **plan}))
    return layoutbench.rewrite(folder / "in", folder / out, plan=folder / "plan.json").path


@pytest.mark.parametrize("out", ["out", "out.parquet"])
def test_a_range_of_labels_over_several_partitions_stays_with_its_rows(tmp_path, out):
    FRAME.iloc[2:].to_parquet(tmp_path / "in", partition_cols=["p"])
    found = pd.read_parquet(rewrite(tmp_path, out, order=["n"]))
    assert found["n"].to_dict() == FRAME.iloc[2:]["n"].to_dict()


@pytest.mark.parametrize("out", ["out", "out.parquet"])
def test_a_stored_index_beside_a_default_one_stays_the_index(tmp_path, out):
    (tmp_path / "in").mkdir()
    FRAME.iloc[[1, 2, 5]].to_parquet(tmp_path / "in/a.parquet")
    FRAME.iloc[:2].to_parquet(tmp_path / "in/b.parquet")
    found = pd.read_parquet(rewrite(tmp_path, out))
    assert (found.index.tolist(), found.columns.tolist()) == ([1, 2, 5, 0, 1], ["n", "p"])


@pytest.mark.parametrize(
    ("folder", "value", "agrees"),
    [
        ("01", 1, True),
        ("2024-01-01", datetime(2024, 1, 1, 9), True),
        ("2", 1, False),
        ("a", "b", False),
    ],
)
def test_a_column_must_agree_with_the_partition_of_its_name(tmp_path, folder, value, agrees):
    (tmp_path / f"in/k={folder}").mkdir(parents=True)
    pq.write_table(pa.table({"k": [value]}), tmp_path / f"in/k={folder}/a.parquet")
    if agrees:
        assert pq.read_table(rewrite(tmp_path, "out.parquet"))["k"].to_pylist() == [value]
    else:
        with pytest.raises(UserError, match="other values of k than its folder"):
            rewrite(tmp_path, "out.parquet")


@pytest.mark.parametrize("ticks", [1_000, 1_001], ids=["microseconds", "nanoseconds"])
@pytest.mark.parametrize("by_pyarrow", [True, False])
def test_int96_stays_unless_it_is_known_to_hold_instants(tmp_path, ticks, by_pyarrow):
    (tmp_path / "in").mkdir()
    table = pa.table({"at": pa.array([2 * ticks, ticks], pa.timestamp("ns"))})
    source = tmp_path / "in/a.parquet"
    pq.write_table(table, source, use_deprecated_int96_timestamps=True, store_schema=by_pyarrow)
    delta = {"at": {"encoding": "delta", "codec": "none"}}
    out = rewrite(tmp_path, "out.parquet", order=["at"], columns=delta)
    if by_pyarrow or ticks % 1_000:
        assert pq.read_table(out) == pq.read_table(source).sort_by("at")
        assert duckdb.read_parquet(str(out)).types == duckdb.read_parquet(str(source)).types
    else:
        assert pq.read_table(out)["at"] == pa.chunked_array([[1, 2]], pa.timestamp("us", "UTC"))


def test_times_that_are_no_int96_never_become_it(tmp_path):
    (tmp_path / "in").mkdir()
    for name, int96 in {"a": True, "b": False}.items():
        table = pa.table({"at": [datetime(2024, 1, 1)]})
        pq.write_table(
            table, tmp_path / f"in/{name}.parquet", use_deprecated_int96_timestamps=int96
        )
    with pytest.raises(UserError, match="other times need INT96"):
        rewrite(tmp_path, "out.parquet")
