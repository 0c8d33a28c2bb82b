"""Reading a workload: logs, dialects, kinds, what a query reads, and values like the user's."""

import csv
import json
import random
from datetime import date, timedelta

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import sales

from layoutbench import UserError
from layoutbench.data.kinds import flattened
from layoutbench.workload import logs
from layoutbench.workload.kinds import Kind, described, read_kinds
from layoutbench.workload.logs import by_shape, read_log
from layoutbench.workload.statement import Statement, read_statements
from layoutbench.workload.values import ValueDrawer

TABLE = sales(20_000)
TABLE = TABLE.append_column(
    "Ship", pa.array({"City": f"c{n % 90}", "zip": n} for n in range(20_000))
)
SCHEMA = TABLE.schema
QUERIES = [
    "SELECT sum(amount), ';' FROM t WHERE region = 'it''s'",
    "select sum(amount),\n ',' from T where region = 'west'",
    "SELECT count(*) FROM t WHERE shop IN (1, -2, 3)",
]


def kinds_of(*queries, table=None, dialect=None, others=None):
    return read_kinds(read_log(queries, None), SCHEMA, others or {}, table, dialect)


@pytest.fixture
def shops(tmp_path):
    pq.write_table(pa.table({"Id": range(25), "size": range(25)}), tmp_path / "shops.parquet")
    return {"shops": tmp_path / "shops.parquet"}


def as_csv(file, delimiter, title=""):
    file.write(title)
    csv.writer(file, delimiter=delimiter).writerows(
        [["user", " QUERY_TEXT"], [], *(["a", q] for q in QUERIES)]
    )


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("q.sql", lambda f: f.write("\ufeff-- a; b\n/* ;;; */" + ";;\n".join(QUERIES) + " -- end")),
        ("q.csv", lambda f: as_csv(f, ",")),
        ("q.CSV", lambda f: as_csv(f, ";", "Queries of May\n\n")),
        ("q.tsv", lambda f: as_csv(f, "\t")),
        (
            "q.jsonl",
            lambda f: f.write("\n\n".join(json.dumps({"SQL": q}) for q in [*QUERIES, None])),
        ),
    ],
)
def test_a_log_gives_the_same_kinds_however_it_was_saved(tmp_path, name, write):
    with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
        write(file)
    shapes = by_shape(read_log([], tmp_path / name), "duckdb")
    assert [list(shape) for shape in shapes.values()] == [QUERIES[:2], QUERIES[2:]]


@pytest.mark.parametrize("calls", [1200, "1,200", "1.200", "1.2E+03", "1200,0"])
def test_kinds_are_weighted_by_how_often_they_ran(tmp_path, calls):
    lines = [{"query": QUERIES[0]}] * 3 + [{"Query Text": QUERIES[2], "calls": calls}]
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, lines)))
    log = read_log(["SELECT count(*) FROM t WHERE shop IN (7)"], tmp_path / "q.jsonl")
    assert [kind.runs for kind in read_kinds(log, SCHEMA, {}, None, None).kinds] == [1201, 3]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("q.csv", "a,b\n1,2", "no SQL in a column called query"),
        ("q.jsonl", '{"a": 1}', "no SQL in a column called query"),
        ("q.jsonl", '{"sql": "x"}\n[1]', "Line 2"),
        ("q.csv", "sql,calls\nFROM t,n/a", "ran 'n/a' times"),
        ("q.sql", "-- nothing", "holds no query"),
        ("q.sql", "SELECT 1;" * 6, "over 5 queries"),
    ],
)
def test_a_bad_log_is_refused(tmp_path, monkeypatch, name, text, cause):
    monkeypatch.setattr(logs, "MAX_QUERIES", 5)
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=cause):
        by_shape(read_log([], tmp_path / name), "duckdb")


def test_all_that_cannot_be_used_is_reported_and_the_rest_goes_on():
    bad = {
        "INSERT INTO t VALUES (1)": "no SELECT",
        "SELECT price FROM t": "The table has: sold, amount",
        "SELECT * FROM t JOIN stock USING (shop)": "--with (stock)",
        "SELECT 1 FROM t WHERE shop = $1": "placeholders",
        "SELECT 1": "doesn't read the table",
        "SELECT FROM WHERE": "--dialect",
        "SELECT 'unclosed FROM t": "--dialect",
    }
    found = kinds_of(";".join([*bad, "SELECT sum(amount) FROM t"]))
    assert [kind.examples[0].sql for kind in found.kinds] == ["SELECT sum(amount) FROM t"]
    assert [u.sql for u in found.unusable] == list(bad)
    for unusable, cause in zip(found.unusable, bad.values(), strict=True):
        assert cause in next(described([unusable]))


@pytest.mark.parametrize(
    "query",
    [
        "DROP TABLE t",
        "SELECT 1 FROM t; COPY t TO 'copy.csv'",
        "SELECT * FROM 'other.parquet'",
        "SELECT * FROM t, read_csv('other.csv')",
        "SELECT (SELECT content FROM read_text('notes')) FROM t",
        'SELECT 1 FROM t, "other.csv", (WITH "other.csv" AS (SELECT 1) SELECT 2)',
        "SELECT * INTO copy FROM t",
        "SELECT * FROM other.t",
        "SET threads = 1",
    ],
)
def test_a_query_may_only_read_t(query):
    with pytest.raises(UserError, match="may only read t"):
        read_statements([query], None)


def test_the_table_is_found_by_its_columns_or_named():
    log = "SELECT sum(amount) FROM shop.Sales", "SELECT max(level) FROM stock"
    assert kinds_of(*log).table == "sales"
    twins = "SELECT sum(amount) FROM sales", "SELECT sum(shop) FROM returns"
    with pytest.raises(UserError, match=r"sales, returns.*--table"):
        kinds_of(*twins)
    assert len(kinds_of(*twins, table="db.returns").kinds) == 1


@pytest.mark.parametrize(
    ("dialect", "query"),
    [
        (None, "SELECT count(*) FROM lake.`sales` WHERE `SHOP` < 3 AND region = \"west\" AND sold < date_add('2024-01-01', 60)"),
        ("tsql", "SELECT TOP 1 count(*) FROM [dbo].[sales] WHERE dbo.sales.shop < 3 AND region = 'west' AND sold < '2024-03-01'"),
        ("trino", "WITH t AS (SELECT * FROM sales WHERE shop < 3) SELECT count(*) FROM t WHERE t.region = 'west' AND sold < DATE '2024-01-01' + INTERVAL '60' DAY"),
        ("duckdb", "WITH sales AS (FROM sales WHERE shop < 3) SELECT count(*) FROM sales WHERE region = 'west' AND sold < '2024-03-01'"),
    ],
)  # fmt: skip
def test_any_dialect_means_the_same_on_t(dialect, query):
    (kind,) = kinds_of(query, dialect=dialect).kinds
    right = "SELECT count(*) FROM t WHERE shop < 3 AND region = 'west' AND sold < '2024-03-01'"
    rows = duckdb.from_arrow(TABLE)
    assert rows.query("t", kind.examples[0].sql).fetchall() == rows.query("t", right).fetchall()


def test_columns_are_spelled_as_the_table_spells_them():
    query = Statement(
        """SELECT t.*, sum(amount) AS total, 'amount' FROM t WHERE t."order id" > 1 ORDER BY total"""
    )
    schema = pa.schema(dict.fromkeys(["Amount", "Order ID", "Total"], pa.int64()))
    assert query.spelled_as(schema).sql == (
        """SELECT t.*, sum("Amount") AS total, 'amount' FROM t WHERE t."Order ID" > 1 ORDER BY total"""
    )


def test_a_published_query_holds_no_value():
    query = Statement(
        "SELECT a FROM t WHERE b IN ($$x$$, E'y', 'z', 7.5) /* w */ GROUP BY 1 LIMIT 3"
    )
    schema = pa.schema(dict.fromkeys("ab", pa.int64()))
    shown = query.without_values(schema)
    assert shown == "SELECT a FROM t WHERE b IN (?, ?, ?, ?) GROUP BY 1 LIMIT 3"
    pivots = [
        'SELECT * FROM t PIVOT (sum(a) FOR b IN (secret, "secret too"))',
        "SELECT secret FROM (PIVOT t ON b IN (secret) USING sum(a))",
    ]
    for query in read_statements(pivots, None):
        assert "secret" not in query.without_values(schema)
        assert "b IN (?" in query.without_values(schema)


@pytest.mark.parametrize(
    ("query", "columns", "filters", "hint"),
    [
        ("SELECT amount FROM t WHERE shop > 1 AND shop < 5", "amount shop", ["shop"], ""),
        ("WITH a AS (FROM t) SELECT amount FROM a WHERE shop = 1", "amount shop", ["shop"], ""),
        ("FROM (SELECT shop AS s, sum(amount) FROM t GROUP BY shop) WHERE s = 1", "amount shop", ["shop"], ""),
        ("SELECT 1 FROM (SELECT sum(amount) AS shop FROM t) WHERE shop = 1", "amount", [], ""),
        ("SELECT 1 FROM t WHERE ship.city = 'c1'", "Ship.City", ["Ship.City"], ""),
        ("SELECT 1 FROM t WHERE shop = 1 OR region LIKE 'w%'", "region shop", ["shop|region"], ""),
        ("SELECT 1 FROM t WHERE shop = 1 OR region LIKE '%t'", "region shop", [], "prefix"),
        ("SELECT 1 FROM t JOIN shops s ON shop = s.id WHERE size = 3", "shop", ["shop"], ""),
        ("SELECT 1 FROM t LEFT JOIN shops s ON shop = s.id AND shop = 3", "shop", [], ""),
        ("SELECT amount FROM t ORDER BY sold DESC LIMIT 5", "sold amount", ["sold"], ""),
        ("SELECT 1 FROM t WHERE year(sold) = 2024", "sold", ["sold"], "Write a range"),
        ("SELECT 1 FROM t WHERE upper(region) = 'WEST'", "region", [], "A function of region"),
        ("SELECT 1 FROM t WHERE amount > 99", "amount", [], "Add an upper bound"),
        ("SELECT 1 FROM t WHERE shop < customer_id", "customer_id shop", [], "shop against customer_id"),
    ],
)  # fmt: skip
def test_what_a_query_reads_and_can_skip_by(shops, query, columns, filters, hint):
    (scan,) = kinds_of(query, others=shops).kinds[0].examples[0].scans(SCHEMA)
    assert list(scan.columns) == columns.split()
    assert ["|".join(c.column for side in f for c in side) for f in scan.filters] == filters
    assert [hint in said for said in scan.hints] == [True] * bool(hint)


@pytest.mark.parametrize("seed", range(4))
def test_drawn_values_are_new_and_pass_about_as_many_rows(seed):
    draw, rows = random.Random(seed), duckdb.from_arrow(TABLE)
    day = date(2024, 3, 1) + timedelta(draw.randrange(600))
    where = [
        f"customer_id = {draw.randrange(1000)}",
        f"sold >= DATE '{day}' AND sold < DATE '{day}' + INTERVAL 7 DAY",
        f"ship.city IN ('c{seed}', 'c77') AND amount BETWEEN 20 AND 60",
        f"'{day}' < sold AND '{day + timedelta(30)}' >= sold AND shop > 9",
    ][seed]
    mine = Statement(f"SELECT count(*) FROM t WHERE {where}")
    kind = ValueDrawer(flattened(TABLE), SCHEMA).extended(Kind([mine], 1), 6, 5)
    texts = [query.sql for query in (*kind.examples, *kind.unseen)]
    assert (len(set(texts)), len(kind.unseen)) == (11, 5)
    usual, *counts = (rows.query("t", text).fetchall()[0][0] for text in texts)
    assert all(usual / 2.01 < count < usual * 2.01 for count in counts)


def test_a_value_that_never_changed_stays():
    mine = [Statement(f"FROM t WHERE region = 'west' AND customer_id = {n}") for n in (1, 2)]
    drawer = ValueDrawer(flattened(TABLE), SCHEMA)
    unseen = drawer.extended(Kind(mine, 2), 4, 4).unseen
    assert ["'west'" in query.sql for query in unseen] == [True] * 4
    assert drawer.extended(Kind(mine[:1], 50), 4, 4).unseen == []
