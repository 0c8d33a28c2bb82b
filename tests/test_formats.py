"""Each layout holds the table, and is what its label says."""

import math
import runpy

import numpy as np
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from test_answers import attempt

import layoutbench
from layoutbench import libraries
from layoutbench import suite as s
from layoutbench.cases.case import Case
from layoutbench.data.filters import bind_filter
from layoutbench.engines.epochs import shuffled_batches
from layoutbench.engines.operation import Target
from layoutbench.errors import Unsupported
from layoutbench.harness.installed import suites_folder
from layoutbench.measure.outcomes import outcome_of
from layoutbench.parquet.pages import data_pages


@pytest.fixture(scope="module")
def small(dataset):
    return s.Head(20_000).of(dataset)


@pytest.mark.parametrize(
    ("layout", "engines"),
    [
        (s.JsonLines(), s.FILE_ENGINES),
        (s.JsonLines("zstd-3"), s.FILE_ENGINES),
        (s.Avro("snappy"), ["polars"]),
        (s.Orc("zstd-3"), ["pyarrow", "pandas"]),
        (s.Feather("zstd-3"), ["pyarrow", "polars", "pandas"]),
        (s.Folder(7), s.FILE_ENGINES),
        (s.ByMonth(), s.FILE_ENGINES),
        (s.ByMonth(part=s.Parquet("snappy")), s.FILE_ENGINES),
        (s.Parquet(order=s.ZOrder(s.TIME, s.KEY)), s.FILE_ENGINES),
    ],
    ids=repr,
)
def test_every_value_is_read_back_by_the_engines_that_can(small, tmp_path, layout, engines):
    for engine in s.FILE_ENGINES:
        for query in (s.Read(), s.Mean(s.MEASURE, where=s.one_day(s.TIME))):
            if engine in engines:
                attempt(Case(query, layout, engine), small, tmp_path)
            else:
                with pytest.raises(Unsupported, match="no reader"):
                    attempt(Case(query, layout, engine), small, tmp_path)


@pytest.mark.parametrize(
    ("encoding", "written"),
    [
        ("plain", "PLAIN"),
        ("dictionary", "RLE_DICTIONARY"),
        ("delta", "DELTA_BINARY_PACKED"),
        ("split", "BYTE_STREAM_SPLIT"),
    ],
)
def test_encodings_are_written(small, encoding, written):
    path = s.Parquet(encoding=encoding).store(s.Only((s.KEY,)).of(small)).path
    encodings = set(pq.read_metadata(path).row_group(0).column(0).encodings) - {"RLE"}
    assert encodings - {"PLAIN"} == {written} - {"PLAIN"}


def test_page_settings_are_written(small):
    def read(fact, **settings):
        layout = s.Parquet(**settings)
        return fact.read(layout.store(small), layout, small)

    assert read(s.Pages(), page_rows=1000)[0] == 20
    settings = {
        "page_version": 2,
        "format_version": "1.0",
        "page_index": True,
        "bloom_filters": (s.KEY,),
    }
    changed, usual = read(s.Groups(), **settings)[1], read(s.Groups())[1]
    keys = [key.removesuffix("s") for key in settings]
    assert [changed[key] for key in keys] == [2, "1.0", True, True]
    assert [usual[key] for key in keys] == [1, "2.6", False, False]
    path = s.Parquet(page_rows=777).store(small).path
    assert (
        sum(page.values for page in data_pages(path, pq.read_metadata(path).row_group(0).column(4)))
        == 20_000
    )


def test_z_order_lets_both_filters_skip_groups(dataset):
    def groups(order):
        layout = s.Parquet(order=order, groups=64)
        facts = s.GroupsToRead(s.one_day(s.TIME)), s.GroupsToRead(s.one_value(s.KEY))
        return [
            fact.bind(dataset).read(layout.store(dataset), layout, dataset)[0] for fact in facts
        ]

    assert max(groups(s.SortedBy(s.TIME))) == 64
    assert max(groups(s.ZOrder(s.TIME, s.KEY))) <= 24


def test_only_the_strays_are_removed_and_the_day_stays(dataset):
    clean = s.WithoutStrays().of(dataset)
    assert dataset.rows - clean.rows == 9
    assert pc.min(clean.table()[1]).as_py().year >= 2023
    query = s.Mean(s.MEASURE, where=s.one_day(s.TIME))
    assert query.bind(clean) == query.bind(dataset)


@pytest.mark.parametrize("share", [0.01, 0.3, 1])
def test_a_range_holds_its_share_of_the_rows(dataset, share):
    where = list(bind_filter(s.share_of(s.TIME, share), dataset))
    assert len(pq.read_table(dataset.path, filters=where)) / dataset.rows == pytest.approx(
        share, abs=1e-4
    )


def test_an_orders_total_is_exactly_its_items_and_shipping(dataset):
    for order in s.Orders().of(dataset).table().slice(0, 500).to_pylist():
        assert order["total"] == order["shipping"] + sum(
            i["quantity"] * i["price"] for i in order["items"]
        )


@pytest.mark.parametrize("layout", [s.Csv(), s.Parquet(groups=5)], ids=repr)
def test_each_epoch_gives_every_row_in_a_new_order(small, layout):
    table = s.UniqueKey().of(small)
    query, random = s.Epoch(s.KEY).bind(table), np.random.default_rng(1)
    target = Target(table, layout.store(table), 1)
    first, second = (
        [key for batch in shuffled_batches(query, target, random) for key in batch[0].to_pylist()]
        for _ in range(2)
    )
    stored = table.table()[query.columns[0]].to_pylist()
    assert sorted(first) == sorted(second) == sorted(stored)
    assert stored != first != second


@pytest.fixture
def without_extras(monkeypatch):
    extras = {name for name, engine in libraries.ENGINES.items() if engine.extra}
    installed = libraries.library_version
    monkeypatch.setattr(
        libraries, "library_version", lambda name: None if name in extras else installed(name)
    )


def test_a_missing_extra_is_skipped_with_its_install_line(small, without_extras):
    with pytest.raises(Unsupported, match=r'pip install`: -e "\.\[table-formats\]"'):
        s.Delta(over=s.Folder(3)).store(small)


def test_an_engines_missing_extra_is_skipped_with_its_install_line(small, tmp_path, without_extras):
    outcome = outcome_of(lambda: attempt(Case(s.Read(), s.Parquet(), "dask"), small, tmp_path))
    assert outcome.status == "skipped"
    assert outcome.reason.startswith("dask isn't installed")
    assert 'pip install`: -e ".[cluster]"' in outcome.reason


@pytest.mark.parametrize("engine", ["duckdb", "polars"])
@pytest.mark.parametrize("kind", [s.Delta, s.Iceberg], ids=["delta", "iceberg"])
def test_a_table_with_a_log_is_never_read_as_its_raw_files(small, tmp_path, kind, engine):
    with pytest.raises(Unsupported, match="no reader of its own"):
        attempt(Case(s.Mean(s.MEASURE), kind(over=s.Folder(3)), engine), small, tmp_path)


def test_a_folders_files_have_the_layout_of_its_part(small, tmp_path):
    files = sorted(s.Folder(3, part=s.Csv()).store(small).location.path.iterdir())
    assert [file.suffix for file in files] == [".csv"] * 3
    assert sum(len(pyarrow.csv.read_csv(file)) for file in files) == small.rows
    for engine in ("polars", "duckdb"):
        attempt(Case(s.Read(), s.Folder(3, part=s.Csv()), engine), small, tmp_path)
    with pytest.raises(Unsupported, match="reads CSV only as one file"):
        attempt(Case(s.Read(), s.Folder(3, part=s.Csv()), "pyarrow"), small, tmp_path)
    months = s.ByMonth(part=s.Parquet("snappy")).store(small).location.path.glob("*=*/*")
    footers = list(map(pq.read_metadata, months))
    assert {footer.row_group(0).column(0).compression for footer in footers} == {"SNAPPY"}
    assert sum(footer.num_rows for footer in footers) == small.rows


def test_the_row_group_labels_are_the_writers_real_defaults(tmp_path):
    sizes = runpy.run_path(suites_folder() / "row_groups.py")["SIZES"]
    table = s.Only((s.KEY,)).of(layoutbench.fetch("synthetic:1100000", workspace=tmp_path))
    for name in ("DuckDB", "Polars", "pyarrow"):
        written = pq.read_metadata(s.WriterDefaults(name.lower()).store(table).path).num_row_groups
        # By their number, for Polars evens out its groups.
        assert written == math.ceil(table.rows / sizes[f"{name} default"].group_rows)
