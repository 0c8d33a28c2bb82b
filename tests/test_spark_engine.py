"""Spark as an engine: in one process, and with executors of their own."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from servers import free_ports
from support import DATA, assert_names_no_machine, command, sales

import layoutbench
from layoutbench.engines.operation import Operation
from layoutbench.harness import runner
from layoutbench.measure import sampling
from layoutbench.results.saved import read_results


def test_calls_go_on_until_their_times_stop_falling(monkeypatch):
    times = iter([8, 3, 1, 1.1, 0.8, 0.9, 0.79, 0.8, 0.81])
    monkeypatch.setattr(sampling.timeit, "timeit", lambda *_, number: next(times))
    sampling.settle(Operation(print))
    sampling.settle(Operation(print, compiles=True))
    assert list(times) == [0.81]


@pytest.mark.slow
def test_separate_executors_read_what_each_label_says(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "TIMEOUT_FOR_A_MILLION_ROWS", 1)  # no JVM starts in that time
    layoutbench.run(
        DATA, quick=True, suites=["spark"], only="time_filter|partitions",
        master="local-cluster[2,1,1024]", workspace=tmp_path,
    )  # fmt: skip
    (run,) = read_results(tmp_path / "results").runs
    read = {next(iter(case.params.values())): case.details for case in run.cases}
    assert {details["executors"] for details in read.values()} == {2}
    assert [read[label]["columns"] for label in ("everything", "columns", "pushdown", "both")] == [
        19,
        1,
        19,
        1,
    ]
    assert read["columns"]["rows_read"] == 30_000 >= 5 * read["both"]["rows_read"]
    assert read["by month"]["rows_read"] < read["1 file"]["rows_read"] / 2
    assert_names_no_machine(tmp_path)


@pytest.mark.slow
def test_advice_is_proved_in_spark_on_a_folder_with_a_join(tmp_path):
    pq.write_to_dataset(sales(2_000), data := tmp_path / "lake [1]", ["region"])
    pq.write_table(pa.table({"id": range(5)}), tmp_path / "shops.parquet")
    query = "SELECT count(*), sum(amount) FROM t JOIN shops ON shop = id WHERE region = 'west' AND sold >= '2024-02-01'"
    advice = layoutbench.advise(
        data, queries=[query], with_={"shops": tmp_path / "shops.parquet"}, engines=["spark"],
        keep_order=True, budget=1, workspace=tmp_path,
    )  # fmt: skip
    assert (advice.before.label, [t.engine for t in advice.timings]) == (
        "your table as it is",
        ["spark"],
    )
    assert [note for note in advice.notes if "without a zone, as in sold" in note]


def test_a_master_that_is_wrong_or_away_or_a_missing_java_is_named(tmp_path):
    away = f"spark://127.0.0.1:{free_ports(1)[0]}"
    for arguments, env, cause in [
        (["advise", DATA, "--master", away], {}, f"Can't reach a Spark master at {away}"),
        (["advise", DATA, "--master=yarn", "--engine=duckdb"], {}, "Add --engine spark"),
        (["run", DATA, "--master=host:7077"], {}, "such as spark://HOST:7077"),
        (["run", DATA, "--suite=spark"], {"PATH": "", "JAVA_HOME": ""}, "Spark needs Java"),
    ]:
        assert cause in command(tmp_path, *arguments, status=2, env=env).stderr
