"""The suites on users' own tables: awkward types, and nothing private in the results."""

import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import at_start_up, command, exported, faulty_polars, sales

ENGINES = "'(pyarrow|polars|duckdb|pandas)'"


def run_quickly(folder, only, *suites):
    named = (f"--suite={suite}" for suite in suites)
    command(folder, "run", "t.parquet", "--quick", "--only", only, *named)


def test_a_run_publishes_no_value_and_no_path(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    table = sales(3_000)
    secrets = pa.array([f"secret{n}" for n in table["customer_id"].to_pylist()])
    pq.write_table(table.set_column(2, "<b>customer_id", secrets), tmp_path / "private.parquet")
    done = command(
        tmp_path,
        "run",
        "private.parquet",
        "--quick",
        "--only",
        r"sorting\..*(track_|'polars')",
        "--rows",
        "2500",
    )
    assert "<b>customer_id" in done.stderr
    assert "<- key" in done.stderr
    assert {row["status"] for row in exported(tmp_path)} == {"ok", "skipped"}
    report = (tmp_path / "reports/index.html").read_text()
    assert "first 2,500 rows" in report
    assert "On so few rows" in report
    assert "<b>customer" not in report
    for text in [report, *(p.read_text() + p.name for p in (tmp_path / "results").rglob("*.*"))]:
        assert not [
            word for word in ("secret", "private", "2024-02-", str(tmp_path)) if word in text
        ]
    status = subprocess.run(
        ["git", "status", "-suall"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "datasets/derived" not in status.stdout


def test_what_an_engine_or_format_cannot_hold_is_skipped_and_the_rest_runs(tmp_path):
    table = sales(300)
    odd = {
        "local": table["sold"].cast(pa.timestamp("us", "+05:30")),
        "tags": pa.array([[1], [], None] * 100),
        "^a.*$": pa.array([2**63 + 1] * 300, pa.uint64()),
    }
    pq.write_table(pa.table(table.to_pydict() | odd), tmp_path / "t.parquet")
    only = rf"(time_mean\('[^']*|everything\('parquet)', {ENGINES}"
    run_quickly(tmp_path, only, "formats")
    means = {
        tuple(r["params"].values()): r for r in exported(tmp_path) if r["benchmark"] == "time_mean"
    }
    assert means["parquet", "pyarrow"]["status"] == means["parquet", "duckdb"]["status"] == "ok"
    assert means["csv", "duckdb"]["status"] == "skipped"
    assert means["csv", "duckdb"]["reason"].endswith("stops on tags (list<element: int64>)")


def test_usual_types_run_in_every_engine(tmp_path):
    table = sales(300)
    usual = {
        "sold": table["sold"].cast(pa.timestamp("ms", "Europe/Berlin")),
        "amount": table["amount"].cast(pa.decimal128(10, 2), safe=False),
        "customer_id": table["customer_id"].cast(pa.string()),
        "region": table["region"].dictionary_encode(),
        "^a.*$": ["two\nlines"] * 300,
    }
    pq.write_table(pa.table(usual), tmp_path / "t.parquet")
    only = rf"(time_(mean|group_by|filter|everything)\('(csv|parquet)|time_one_day\('by time)', {ENGINES}"
    run_quickly(tmp_path, only, "formats", "sorting")
    assert [row["status"] for row in exported(tmp_path)] == ["ok"] * 36


def test_only_an_error_whose_cause_is_shown_becomes_a_skip(tmp_path):
    table = sales(300).append_column("ratio", pa.array([0.5] * 300, pa.float32()))
    pq.write_table(table.append_column("order-id", table["shop"]), tmp_path / "t.parquet")
    faults = {  # by the format on which Polars has it
        "csv": ("result = result + 1", "wrong", "differ from the reference"),
        "jsonl": ("1 / 0", "failed", "raised ZeroDivisionError"),
        "feather": (
            "result = result + ('float' in schema.types)",
            "wrong",
            "because of ratio (float)",
        ),
        "parquet": (
            "1 / ('order-id' not in schema.names)",
            "skipped",
            "stops on order-id (its name)",
        ),
    }
    code = "schema = target.dataset.schema\n" + "".join(
        f"if target.stored.format == {name!r}: {fault}\n" for name, (fault, *_) in faults.items()
    )
    only = rf"formats.*time_(slice_)?mean\('({'|'.join(faults)})', 'polars'"
    arguments = "--quick", "--measure", "amount", "--only", only
    command(tmp_path, "run", "t.parquet", *arguments, status=1, env=faulty_polars(tmp_path, code))
    rows = {row["params"]["format"]: row for row in exported(tmp_path)}
    for name, (_, status, reason) in faults.items():
        assert rows[name]["status"] == status
        assert rows[name]["reason"].endswith(reason)


def test_views_of_text_run_as_plain_text_does(tmp_path):
    table = sales(3_000)
    for place in (2, 3):
        views = table[place].cast(pa.string()).cast(pa.string_view())
        table = table.set_column(place, table.schema.names[place], views)
    pq.write_table(table, tmp_path / "t.parquet")
    only = rf"(time_(filter|group_by)\('(csv|parquet)|time_one_key\('by key)', {ENGINES}|sorting.*track"
    run_quickly(tmp_path, only, "formats", "sorting")
    assert {row["status"] for row in exported(tmp_path)} == {"ok"}


@pytest.mark.slow
def test_a_table_of_text_alone_runs_every_suite(tmp_path):
    (tmp_path / "t.csv").write_text(
        "city,mood\n" + "".join(f"city {n},{'ab'[n % 2]}\n" for n in range(40))
    )
    done = command(tmp_path, "run", "t.csv", "--quick")
    assert "No column suits the measure role" in done.stderr
    assert {row["status"] for row in exported(tmp_path)} == {"ok", "skipped"}


def test_too_few_rows_are_refused(tmp_path):
    pq.write_table(sales(4), tmp_path / "t.parquet")
    assert "4 rows, too few" in command(tmp_path, "run", "t.parquet", "--quick", status=2).stderr


def test_a_case_that_cannot_fit_in_memory_is_skipped_untried(tmp_path):
    env = at_start_up(
        tmp_path,
        "import psutil\nreal = psutil.virtual_memory()\npsutil.virtual_memory = lambda: real._replace(available=105_000_000)\n",
    )
    only = r"time_(mean|everything)\('parquet', 'pyarrow"
    command(
        tmp_path,
        "run",
        "synthetic:300000",
        "--suite",
        "formats",
        "--only",
        only,
        env=env,
    )
    rows = {row["benchmark"]: row for row in exported(tmp_path)}
    assert (rows["time_mean"]["status"], rows["time_everything"]["status"]) == ("ok", "skipped")
    assert "of memory" in rows["time_everything"]["reason"]
