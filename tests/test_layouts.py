import os
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import command

import layoutbench
from layoutbench.data.batches import regrouped
from layoutbench.data.cache import derived
from layoutbench.data.roles import Role
from layoutbench.errors import Unsupported
from layoutbench.layouts.order import Shuffled, SortedBy
from layoutbench.layouts.parquet import Parquet


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 20), max_size=8), st.integers(1, 25))
def test_regrouping_keeps_the_rows_in_full_groups(sizes, rows):
    numbers = iter(range(sum(sizes)))
    batches = [
        pa.record_batch({"n": pa.array([next(numbers) for _ in range(n)], "int64")}) for n in sizes
    ]
    groups = list(regrouped(batches, rows))
    assert [n for group in groups for n in group["n"].to_pylist()] == list(range(sum(sizes)))
    assert all(len(group) == rows for group in groups[:-1])
    assert all(0 < len(group) <= rows for group in groups)


def test_orders_hold_the_same_rows(dataset):
    source, key = dataset.table(), dataset.roles[Role.KEY]
    assert pq.read_table(Parquet().store(dataset).path) == source
    assert pq.read_table(Parquet(order=SortedBy(Role.KEY)).store(dataset).path) == source.sort_by(
        key
    )
    shuffled = pq.read_table(Parquet(order=Shuffled()).store(dataset).path)
    everything = [(name, "ascending") for name in source.schema.names]
    assert shuffled != source
    assert shuffled.sort_by(everything) == source.sort_by(everything)


def test_the_footer_is_read_back(dataset):
    layout = Parquet("lz4", groups=10)
    stored = layout.store(dataset)
    path = stored.path
    assert pq.read_metadata(path).num_row_groups == 10
    assert f"pyarrow-{pa.__version__}" in path.name
    with pytest.raises(Unsupported, match="10 row groups, not 4"):
        replace(layout, groups=4).bind(dataset).require(stored.location)
    with pytest.raises(Unsupported, match="codec"):
        replace(layout, codec="snappy").bind(dataset).require(stored.location)


def test_a_file_is_built_once_and_again_if_damaged(tmp_path):
    path, builds = tmp_path / "file", []

    def get(verify=True):
        return derived(
            path, lambda p: builds.append(p.write_text("whole")), verify=verify
        ).read_text()

    assert (get(), get(), len(builds)) == ("whole", "whole", 1)
    before = path.stat()
    path.write_text("whale")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))  # as a failing disk would leave it
    assert get() == "whole"
    path.write_text("who")
    assert get(verify=False) == "whole"


def test_a_failed_build_leaves_nothing(tmp_path):
    def build(path):
        path.write_text("half")
        raise RuntimeError

    with pytest.raises(RuntimeError):
        derived(tmp_path / "file", build, verify=True)
    assert not list(tmp_path.iterdir())


def test_clean_keeps_downloads_and_results(workspace):
    table = layoutbench.fetch("synthetic:1000", workspace=workspace).path
    download = workspace / "datasets/downloads/month.parquet"
    download.parent.mkdir()
    download.write_text("kept")
    assert "kB" in command(workspace, "clean").stdout
    assert not table.exists()
    assert download.exists()
    assert layoutbench.export(workspace=workspace)
