"""The optional engines and formats give right answers, and are timed fairly."""

from dataclasses import replace
from datetime import datetime
from decimal import Decimal

import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from layoutbench import suite as s
from layoutbench.cases.case import Case
from layoutbench.data.dataset import Dataset
from layoutbench.data.roles import Role
from layoutbench.engines import open_session
from layoutbench.engines.operation import Target
from layoutbench.engines.queries import Sql
from layoutbench.errors import Unsupported, WrongAnswer
from layoutbench.layouts.layout import Stored
from layoutbench.storage.location import Location
from layoutbench.workload.statement import Statement

ROWS = 5_000
SCANS = (
    s.Mean(s.MEASURE),
    s.Mean(s.MEASURE, where=s.one_day(s.TIME)),
    s.Read(s.TIME, s.MEASURE, where=s.one_value(s.KEY)),
    s.Read(s.KEY, where=s.one_value(s.CATEGORY)),
    s.Read(),
)
counts_bytes = pytest.mark.skipif(not psutil.LINUX, reason="only Linux counts the bytes read")


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "it's [a] 100%41 folder").mkdir()
    return path


def dataset_in(folder, **changes):
    columns = {
        "a Time": [datetime(2024, 1 + n // 2_500, 1 + n % 28) for n in range(ROWS)],
        'it"s': [n / 8 if n % 7 else None for n in range(ROWS)],
        "KeyID": pa.array([n % 90 for n in range(ROWS)], pa.int32()),
        "kind": [[None, "NA", "x,y", 'say "x"', "two\nlines", "it's"][n % 6] for n in range(ROWS)],
    } | changes
    pq.write_table(pa.table(columns), folder / "t.parquet")
    return Dataset(folder / "t.parquet", dict(zip(Role, columns, strict=False)))


@counts_bytes
def test_pyarrow_is_handed_the_filter_of_a_table_with_views_of_text(folder):
    kinds = pa.array([f"kind {n // 50_000}" for n in range(500_000)], pa.string_view())
    pq.write_table(pa.table({"kind": kinds, "n": range(500_000)}), folder / "t.parquet", 50_000)
    dataset = Dataset(folder / "t.parquet", {})
    query = Statement("SELECT sum(n) FROM t WHERE kind = 'kind 0'").bind(dataset)
    with open_session(
        "pyarrow", query, Target(dataset, Stored("parquet", Location.of(dataset.path)), 2)
    ) as operation:
        assert operation.call()[0][0].as_py() == sum(range(50_000))
        assert bytes_read(operation) < dataset.path.stat().st_size / 4


def attempt(case, dataset, folder, spoil=lambda result: result):
    bound = case.on(dataset)
    with bound.open(threads=2, scratch=folder) as operation:
        if operation.reset:
            operation.reset()
        bound.check(operation, result := spoil(operation.call()))
    return result


def bytes_read(operation):
    """By a later call, which a cache would spare. The counter is the process's, and other threads
    read now and then, so the least count is the call's own."""

    def counted():
        before = psutil.Process().io_counters().read_chars
        operation.call()
        return psutil.Process().io_counters().read_chars - before

    operation.call()
    return min(counted() for _ in range(3))


def ask(query, dataset, stored):
    with open_session("datafusion", query.bind(dataset), Target(dataset, stored, 2)) as operation:
        return operation.call().to_pylist()


@pytest.mark.parametrize(
    "layout", [s.Csv(), s.Csv("zstd-3"), s.Parquet(group_rows=2048), s.Parquet("lz4")], ids=repr
)
def test_datafusion_agrees_with_the_reference(folder, layout):
    dataset = dataset_in(folder)
    for query in (*SCANS, s.MeanBy(s.CATEGORY, s.MEASURE), s.Write()):
        attempt(Case(query, layout, "datafusion"), dataset, folder)


@pytest.mark.parametrize("layout", [s.JsonLines(), s.Avro("snappy"), s.Feather("zstd-3")], ids=repr)
def test_datafusion_reads_other_formats(dataset, folder, layout):
    attempt(Case(s.Mean(s.MEASURE), layout, "datafusion", (s.Head(ROWS),)), dataset, folder)


def test_datafusion_reads_every_column_of_the_trips_from_csv(dataset, folder):
    attempt(Case(s.Read(), s.Csv(), "datafusion", (s.Head(ROWS),)), dataset, folder)


def test_datafusion_rounds_no_mean_and_declares_empty_text(folder):
    cents = [Decimal(n % 3) / 100 for n in range(ROWS)]
    dataset = dataset_in(folder, kind=[""] * ROWS, **{'it"s': cents})
    attempt(Case(s.Mean(s.MEASURE), s.Csv(), "datafusion"), dataset, folder)
    with pytest.raises(Unsupported, match="empty text"):
        attempt(Case(s.Read(), s.Csv(), "datafusion"), dataset, folder)


@counts_bytes
def test_datafusion_reads_less_with_a_page_index(dataset, folder):
    def read(**settings):
        layout = s.Parquet(order=s.SortedBy(s.TIME), groups=1, **settings)
        case = Case(s.Mean(s.MEASURE, where=s.one_day(s.TIME)), layout, "datafusion")
        attempt(case, dataset, folder)
        with case.on(dataset).open(2, folder) as operation:
            return bytes_read(operation)

    assert read(page_index=True) < 0.8 * read()


@counts_bytes
def test_datafusion_reads_the_footer_at_every_call_and_can_ignore_it(dataset):
    stored = s.Parquet(groups=50).store(dataset)
    text = "SELECT avg(fare_amount) FROM t WHERE PULocationID > 9999"

    def read(statistics):
        query = replace(Statement(text).bind(dataset), statistics=statistics)
        with open_session("datafusion", query, Target(dataset, stored, 2)) as operation:
            return bytes_read(operation)

    footer = pq.read_metadata(stored.path).serialized_size
    assert footer <= read(True) < 2 * footer < read(False)


@pytest.mark.parametrize("stray", [False, True])
@pytest.mark.parametrize(
    ("kind", "write"), [("parquet", pq.write_table), ("csv", pa.csv.write_csv)]
)
def test_datafusion_reads_just_the_files_of_a_users_folder(folder, kind, write, stray):
    names = tuple(f"Year={year}/part [0].{kind}" for year in (2023, 2024, 2025))
    for number, name in enumerate(names[: 2 + stray]):
        (folder / "in" / name).parent.mkdir(parents=True)
        write(pa.table({"Sold": [number + 1]}), folder / "in" / name)
    pq.write_table(pa.table({"Sold": [1, 2], "Year": [2023, 2024]}), folder / "t.parquet")
    stored = Stored(kind, Location.of(folder / "in"), True, names[:2], ("Year",), typed=False)
    query = Statement("SELECT SUM(Sold) AS n FROM T WHERE year > 2023")
    assert ask(query, Dataset(folder / "t.parquet", {}), stored) == [{"n": 2}]


@pytest.mark.parametrize(
    "text",
    [
        "FROM '{}/t.parquet'",
        "COPY t TO '{}/out.csv'",
        "EXPLAIN ANALYZE COPY t TO '{}/out.csv'",
        "CREATE EXTERNAL TABLE u STORED AS parquet LOCATION '{}/t.parquet'",
        "INSERT INTO t SELECT * FROM t",
        "SET datafusion.catalog.information_schema = true",
    ],
)
def test_datafusion_runs_only_queries_on_t(tmp_path, text):
    dataset, text = dataset_in(tmp_path), text.format(tmp_path.as_posix())
    with pytest.raises(Exception, match=r"not supported|not found"):
        ask(
            Sql(text, text, (text,), None, (), 0),
            dataset,
            Stored("parquet", Location.of(dataset.path)),
        )
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("group_rows", [300, 2048, ROWS])
@pytest.mark.parametrize("engine", ["pyarrow", "polars", "duckdb"])
def test_scattered_rows_of_parquet(folder, engine, group_rows):
    case, dataset = Case(s.Take(), s.Parquet(group_rows=group_rows), engine), dataset_in(folder)
    assert len(attempt(case, dataset, folder)) == 10
    with pytest.raises(WrongAnswer):
        attempt(case, dataset, folder, lambda rows: rows.slice(1))


@pytest.mark.parametrize(
    "layout",
    [
        s.Vortex(),
        s.Lance(),
    ],
    ids=repr,
)
def test_a_new_format_gives_right_answers_in_plain_arrays(folder, layout):
    dataset = dataset_in(folder, constant=[7] * ROWS)
    for query in (s.Write(), s.Take(), *SCANS):
        table = attempt(Case(query, layout, layout.format), dataset, folder)
    assert table.schema.types[:3] == dataset.schema.types[:3]
    assert table["kind"].type in (pa.string(), pa.string_view())
    assert table["constant"].type == pa.int64()
