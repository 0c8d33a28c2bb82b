"""`layoutbench advise`, through real engines. No test rests on a close race."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import busy_machine, command, faulty_polars, sales

import layoutbench
from layoutbench import UserError
from layoutbench.advisor import conclusion, wording
from layoutbench.advisor.advice import Measured
from layoutbench.advisor.column_encodings import READERS, EncodingChooser
from layoutbench.advisor.timer import Timer
from layoutbench.engines.summaries import TOLERANCE, approximately, require_same
from layoutbench.errors import WrongAnswer
from layoutbench.layouts.layout import Stored
from layoutbench.layouts.order import SortedBy
from layoutbench.layouts.parquet import Parquet
from layoutbench.resources import BUSY_SHARE
from layoutbench.storage.location import Location
from layoutbench.workload.statement import Statement

ONE_CUSTOMER = "SELECT count(*), sum(amount) FROM t WHERE customer_id = 4321 AND region <> 'secret'"


def test_advice_with_another_joined_table_keeps_the_earlier_plan(tmp_path, replay):
    pq.write_table(sales(500), tmp_path / "t.parquet")
    replay()
    for shops in (5, 9):
        pq.write_table(pa.table({"id": range(shops)}), other := tmp_path / f"{shops}.parquet")
        layoutbench.advise(
            tmp_path / "t.parquet",
            queries=["SELECT count(*) FROM t JOIN shops ON shop = id"],
            with_={"shops": other},
            workspace=tmp_path,
        )
    assert len(list(tmp_path.glob("reports/advice-*.html"))) == 2


@pytest.mark.slow
def test_advice_is_proved_saved_and_can_be_applied(tmp_path):
    pq.write_table(sales(1_000_000), tmp_path / "t.parquet")
    (tmp_path / "q.sql").write_text(f"-- one; customer\n{ONE_CUSTOMER};\n")
    arguments = "--workload", "q.sql", "--plan", "plan.json", "--budget", "16", "--goal", "speed"
    advice = json.loads(command(tmp_path, "advise", "t.parquet", *arguments, "--json").stdout)
    assert (advice["keep"], advice["workload"]) == (False, [ONE_CUSTOMER])
    assert "customer_id" in json.dumps(advice["plan"]["order"])
    # A slow machine has no time for all of them.
    untried = [note for note in advice["notes"] if note.startswith("The budget ran out")]
    accounted_for = " ".join([*(d["label"] for d in advice["defaults"]), *untried])
    assert all(f"{name} default" in accounted_for for name in ("pyarrow", "Polars", "DuckDB"))
    own = [t for t in advice["timings"] if t["query"] == 1]
    assert sorted(t["engine"] for t in own) == ["duckdb", "polars"]
    assert advice["kinds"][0]["unseen"]
    assert all(
        t["after"]["low"] < t["after"]["value"] < t["after"]["high"] for t in advice["timings"]
    )
    assert advice["worst"]["speedup"] == min((t["speedup"] for t in own), key=lambda s: s["value"])
    assert advice["before"]["bytes"] == (tmp_path / "t.parquet").stat().st_size
    assert "against 1 of 1 row groups" in advice["why"][0]

    assert "in order of customer_id" in advice["cause"]
    command(tmp_path, *(word.replace("OUT", "out") for word in advice["command"][1:]))
    assert (tmp_path / "out.parquet").stat().st_size == pytest.approx(
        advice["after"]["bytes"], rel=0.01
    )
    subprocess.run(
        [sys.executable, "plan-write.py", "t.parquet", "pasted.parquet"], cwd=tmp_path, check=True
    )
    assert pq.read_table(tmp_path / "pasted.parquet") == pq.read_table(tmp_path / "out.parquet")
    inspection = layoutbench.inspect(tmp_path / "out.parquet", pages=True)
    assert inspection.page_versions == [1]
    assert {e for column in inspection.columns for e in column.encodings} <= {
        "PLAIN",
        "RLE",
        "RLE_DICTIONARY",
    }

    (page,) = tmp_path.glob("reports/advice-*.html")
    assert "layoutbench rewrite DATA OUT.parquet --plan plan.json" in page.read_text()
    assert not [
        word
        for word in ("secret", "= 4321", str(tmp_path), "t.parquet")
        if word in page.read_text()
    ]
    assert not list(tmp_path.glob("datasets/derived/scratch/*"))


def timer_for(dataset, query, folder):
    timer = Timer(dataset, ["duckdb"], 1, folder, 120)
    timer.find_answers([Statement(query)], 120)
    return timer


def test_a_slow_start_costs_no_query_its_place(take, tmp_path, monkeypatch):
    for name, value in faulty_polars(tmp_path, "pass", first="time.sleep(3)").items():
        monkeypatch.setenv(name, value)
    timer = Timer(take(sales(100), "t.parquet"), ["polars"], 1, tmp_path, timeout=1)
    timer.find_answers([Statement(ONE_CUSTOMER), Statement("SELECT max(shop) FROM t")], 2)
    assert (timer.pairs, timer.problems) == ([(0, "polars"), (1, "polars")], {})
    assert timer.start_seconds > 3


def test_the_timer_notices_a_busy_machine(take, tmp_path):
    dataset = take(sales(30_000), "t.parquet")
    timer = timer_for(dataset, ONE_CUSTOMER, tmp_path)
    files = dict.fromkeys("abcd", Parquet().store(dataset))
    with busy_machine():
        timer.time(files, [[Statement(ONE_CUSTOMER)]] * 4)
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
    assert [default.label for default in first.defaults] == [
        "pyarrow default",
        "Polars default",
        "DuckDB default",
    ]
    assert first.after.bytes < 0.7 * min(default.bytes for default in first.defaults)
    # Another writer's bytes, so that only measuring can tell that it is as good.
    exec(first.code, names := {})
    names["write"](
        sales(30_000).replace_schema_metadata({"by": "hand"}), tmp_path / "advised.parquet"
    )
    second = layoutbench.advise(tmp_path / "advised.parquet", **options)
    assert second.keep
    assert second.verdict.startswith("Keep your file")


@pytest.mark.slow
def test_the_default_workload_on_a_csv_file_keeps_the_order_if_told(tmp_path):
    sales(2_000).to_pandas().to_csv(tmp_path / "t.csv", index=False)
    printed = command(
        tmp_path, "advise", "t.csv", "--keep-order", "--budget", "5", "--engine", "pyarrow"
    ).stdout
    for words in (
        "built from the table's roles",
        "your table as it is",
        "Rows in the same order",
        "the slowest change first",
        "--readers latest",
    ):
        assert words in printed


@pytest.mark.slow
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
    assert sorted((t.query, t.engine) for t in advice.timings if t.query < 3) == [
        (1, "duckdb"),
        (2, "duckdb"),
        (2, "polars"),
    ]
    assert "Query 1 was timed without an engine: Polars can't run it." in advice.notes


def test_advice_on_a_folder_is_applied_as_it_was_timed_and_named_by_its_engines(tmp_path, replay):
    pq.write_to_dataset(sales(2_000), tmp_path / "lake", partition_cols=["shop"])
    for engine in ("duckdb", "polars"):
        replay()
        options = "--goal", "size", "--budget", "6", "--engine", engine, "--query", ONE_CUSTOMER
        printed = command(tmp_path, "advise", "lake", *options).stdout
        assert re.search(r"Apply it: .* lake OUT( --plan|\n)", printed)
    assert len(list(tmp_path.glob("reports/plan-*.json"))) == 2


def test_an_order_that_changes_an_answer_gets_no_time(take, tmp_path):
    dataset = take(sales(20_000), "t.parquet")
    query = (
        "SELECT sum(amount) FROM (SELECT amount FROM t WHERE customer_id BETWEEN 10 AND 20 LIMIT 5)"
    )
    timer = timer_for(dataset, query, tmp_path)
    layouts = {"as it was": Parquet(), "sorted": Parquet(order=SortedBy("customer_id"))}
    times = timer.time(
        {label: layout.store(dataset) for label, layout in layouts.items()}, [[Statement(query)]]
    )
    assert list(times) == ["as it was"]
    assert timer.faults == {"sorted": "DuckDB gives another answer to query 1"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"queries": ["SELECT nope FROM t"]}, "nope.*The table has: sold, amount"),
        ({"queries": ["SELECT sum(amount * random()) FROM t"], "engines": ["duckdb"]}, "varies"),
        ({"goal": "fast"}, "balanced, speed, size"),
        ({"engines": ["pandas"]}, "through pyarrow"),
        ({"dialect": "spork"}, "--dialect can't be 'spork'.*spark"),
        ({"with_": {"shops": ""}}, "NAME=PATH"),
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


def test_what_passes_the_parser_still_reads_no_other_file(take, tmp_path):
    (other := tmp_path / "other.csv").write_text("a\n1\n")
    timer = timer_for(take(sales(100), "t.parquet"), f'SELECT count(*) FROM t, "{other}"', tmp_path)
    assert "disabled by configuration" in timer.problems[0, "duckdb"].detail


@pytest.mark.slow
def test_a_spark_log_with_a_join_and_a_struct_works_at_the_first_try(tmp_path):
    table = sales(5_000)
    table = table.append_column("to", pa.array({"zip": n % 700} for n in range(len(table))))
    pq.write_table(table, tmp_path / "t.parquet")
    (tmp_path / "shops.csv").write_text("ID,size\n" + "".join(f"{n},{n % 5}\n" for n in range(25)))
    join = "SELECT sum(amount) FROM lake.sales s JOIN lake.`shops` p ON s.shop = p.id WHERE p.size = {}"
    log = [join.format(n % 5) for n in range(30)] + [
        "DELETE FROM lake.sales WHERE region = 'secret'"
    ]
    log += [f"SELECT count(*) FROM lake.sales WHERE `to`.zip = {n}" for n in range(10)]
    (tmp_path / "log.jsonl").write_text("\n".join(json.dumps({"query_text": q}) for q in log))
    options = "--workload", "log.jsonl", "--with", "shops=shops.csv", "--budget", "5", "--json"
    advice = json.loads(command(tmp_path, "advise", "t.parquet", *options).stdout)
    kinds = sorted(advice["kinds"], key=lambda kind: kind["query"])
    assert [(k["runs"], len(k["timings"]), k["unseen"]) for k in kinds] == [
        (30, 2, True),
        (10, 2, True),
        (0, 2, True),
    ]
    assert '"sold" BETWEEN' in kinds[2]["sql"]
    page = Path(advice["page"]).read_text("utf-8")
    assert ("1 left out: It is no SELECT" in page, "secret" in page) == (True, False)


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


@pytest.mark.parametrize(
    ("speedup", "words"),
    [
        ((2.7, 2.4, 3.0), "2.7× faster"),
        ((2.7, 1.05, 7.0), "probably 2.7× faster"),
        ((2.7, 0.8, 9.0), "between 1.25× slower and 9.0× faster"),
        ((1.0, 0.95, 1.05), "within 10%"),
        ((0.5, 0.45, 0.55), "2.0× slower"),
    ],
)
def test_a_change_is_said_without_contradiction(speedup, words):
    assert wording.change(Measured(*speedup)) == words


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


def test_every_engine_runs_a_filter_on_sparks_times(take, tmp_path):
    table = sales(2_000).set_column(0, "sold", sales(2_000)["sold"].cast(pa.timestamp("us", "UTC")))
    pq.write_table(
        table,
        spark := tmp_path / "int96.parquet",
        use_deprecated_int96_timestamps=True,
        store_schema=False,
    )
    where = (
        "sold >= DATE '2024-01-05'",
        "sold BETWEEN TIMESTAMP '2024-01-05' AND TIMESTAMPTZ '2024-01-09 10:00:00+02'",
    )
    queries = [Statement(f"SELECT count(*) FROM t WHERE {test}") for test in where]
    timer = Timer(take(table, "t.parquet"), ["duckdb", "polars"], 1, tmp_path, 120)
    timer.find_answers(queries, 120)
    times = timer.time({"input": Stored("parquet", Location.of(spark))}, [queries])
    assert (timer.problems, timer.faults, len(times["input"][0])) == ({}, {}, 4)


def test_two_joined_tables_of_one_name_are_refused(tmp_path):
    joined = "--with=shops=a.csv", "--with=shops=b.csv"
    assert "the name 'shops'" in command(tmp_path, "advise", "t.csv", *joined, status=2).stderr
