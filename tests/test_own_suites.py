"""Users' own experiments: a suite in the workspace, and their SQL across the layouts."""

import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import ROOT, cli, faulty_polars, sales

import layoutbench
from layoutbench import UserError

(EXAMPLE, *_) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.S)
ONE_CUSTOMER = "SELECT sum(AMOUNT) FROM t WHERE customer_id = 'secret 4321'"


def add_suite(workspace, name, code):
    (workspace / "benchmarks").mkdir(exist_ok=True)
    (workspace / f"benchmarks/{name}.py").write_text(code)


@pytest.fixture
def table(tmp_path):
    rows = sales(3_000)
    customers = pa.array(f"secret {4300 + n}" for n in rows["customer_id"].to_pylist())
    pq.write_table(rows.set_column(2, "customer_id", customers), tmp_path / "t.parquet")
    return tmp_path / "t.parquet"


def test_a_suite_in_the_workspace_runs_and_gets_charts(tmp_path):
    shapes = """
    time_alone = timed(Mean(MEASURE), Parquet(), "polars")
    time_deep = timed(level=LEVELS, engine=["polars"], again={"a": Mean(MEASURE), "b": Mean(MEASURE)})
"""
    add_suite(tmp_path, "levels", EXAMPLE + shapes)
    add_suite(tmp_path, "someone_elses", "raise SystemExit('not ours to run')")
    only = "--only", "polars|track|alone"
    printed = cli(tmp_path, "run", "synthetic:2000", "--quick", "--suite", "levels", *only).stdout
    assert "Cases: 9 ok" in printed
    assert re.search(r"time_mean: .* \((low|high)\s+and\s+Polars\)", printed, re.S)
    page = (tmp_path / "reports/index.html").read_text()
    assert "What did the suite levels measure?" in page
    titles = re.findall(r'<div role="img" aria-label="((?:time|track)_.*?)"', page)
    assert sorted(titles) == [
        "time_alone",
        "time_deep, a",
        "time_deep, b",
        "time_mean",
        "track_file_bytes",
    ]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (EXAMPLE.replace("level=LEVELS, engine", "level=LEVLS, engine"), "line 10 of .*NameError"),
        (EXAMPLE + "    def", "SyntaxError"),
        (EXAMPLE.replace("time_", "").replace("track_", ""), "declares no benchmark"),
    ],
    ids=["name", "syntax", "nothing"],
)
def test_a_broken_suite_is_named(tmp_path, code, cause):
    add_suite(tmp_path, "levels", code)
    with pytest.raises(UserError, match=cause):
        layoutbench.run("synthetic:2000", workspace=tmp_path)


def test_a_users_sql_is_timed_across_layouts_and_its_values_stay_private(table, tmp_path):
    queries = [ONE_CUSTOMER, "SELECT entropy(shop) FROM t"]
    run = layoutbench.run(
        table, queries=queries, only="duckdb|polars|track", quick=True, workspace=tmp_path
    )
    assert {case.suite for case in run.cases} == {"queries"}
    timed = [case for case in run.cases if "query" in case.params]
    first, second = (
        [c for c in timed if c.params["query"] == label]
        for label in dict.fromkeys(c.params["query"] for c in timed)
    )
    assert [case.status for case in first] == ["ok"] * 30
    assert {c.details["sql"] for c in first} == {
        'SELECT SUM("amount") FROM t WHERE customer_id = ?'
    }
    assert {(case.params["engine"], case.reason) for case in second} == {
        ("duckdb", None),
        ("polars", "Polars can't run the query"),
        *(
            (engine, "The query filters no column that has an order")
            for engine in ("duckdb", "polars")
        ),
    }
    assert "Which order of the rows suits your queries?" in run.report.read_text()
    for path in [run.report, *(tmp_path / "results").rglob("*.*")]:
        assert not re.search(r"secret|t\.parquet", path.read_text())
    sorted_by = [
        pq.read_table(p)["customer_id"]
        for p in tmp_path.glob("datasets/derived/*/*.pyarrow-*.parquet")
    ]
    assert any(column == column.sort() for column in sorted_by)


def test_a_wrong_answer_to_sql_gets_no_time(table, tmp_path):
    env = faulty_polars(tmp_path, "result = result * (2 if target.stored.format == 'csv' else 1)")
    only = "--only", r"time_format\('(csv|parquet)', 'polars"
    cli(tmp_path, "run", table, "--quick", "--query", ONE_CUSTOMER, *only, env=env, status=1)
    assert [row.status for row in layoutbench.export(workspace=tmp_path)] == ["wrong", "ok"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            {"queries": ["SELECT price FROM t"], "only": "duckdb"},
            "can't run `SELECT price.*The table has: sold",
        ),
        ({"queries": ["DROP TABLE t"]}, "may only read t"),
        ({"suites": ["queries"]}, "--query or --workload"),
    ],
)
def test_bad_sql_is_refused(table, tmp_path, options, cause):
    with pytest.raises(UserError, match=cause):
        layoutbench.run(table, workspace=tmp_path, **options)
