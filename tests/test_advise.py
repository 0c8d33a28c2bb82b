"""`layoutbench advise`, through real engines. No test rests on a close race."""

import json
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import busy_machine, command, sales

import layoutbench
from layoutbench import UserError
from layoutbench.advisor import conclusion
from layoutbench.advisor.advice import Measured
from layoutbench.advisor.column_encodings import READERS, EncodingChooser
from layoutbench.advisor.cost_model import CostModel
from layoutbench.advisor.timer import Timer
from layoutbench.engines.summaries import TOLERANCE, approximately, require_same
from layoutbench.engines.workload import read_workload
from layoutbench.errors import WrongAnswer
from layoutbench.layouts.order import SortedBy
from layoutbench.layouts.parquet import Parquet
from layoutbench.resources import BUSY_SHARE

ONE_CUSTOMER = "SELECT count(*), sum(amount) FROM t WHERE customer_id = 4321 AND region <> 'secret'"


def test_advice_is_proved_saved_and_can_be_applied(tmp_path):
    pq.write_table(sales(1_000_000), tmp_path / "t.parquet")
    (tmp_path / "q.sql").write_text(f"-- one; customer\n{ONE_CUSTOMER};\n")
    arguments = "--workload", "q.sql", "--plan", "plan.json", "--budget", "16", "--goal", "speed"
    advice = json.loads(command(tmp_path, "advise", "t.parquet", *arguments, "--json").stdout)
    assert (advice["keep"], advice["workload"]) == (False, [ONE_CUSTOMER])
    assert "customer_id" in json.dumps(advice["plan"]["order"])
    assert [d["label"] for d in advice["defaults"]] == [
        "pyarrow default",
        "Polars default",
        "DuckDB default",
    ]
    assert [t["engine"] for t in advice["timings"]] == ["duckdb", "polars"]
    assert all(
        t["after"]["low"] < t["after"]["value"] < t["after"]["high"] for t in advice["timings"]
    )
    assert advice["worst"]["speedup"] == min(
        (t["speedup"] for t in advice["timings"]), key=lambda s: s["value"]
    )
    assert advice["before"]["bytes"] == (tmp_path / "t.parquet").stat().st_size
    assert "against 1 of 1 row groups" in advice["why"][0]

    command(tmp_path, "rewrite", "t.parquet", "out.parquet", "--plan", "plan.json")
    assert (tmp_path / "out.parquet").stat().st_size == pytest.approx(
        advice["after"]["bytes"], rel=0.01
    )
    exec(advice["code"], names := {})
    names["write"](pq.read_table(tmp_path / "t.parquet"), tmp_path / "pasted.parquet")
    assert pq.read_table(tmp_path / "pasted.parquet") == pq.read_table(tmp_path / "out.parquet")
    inspection = layoutbench.inspect(tmp_path / "out.parquet", pages=True)
    assert inspection.page_versions == [1]
    assert {e for column in inspection.columns for e in column.encodings} <= {
        "PLAIN",
        "RLE",
        "RLE_DICTIONARY",
    }

    (page,) = tmp_path.glob("reports/advice-*.html")
    assert "Worst slowdown" in page.read_text()
    assert not [
        word
        for word in ("secret", "= 4321", str(tmp_path), "t.parquet")
        if word in page.read_text()
    ]
    assert not list(tmp_path.glob("datasets/derived/scratch/*"))


def timer_for(dataset, query, folder):
    (statement,) = read_workload([query], None)
    timer = Timer(dataset, [statement.bind(dataset)], ["duckdb"], 1, folder, time.monotonic() + 120)
    timer.find_answers()
    return timer


def test_the_timer_notices_a_busy_machine(take, tmp_path):
    dataset = take(sales(30_000), "t.parquet")
    timer = timer_for(dataset, ONE_CUSTOMER, tmp_path)
    files = dict.fromkeys("abcd", Parquet().store(dataset))
    with busy_machine():
        timer.round(files)
    assert timer.others_share > BUSY_SHARE


def test_the_smallest_file_is_kept_once_it_is_the_input(tmp_path, replay):
    replay()
    pq.write_table(sales(30_000), tmp_path / "t.parquet")
    options = {
        "goal": "size",
        "readers": "latest",
        "engines": ["duckdb"],
        "workspace": tmp_path,
        "budget": 30,
    }
    first = layoutbench.advise(tmp_path / "t.parquet", **options)
    assert not first.keep
    assert first.after.bytes < 0.7 * min(default.bytes for default in first.defaults)
    # Another writer's bytes, so that only measuring can tell that it is as good.
    exec(first.code, names := {})
    names["write"](
        sales(30_000).replace_schema_metadata({"by": "hand"}), tmp_path / "advised.parquet"
    )
    second = layoutbench.advise(tmp_path / "advised.parquet", **options)
    assert second.keep
    assert second.verdict.startswith("Keep your file")


def test_the_default_workload_on_a_csv_file_keeps_the_order_if_told(tmp_path):
    sales(2_000).to_pandas().to_csv(tmp_path / "t.csv", index=False)
    printed = command(
        tmp_path, "advise", "t.csv", "--keep-order", "--budget", "5", "--engine", "pyarrow"
    ).stdout
    for words in (
        "built from the table's roles",
        "your table as it is",
        "Rows in the same order",
        "Best gain",
        "Worst slowdown",
        "--readers latest",
    ):
        assert words in printed


def test_a_folder_is_timed_as_it_is_and_an_engine_sits_out_what_it_cannot_run(tmp_path):
    pq.write_to_dataset(sales(2_000), tmp_path / "lake", partition_cols=["shop"])
    queries = [
        "SELECT entropy(shop) FROM t",
        "SELECT region, count(*) AS n FROM t GROUP BY 1 ORDER BY n DESC LIMIT 2",
    ]
    advice = layoutbench.advise(
        tmp_path / "lake", queries=queries, goal="size", budget=6, workspace=tmp_path
    )
    assert advice.before.label == "your table as it is"
    assert [(t.query, t.engine) for t in advice.timings] == [
        (1, "duckdb"),
        (2, "duckdb"),
        (2, "polars"),
    ]
    assert "Polars can't run query 1" in advice.notes[0]


def test_advice_on_a_folder_is_applied_as_it_was_timed_and_named_by_its_engines(tmp_path, replay):
    pq.write_to_dataset(sales(2_000), tmp_path / "lake", partition_cols=["shop"])
    for engine in ("duckdb", "polars"):
        replay()
        options = "--goal", "size", "--budget", "6", "--engine", engine, "--query", ONE_CUSTOMER
        printed = command(tmp_path, "advise", "lake", *options).stdout
        assert "Apply it: layoutbench rewrite lake OUT.parquet --plan" in printed
    assert len(list(tmp_path.glob("reports/plan-*.json"))) == 2


def test_an_order_that_changes_an_answer_gets_no_time(take, tmp_path):
    dataset = take(sales(20_000), "t.parquet")
    query = (
        "SELECT sum(amount) FROM (SELECT amount FROM t WHERE customer_id BETWEEN 10 AND 20 LIMIT 5)"
    )
    timer = timer_for(dataset, query, tmp_path)
    layouts = {"as it was": Parquet(), "sorted": Parquet(order=SortedBy("customer_id"))}
    times = timer.round({label: layout.store(dataset) for label, layout in layouts.items()})
    assert list(times) == ["as it was"]
    assert timer.faults == {"sorted": "DuckDB gives another answer to query 1"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"queries": ["SELECT nope FROM t"]}, "can't run query 1.*nope"),
        ({"queries": ["SELECT sum(amount * random()) FROM t"], "engines": ["duckdb"]}, "varies"),
        ({"goal": "fast"}, "balanced, speed, size"),
        ({"engines": ["pandas"]}, "through pyarrow"),
        ({"budget": 0}, "--budget"),
        ({"plan": "t.parquet"}, "only ever read"),
        ({"plan": "notes.txt"}, "is no plan"),
        ({"plan": "notes.txt/plan.json"}, "Can't write notes.txt/plan.json"),
        ({"plan": "same", "html": "same"}, "would replace the plan"),
        ({"workload": "missing.sql"}, "Can't open"),
    ],
)
def test_a_bad_request_is_refused(options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pq.write_table(sales(100), "t.parquet")
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match=cause):
        layoutbench.advise("t.parquet", **options)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "query",
    [
        "DROP TABLE t",
        "SELECT 1 FROM t; COPY t TO 'copy.csv'",
        "SELECT * FROM 'other.parquet'",
        "SELECT * FROM t, read_csv('other.csv')",
        "SELECT (SELECT content FROM read_text('notes')) FROM t",
        "SELECT * INTO copy FROM t",
        "SELECT * FROM other.t",
        "SET threads = 1",
    ],
)
def test_a_workload_may_only_read_t(query):
    with pytest.raises(UserError, match="may only read t"):
        read_workload([query], None)


def test_columns_are_spelled_as_the_table_spells_them():
    (query,) = read_workload(
        [
            """SELECT t.*, sum(amount) AS total, 'amount' FROM t WHERE t."order id" > 1 ORDER BY total"""
        ],
        None,
    )
    schema = pa.schema(dict.fromkeys(["Amount", "Order ID", "Total"], pa.int64()))
    assert query.spelled_as(schema).sql == (
        """SELECT t.*, sum("Amount") AS total, 'amount' FROM t WHERE t."Order ID" > 1 ORDER BY total"""
    )


def test_a_wrong_column_gets_the_right_ones(tmp_path):
    pq.write_table(sales(100), tmp_path / "t.parquet")
    with pytest.raises(UserError, match="The table has: sold, amount"):
        layoutbench.advise(
            tmp_path / "t.parquet", queries=["SELECT sum(price) FROM t"], workspace=tmp_path
        )


def test_a_published_query_holds_no_value():
    (query,) = read_workload(
        ["SELECT a FROM t WHERE b IN ($$x$$, E'y', 'z', 7.5) /* w */ GROUP BY 1 LIMIT 3"], None
    )
    schema = pa.schema(dict.fromkeys("ab", pa.int64()))
    shown = query.without_values(schema)
    assert shown == "SELECT a FROM t WHERE b IN (?, ?, ?, ?) GROUP BY 1 LIMIT 3"
    pivots = [
        'SELECT * FROM t PIVOT (sum(a) FOR b IN (secret, "secret too"))',
        "SELECT secret FROM (PIVOT t ON b IN (secret) USING sum(a))",
    ]
    for query in read_workload(pivots, None):
        assert "secret" not in query.without_values(schema)
        assert "b IN (?" in query.without_values(schema)


def test_what_passes_the_parser_still_reads_no_other_file(tmp_path):
    pq.write_table(sales(100), tmp_path / "t.parquet")
    (other := tmp_path / "other.csv").write_text("a\n1\n")
    query = f'SELECT count(*) FROM t, "{other}", (WITH "{other}" AS (SELECT 1) SELECT 2)'
    with pytest.raises(UserError, match="disabled by configuration"):
        layoutbench.advise(
            tmp_path / "t.parquet", queries=[query], engines=["duckdb"], workspace=tmp_path
        )


def test_a_sorted_column_keeps_its_dictionary_only_if_it_is_queried():
    rows = sales(40_000).sort_by("customer_id")
    rows = rows.append_column("code", pa.array(f"B{n // 10:05}" for n in range(len(rows))))

    def encoding(queried):
        layout, _ = EncodingChooser(READERS["common"], queried, 2).encoded(Parquet(), rows)
        return layout.columns[-1].encoding

    assert (encoding({"code"}), encoding(set())) == ("dictionary", "plain")


def test_answers_are_the_same_in_any_order_and_only_then():
    def check(**columns):
        right = approximately(pa.table({"k": ["a", "b"], "x": [0.1 + 0.2, 5.0]}))
        require_same(approximately(pa.table(columns)), right, TOLERANCE)

    check(k=["b", "a"], x=[5.0, 0.3])
    for keys, values in [
        ("ab", [5.0, 0.3]),
        ("ab", [0.3001, 5.0]),
        ("ac", [0.3, 5.0]),
        ("ab", [0.3, None]),
    ]:
        with pytest.raises(WrongAnswer):
            check(k=list(keys), x=values)


def test_footer_arithmetic_sorts_by_what_is_filtered_and_not_yet_clustered(take):
    dataset = take(sales(2_000_000), "t.parquet")

    def best(*filters):
        workload = read_workload(
            [f"SELECT avg(amount) FROM t WHERE {where}" for where in filters], None
        )
        scans = [list(statement.scans(dataset.schema)) for statement in workload]
        return CostModel(dataset, scans, 2).arrangements(sort=True)[0].order

    assert best("t.CUSTOMER_ID = 7") == SortedBy("customer_id")
    assert best("sold BETWEEN '2030-01-01' AND '2030-02-01'") is None
    assert set(best("customer_id = 7", "amount BETWEEN 50 AND 50.1").columns) == {
        "customer_id",
        "amount",
    }


@pytest.mark.parametrize(
    ("goal", "speedup", "shrinking", "wins"),
    [
        ("balanced", (2.0, 1.8, 2.2), 0.0, True),
        ("balanced", (2.0, 1.8, 2.2), -0.01, False),
        ("balanced", (1.3, 0.9, 1.9), 0.05, False),
        ("balanced", (1.0, 0.9, 1.1), 0.3, True),
        ("balanced", (0.7, 0.6, 0.8), 0.3, False),
        ("speed", (2.0, 1.8, 2.2), -0.5, True),
        ("speed", (1.1, 1.08, 1.12), 0.5, False),
        ("size", (0.2, 0.1, 0.3), 0.1, True),
    ],
)
def test_only_a_clear_gain_is_advised(goal, speedup, shrinking, wins):
    assert conclusion._wins(goal, Measured(*speedup), shrinking) == wins
