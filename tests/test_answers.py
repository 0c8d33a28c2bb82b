"""Real engines agree with the reference, and the check notices when one doesn't."""

import itertools
import sys
from dataclasses import replace
from datetime import datetime

import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st

from layoutbench.cases.case import Case, Conditions
from layoutbench.cases.facts import GroupsToRead
from layoutbench.data.dataset import Dataset
from layoutbench.data.filters import one_day, one_value
from layoutbench.data.roles import Role
from layoutbench.engines.queries import (
    AddColumn,
    CountRows,
    Delete,
    Epoch,
    Insert,
    Lookup,
    Mean,
    MeanBy,
    MeanByMonth,
    Read,
    Write,
)
from layoutbench.errors import Unsupported, WrongAnswer
from layoutbench.layouts.databases import Database
from layoutbench.layouts.parquet import Parquet
from layoutbench.layouts.text import Csv
from layoutbench.parquet.predicates import Predicate
from layoutbench.suite import CATEGORY, COLD, FILE_ENGINES, KEY, MEASURE, ONE_THREAD, TIME, timed

SCHEMA = pa.schema(
    {"a time": pa.timestamp("us"), 'it"s': pa.float64(), "key": pa.int64(), "kind": pa.string()}
)
TIMES = st.datetimes(datetime(2024, 1, 30), datetime(2024, 2, 2))
ROWS = st.tuples(
    st.none() | TIMES,
    st.none() | st.integers(-10_000, 10**6).map(lambda cents: cents / 100),
    st.none() | st.integers(0, 3),
    st.sampled_from([None, "a", "NA", "null", "007", "x,y", 'say "x"', "é", "it's"]),
)


def dataset_of(rows, folder):
    rows = [(datetime(2024, 2, 1), 1.0, 1, "a"), *rows]
    pq.write_table(pa.table(list(zip(*rows, strict=True)), schema=SCHEMA), folder / "t.parquet")
    return Dataset(folder / "t.parquet", dict(zip(Role, SCHEMA.names, strict=True)))


def attempt(case, dataset, folder, spoil=lambda answer: answer):
    bound = case.on(dataset)
    with bound.open(threads=2, scratch=folder) as operation:
        if operation.reset:
            operation.reset()
        spoiled = replace(operation, answer=lambda result: spoil(operation.answer(result)))
        bound.check(spoiled, operation.call())


@settings(max_examples=8, deadline=None, derandomize=True)
@given(rows=st.lists(ROWS, max_size=30))
def test_file_engines_agree_with_the_reference(tmp_path_factory, rows):
    """In one test, so that they share each table's files and reference answers."""
    folder = tmp_path_factory.mktemp("it's [a] folder")
    dataset = dataset_of(rows, folder)
    queries = (
        Mean(MEASURE),
        Mean(MEASURE, where=one_day(TIME)),
        Read(TIME, MEASURE, where=one_value(KEY)),
        MeanBy(CATEGORY, MEASURE),
        Read(),
        Write(),
    )
    layouts = Csv(), Csv("zstd-3"), Parquet(group_rows=2048)
    for case in itertools.starmap(Case, itertools.product(queries, layouts, FILE_ENGINES)):
        note(case)
        attempt(case, dataset, folder)


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
@settings(max_examples=8, deadline=None, derandomize=True)
@given(rows=st.lists(ROWS, max_size=30))
def test_databases_agree_with_the_reference(tmp_path_factory, engine, rows):
    dataset = dataset_of(rows, tmp_path_factory.mktemp("table"))
    for query in (Write(), Lookup(), Insert(), AddColumn(), MeanByMonth(TIME, MEASURE)):
        attempt(Case(query, Database(engine), engine), dataset, tmp_path_factory.mktemp("scratch"))


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_a_case_leaves_no_file_open(tmp_path, engine):
    dataset = dataset_of([], tmp_path)
    for number, query in enumerate((Write(), Lookup(), Insert())):
        (scratch := tmp_path / str(number)).mkdir()
        with Case(query, Database(engine), engine).on(dataset).open(2, scratch) as operation:
            (operation.reset or int)()
            operation.call()
        assert not [f for f in psutil.Process().open_files() if str(tmp_path) in f.path]


def test_what_a_database_is_known_to_change_is_declared(tmp_path):
    dataset = dataset_of([(None, float("nan"), 1, "a")], tmp_path)
    with pytest.raises(Unsupported, match='stores the NaN in it"s as null'):
        attempt(Case(Lookup(), Database("sqlite"), "sqlite"), dataset, tmp_path)
    pq.write_table(pa.table({"at": pa.array([1], pa.timestamp("ns"))}), tmp_path / "ns.parquet")
    with pytest.raises(Unsupported, match="nanoseconds of at"):
        case = Case(Lookup(), Database("duckdb"), "duckdb")
        attempt(case, Dataset(tmp_path / "ns.parquet", {}), tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no fcntl")
@pytest.mark.parametrize(("layout", "flushes"), [(Csv(), 1), (Parquet(), 2)], ids=repr)
def test_on_macos_files_pay_for_the_same_flush_as_databases(tmp_path, monkeypatch, layout, flushes):
    asked = []
    with Case(Insert(), layout, "pyarrow").on(dataset_of([], tmp_path)).open(2, tmp_path) as edit:
        monkeypatch.setattr("fcntl.F_FULLFSYNC", "full", raising=False)
        monkeypatch.setattr("fcntl.fcntl", lambda _, how: asked.append(how))
        monkeypatch.setattr("sys.platform", "darwin")
        edit.call()
    assert asked == ["full"] * flushes


def test_conditions_add_up():
    (case,) = timed(Read(), Parquet(), COLD, ONE_THREAD, engine=["polars"])._cases.values()
    assert case.conditions == Conditions(one_thread=True, cold=True, quick=False)


def changed(table, column, change):
    values = change(table[column].to_pylist())
    return table.set_column(column, "x", pa.array(values, table[column].type))


@pytest.mark.parametrize(
    ("query", "spoil"),
    [
        (Mean(MEASURE), lambda mean: mean * (1 + 1e-7)),
        (Mean(MEASURE), lambda mean: None),
        (Mean(MEASURE), lambda mean: float("nan")),
        (CountRows(), lambda rows: rows - 1),
        (MeanBy(CATEGORY, MEASURE), lambda t: t.slice(1)),
        (MeanBy(CATEGORY, MEASURE), lambda t: pa.concat_tables([t, t.slice(0, 1)])),
        (MeanBy(CATEGORY, MEASURE), lambda t: changed(t, 1, lambda means: means[::-1])),
        (Read(), lambda t: t.slice(1)),
        (Read(), lambda t: t.remove_column(3)),
        (Read(), lambda t: changed(t, 10, lambda fares: [fares[0] + 0.01, *fares[1:]])),
        (Read(), lambda t: changed(t, 10, lambda fares: fares[::-1])),
        (Read(), lambda t: changed(t, 6, lambda flags: [flag or "" for flag in flags])),
        (Read(), lambda t: t.set_column(3, "x", pc.fill_null(t[3], 0))),
        (Read(), lambda t: t.set_column(10, "x", t[10].cast("float32"))),
        (Write(), lambda t: t.slice(1)),
        (Insert(), lambda t: t.slice(0, 0)),
        (Delete(), lambda t: pa.concat_tables([t, t.slice(0, 1)])),
        (AddColumn(), lambda t: t.remove_column(19)),
        (Epoch(KEY, MEASURE), lambda seen: (seen[0] - 1, seen[1])),
    ],
)
def test_a_wrong_answer_is_caught(dataset, tmp_path, query, spoil):
    case = Case(query, Parquet(), "pyarrow")
    attempt(case, dataset, tmp_path)
    with pytest.raises(WrongAnswer):
        attempt(case, dataset, tmp_path, spoil)


def test_the_order_of_an_answer_is_free(dataset, tmp_path):
    attempt(
        Case(Read(), Parquet(), "pyarrow"), dataset, tmp_path, lambda t: t.sort_by("tip_amount")
    )


@settings(max_examples=30, deadline=None, derandomize=True)
@given(rows=st.lists(ROWS, max_size=30), start=TIMES, end=TIMES)
def test_groups_to_read_are_those_that_pyarrow_keeps(tmp_path_factory, rows, start, end):
    dataset = dataset_of([row for row in rows if row[0]], tmp_path_factory.mktemp("table"))
    start, end = sorted([start, end])
    where = Predicate("a time", ">=", start), Predicate("a time", "<", end)
    stored = Parquet(group_rows=3).store(dataset)
    (file,) = pq.ParquetDataset(stored.path).fragments
    kept = file.split_by_row_group(pq.filters_to_expression(list(where)))
    assert GroupsToRead(where).read(stored, Parquet(), dataset)[0] == len(kept)
