"""A real Dask scheduler and workers, each a process of its own on 127.0.0.1."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

import psutil
import pyarrow.fs
import pyarrow.parquet as pq
import pytest
from servers import KEY, SECRET, free_ports, keys, running
from support import (
    DATA,
    LAYOUTBENCH,
    assert_every_case_ran,
    assert_every_finding_has_a_chart,
    assert_names_no_machine,
    cli,
    exported,
    sales,
    wait_for,
)

import layoutbench
from layoutbench.cases.case import Case
from layoutbench.cluster import client as clients
from layoutbench.cluster.setup import Setup
from layoutbench.data.filters import one_day
from layoutbench.data.roles import Role
from layoutbench.engines.queries import Count
from layoutbench.errors import Failed, WrongAnswer
from layoutbench.layouts import partitioned
from layoutbench.layouts.parquet import Parquet
from layoutbench.results.saved import read_results

pytestmark = pytest.mark.xdist_group("cluster")


@contextmanager
def cluster(folder):
    """The scheduler's address, and its two workers' processes."""
    distributed = pytest.importorskip("distributed", reason="the cluster extra isn't installed")
    (port,), dask = free_ports(1), (sys.executable, "-m", "dask")
    address = f"tcp://127.0.0.1:{port}"
    private = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    worker = (
        *dask,
        "worker",
        address,
        *private,
        "--nthreads",
        "1",
        "--no-nanny",
        "--local-directory",
        folder,
    )
    with (
        running(*dask, "scheduler", "--port", port, *private, cwd=folder),
        running(*worker, cwd=folder) as first,
        running(*worker, cwd=folder) as second,
    ):
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        try:
            yield address, (first, second)
        finally:
            with suppress(Exception):
                clients.connect(Setup(address)).close(timeout=1)
            clients._connect.cache_clear()


@pytest.fixture(scope="module")
def every_suite(tmp_path_factory):
    """A workspace with a quick run on synthetic trips, those that must be named included."""
    folder = tmp_path_factory.mktemp("every suite") / "measured [1]"
    folder.mkdir()
    for suites in ([], ["--suite", "cluster"], ["--suite", "spark"], ["--suite", "remote"]):
        cli(folder, "run", DATA, "--quick", "--machine", "first", *suites)
    return folder


@pytest.mark.slow
def test_every_suite_runs_and_answers_its_questions(every_suite):
    assert_every_case_ran(every_suite, but={"queries"})
    assert_every_finding_has_a_chart(every_suite, but={"queries"})
    assert_names_no_machine(every_suite)


@pytest.mark.slow
def test_each_case_on_the_local_cluster_reads_what_its_label_says(every_suite):
    (run,) = read_results(every_suite / "results").runs
    cases = {
        c.params["read"]: c
        for c in run.cases
        if c.benchmark == "time_filter" and c.suite == "cluster"
    }
    read = {
        label: (c.details.get("partitions"), c.details.get("columns")) for label, c in cases.items()
    }
    assert read["csv"] == read["parquet"] == (16, 19)
    assert read["pushdown"][0] < 16
    assert [read[label][1] for label in ("columns", "pushdown", "both")] == [1, 19, 1]
    assert cases["columns"].details["rows_read"] == 30_000 > 50 * cases["both"].details["rows_read"]
    assert cases["both"].bytes_read < cases["pushdown"].bytes_read < cases["csv"].bytes_read
    assert (run.cluster["kind"], run.cluster["workers"]) == ("local", run.threads)


@pytest.mark.slow
def test_the_suite_runs_on_a_scheduler_from_s3_and_cleans_up_after_itself(bucket, tmp_path):
    before = keys(bucket)
    with cluster(tmp_path) as (address, _):
        done = cli(
            tmp_path,
            "run",
            DATA,
            "--suite",
            "cluster",
            "--quick",
            "--scheduler",
            address,
            "--storage",
            "s3://data/bench",
        )
    assert [row["params"]["workers"] for row in exported(tmp_path) if row["status"] != "ok"] == [
        "4",
        "8",
    ]
    (run,) = read_results(tmp_path / "results").runs
    assert run.cluster | {"memory": ""} == {
        "kind": "existing",
        "workers": 2,
        "machines": 1,
        "threads": 2,
        "memory": "",
        "storage": "S3",
    }
    assert "With pushdown, Dask read" in (tmp_path / "reports/index.html").read_text()
    written = set(keys(bucket)) - set(before)
    assert len(written) == 33
    assert all(key.startswith("bench/layoutbench-") for key in written)
    published = [
        p.read_text() + p.name
        for folder in ("results", "reports")
        for p in (tmp_path / folder).rglob("*.*")
    ]
    for text in [*published, done.stdout + done.stderr]:
        assert not [word for word in (KEY, SECRET, "127.0.0.1", "data/bench") if word in text]
    cli(tmp_path, "clean")
    assert keys(bucket) == before


@pytest.mark.slow
def test_workers_that_cannot_see_the_workspace_read_the_table_from_storage(
    bucket, tmp_path, monkeypatch
):
    dataset = layoutbench.fetch("synthetic:1000", workspace=tmp_path)
    monkeypatch.setattr(partitioned, "all_see", lambda *_: False)
    layout = partitioned.Partitioned(Parquet())
    with cluster(tmp_path) as (address, _):
        with pytest.raises(layoutbench.UserError, match="can't see this workspace"):
            partitioned.require_reach(replace(dataset, cluster=Setup(address)))
        dataset = replace(dataset, cluster=Setup(address, "s3://data/far"))
        partitioned.require_reach(dataset)
        stored = layout.store(dataset)
        files, folder = stored.location.resolve()
        names = [f"{folder}/{name}" for name in stored.files]
        files.delete_file(names[3])
        layout.store(dataset)
    assert pq.read_table(names, filesystem=files) == dataset.table()
    assert any(key.endswith("/t-trips.parquet") for key in keys(bucket))
    layoutbench.clean(workspace=tmp_path)


@pytest.mark.slow
def test_an_unreachable_scheduler_is_named(tmp_path):
    address = f"tcp://127.0.0.1:{free_ports(1)[0]}"
    said = cli(tmp_path, "run", DATA, "--suite", "cluster", "--scheduler", address, status=2).stderr
    assert f"Can't reach a Dask scheduler at {address}" in said


@pytest.mark.slow
def test_a_lost_worker_or_a_false_label_gives_no_time(dataset, tmp_path, monkeypatch):
    with cluster(tmp_path) as (address, workers), ExitStack() as stack:
        from layoutbench.engines import dask_engine

        setup = Setup(address)
        setup = replace(setup, shape=clients.shape_of(clients.connect(setup), setup))
        case = Case(Count(where=one_day(Role.TIME)), partitioned.Partitioned(Parquet()), "dask").on(
            replace(dataset, cluster=setup)
        )
        operation = stack.enter_context(case.open(2, tmp_path))
        with monkeypatch.context() as patch:
            honest = dask_engine._frame
            patch.setattr(
                dask_engine,
                "_frame",
                lambda query, *rest: honest(replace(query, reads="columns"), *rest),
            )
            with pytest.raises(WrongAnswer, match="isn't what the label says"):
                operation.evidence()
        assert operation.evidence()[0]["workers"] == 2
        workers[0].kill()
        case.check(operation, operation.call())  # Dask carries on, more slowly
        wait_for(lambda: len(clients.workers_of(clients.connect(setup))) == 1)
        with pytest.raises(Failed, match="lost or gained a worker"):
            operation.evidence()
        with pytest.raises(Failed, match="lost or gained a worker"):
            stack.enter_context(case.open(2, tmp_path))


@pytest.mark.slow
def test_a_cluster_rewrites_a_folder_and_keeps_its_partitions(tmp_path):
    pq.write_to_dataset(sales(2_000), tmp_path / "in", partition_cols=["region"])
    (tmp_path / "plan.json").write_text('{"format": 1, "order": ["customer_id"]}')
    (tmp_path / "elsewhere").mkdir()
    with cluster(tmp_path / "elsewhere") as (address, workers):
        cli(tmp_path, "rewrite", "in", "out", "--plan", "plan.json", "--scheduler", address)
        written = sum(psutil.Process(worker.pid).io_counters().write_chars for worker in workers)
        assert (
            "two folders"
            in cli(
                tmp_path, "rewrite", "in", "one.parquet", "--scheduler", address, status=2
            ).stderr
        )
        (tmp_path / "in/region=east/broken.parquet").write_bytes(b"PAR1 cut off")
        assert (
            "cut off"
            in cli(tmp_path, "rewrite", "in", "other", "--scheduler", address, status=2).stderr
        )
    assert written >= sum(path.stat().st_size for path in (tmp_path / "out").rglob("*.parquet"))
    expected = sales(2_000).sort_by([("region", "ascending"), ("customer_id", "ascending")])
    assert pq.read_table(tmp_path / "out").to_pylist() == expected.to_pylist()
    assert not (tmp_path / "other").exists()


@pytest.mark.slow
def test_a_rewrite_outlives_a_lost_worker(tmp_path):
    table = sales(120_000)
    table = table.append_column("part", pyarrow.array(n % 60 for n in range(len(table))))
    pq.write_to_dataset(table, tmp_path / "in", partition_cols=["part"])
    (tmp_path / "elsewhere").mkdir()
    with cluster(tmp_path / "elsewhere") as (address, workers):
        command = [*LAYOUTBENCH, "rewrite", "in", "out", "--scheduler", address]
        with subprocess.Popen(command, cwd=tmp_path) as rewriting:
            wait_for(lambda: any(tmp_path.glob(".out.*/output/*/part-0.parquet")))
            workers[0].kill()
            assert not (tmp_path / "out").exists()
    assert rewriting.returncode == 0
    assert pq.read_table(tmp_path / "out") == pq.read_table(tmp_path / "in")
    assert not list(tmp_path.glob(".out*"))
