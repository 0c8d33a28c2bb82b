"""A short case of each command. `.ci/run` also runs this file in Windows' own Python."""

import re
import sys

import pyarrow.parquet as pq
import pytest
from support import cli, command, exported, sales

CP1252 = {"PYTHONIOENCODING": "cp1252"}
# Databases, edits and folders: the cases that hold files open.
CASES = (
    r"time_(load|lookup|insert|change|compact\('100 )"
    r"|(formats.*time_mean|codecs.*time_write)\('(csv|parquet|snappy)', '(pyarrow|polars|duckdb|pandas)'"
)


@pytest.mark.slow
def test_run_report_export_compare_and_clean(tmp_path):
    folder = tmp_path / "it's a földer"
    folder.mkdir()
    cli(folder, "run", "synthetic:2000", "--quick", "--only", CASES)
    rows = exported(folder)
    assert {row["status"] for row in rows} == {"ok"}
    assert re.search(r"-\d+c-[1-9]\d*g$", rows[0]["machine"])
    assert max(len(path.name) for path in folder.glob("results/*/*")) < 40
    cli(folder, "run", "synthetic:2000", "--quick", "--only", "time_lookup", "--machine", "机器")
    assert (
        "What differs: machine"
        in cli(folder, "compare", rows[0]["machine"], "机器", env=CP1252).stdout
    )
    assert cli(folder, "export", env=CP1252).stdout.count("\n") == 1 + len(rows) + 2
    cli(folder, "report")
    assert "SQLite" in (folder / "reports/index.html").read_text(encoding="utf-8")
    cli(folder, "clean")
    assert not (folder / "datasets/derived").exists()


@pytest.mark.slow
def test_fetch_advise_rewrite_and_inspect(tmp_path):
    table = sales(2_000)
    table.to_pandas().to_csv(tmp_path / "t.csv", index=False)
    assert "2,000 rows" in cli(tmp_path, "fetch", "t.csv").stderr
    query = "SELECT sum(amount) FROM t WHERE customer_id = 7"
    budget = [] if sys.platform == "win32" else ["--budget", "5"]  # its processes start slowly
    cli(tmp_path, "advise", "t.csv", "--query", query, "--plan", "plan.json", *budget)
    pq.write_to_dataset(table, tmp_path / "lake", partition_cols=["region"])
    for data, out in [("t.csv", "t.parquet"), ("lake", "fast")] * 2:
        command(tmp_path, "rewrite", data, out, "--plan", "plan.json", "--force")
        assert len(pq.read_table(tmp_path / out)) == 2_000
    cli(tmp_path, "rewrite", "lake", "fast", "--force")
    assert not list(tmp_path.glob(".*"))
    assert "2,000 rows" in cli(tmp_path, "inspect", "t.parquet", "--where", "shop = 1").stdout
    cli(tmp_path, "inspect", "t.parquet", "--html", "t.html")


def test_a_refusal_names_its_cause_though_files_were_open(tmp_path):
    (tmp_path / "t.csv").write_text("day,n\n" + "01/02/2024,1\n03/04/2024,2\n" * 20)
    said = command(tmp_path, "fetch", "t.csv", status=2).stderr
    assert "01/02/2024" in said
    assert "--csv" in said
