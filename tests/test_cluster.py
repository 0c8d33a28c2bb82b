"""A real Dask scheduler, workers and S3 server, each a process of its own on 127.0.0.1."""

import json
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import deltalake
import psutil
import pyarrow.fs
import pyarrow.parquet as pq
import pytest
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
KEY, SECRET = "dummy-key-id", "dummy-secret-key"


def free_ports(count):
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for _ in range(count)
        ]


@contextmanager
def running(*command, cwd):
    with subprocess.Popen(
        list(map(str, command)), cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS isn't installed: micromamba create -p DIR -c conda-forge seaweedfs")
    folder = tmp_path_factory.mktemp("s3")
    identity = {
        "name": "test",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [
        f"-{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    options = "-s3 -s3.config=s3.json -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3.ip.bind=127.0.0.1 -s3.port.iceberg=0 -master.telemetry=false -master.volumeSizeLimitMB=64 -volume.max=30 -volume.minFreeSpace=0"
    with (
        running(
            "weed", "server", *options.split(), *(f"{n}={p}" for n, p in ports.items()), cwd=folder
        ),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("AWS_ENDPOINT_URL", endpoint := f"http://127.0.0.1:{ports['-s3.port']}")
        patch.setenv("AWS_ACCESS_KEY_ID", KEY)
        patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        patch.setenv("AWS_REGION", "us-east-1")
        files = pyarrow.fs.S3FileSystem(endpoint_override=endpoint, allow_bucket_creation=True)

        def ready():
            with suppress(OSError):
                files.create_dir("data")
                with files.open_output_stream("data/bench/theirs") as file:
                    file.write(b"not ours" * 1_000)
                return True

        wait_for(ready)
        yield pyarrow.fs.SubTreeFileSystem("data", files)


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


def keys(bucket):
    return sorted(
        f.path
        for f in bucket.get_file_info(pyarrow.fs.FileSelector("", recursive=True))
        if f.is_file
    )


@pytest.fixture(scope="module")
def every_suite(tmp_path_factory):
    """A workspace with a quick run on synthetic trips, the local cluster's suite included."""
    folder = tmp_path_factory.mktemp("every suite") / "measured [1]"
    folder.mkdir()
    for suites in ([], ["--suite", "cluster"]):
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
    assert any(key.endswith("/trips.parquet") for key in keys(bucket))
    layoutbench.clean(workspace=tmp_path)


@pytest.mark.slow
def test_s3_works_as_data_and_follows_changes(bucket, tmp_path):
    pq.write_table(sales(30), "in/day=1/a.parquet", filesystem=bucket)
    pq.write_table(sales(20), "in/day=2/b.parquet", filesystem=bucket)
    assert (
        layoutbench.fetch("s3://data/in", workspace=tmp_path).table()["day"].to_pylist()
        == [1] * 30 + [2] * 20
    )
    bucket.delete_file("in/day=1/a.parquet")
    assert layoutbench.fetch("s3://data/in/", workspace=tmp_path).rows == 20
    cli(tmp_path, "rewrite", "s3://data/in/day=2/b.parquet", "b.parquet")
    assert pq.read_table(tmp_path / "b.parquet") == sales(20)


@pytest.mark.slow
def test_no_object_is_taken_for_our_own_leftover(bucket, tmp_path):
    for name in ("2024-02.parquet", "2024-03.partial.parquet"):
        pq.write_table(sales(30), f"months/{name}", filesystem=bucket)
    assert layoutbench.fetch("s3://data/months", workspace=tmp_path).rows == 60


@pytest.mark.slow
def test_a_delta_table_on_s3_gives_its_live_rows(bucket, tmp_path):
    deltalake.write_deltalake(local := tmp_path / "local", sales(300), partition_by=["region"])
    deltalake.DeltaTable(local).delete("shop < 5")
    pyarrow.fs.copy_files(str(local), "live", destination_filesystem=bucket)
    rows = layoutbench.fetch("s3://data/live", workspace=tmp_path / "workspace").table()
    assert sorted(rows["shop"].to_pylist()) == sorted(
        n for n in sales(300)["shop"].to_pylist() if n >= 5
    )


@pytest.mark.slow
def test_a_part_of_a_delta_table_on_s3_is_refused(bucket, tmp_path):
    pq.write_table(sales(30), "delta/month=1/a.parquet", filesystem=bucket)
    bucket.open_output_stream("delta/_delta_log/00000000000000000000.json").close()
    for data in ("delta/month=1", "delta/month=1/a.parquet"):
        with pytest.raises(layoutbench.UserError, match="data/delta, a Delta Lake table"):
            layoutbench.fetch(f"s3://data/{data}", workspace=tmp_path)


@pytest.mark.slow
def test_one_partition_on_s3_takes_a_plan_that_sorts_by_its_key(bucket, tmp_path):
    pq.write_table(sales(30), "lake/month=4/a.parquet", filesystem=bucket)
    (tmp_path / "plan.json").write_text('{"format": 1, "order": ["month", "amount"]}')
    cli(tmp_path, "rewrite", "s3://data/lake/month=4", "fast/month=4", "--plan", "plan.json")
    assert pq.read_table(tmp_path / "fast").drop_columns("month") == sales(30).sort_by("amount")


@pytest.mark.slow
def test_keys_that_differ_by_case_are_both_read_or_refused(bucket, tmp_path):
    for country in ("us", "US"):
        pq.write_table(sales(30), f"cased/country={country}/a.parquet", filesystem=bucket)
    (tmp_path / "datasets/downloads").mkdir(parents=True)
    (tmp_path / "datasets/downloads/.GITIGNORE").touch()  # as a laptop's disk would answer
    with pytest.raises(layoutbench.UserError, match="both country=US and country=us"):
        layoutbench.fetch("s3://data/cased", workspace=tmp_path)
    if sys.platform == "linux":
        assert layoutbench.fetch("s3://data/cased", workspace=tmp_path / "other").rows == 60


def test_a_bucket_in_another_region_is_found(tmp_path):
    pq.write_table(sales(30), sink := pyarrow.BufferOutputStream())
    content = sink.getvalue().to_pybytes()

    class Elsewhere(BaseHTTPRequestHandler):
        def do_HEAD(self):
            right = "/eu-west-1/s3/" in self.headers["Authorization"]
            self.send_response(301 if not right else 404 if "?" in self.path else 200)
            self.send_header("x-amz-bucket-region", "eu-west-1")
            self.send_header("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
            body = content if right and self.path == "/far/t.parquet" else b""
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_REGION": "us-east-1"}
        env["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{server.server_port}"
        cli(tmp_path, "rewrite", "s3://far/t.parquet", "t.parquet", env=env)
        server.shutdown()
    assert pq.read_table(tmp_path / "t.parquet") == sales(30)


@pytest.mark.slow
def test_bad_storage_gets_a_clear_error_that_holds_no_key(bucket, tmp_path):
    (closed,) = free_ports(1)
    for data, env, cause in [
        ("s3://data/in", {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{closed}"}, "doesn't answer"),
        ("s3://missing/in", {}, "doesn't exist"),
        ("s3://data/missing", {}, "doesn't exist"),
        ("s3://data/in", {"AWS_SECRET_ACCESS_KEY": "wrong"}, "refused"),
        (f"s3://{KEY}:{SECRET}@data/in", {}, "go in the environment"),
    ]:
        said = cli(tmp_path, "fetch", data, status=2, env=env).stderr
        assert cause in said
        assert not [word for word in (KEY, SECRET) if word in said]
    said = cli(
        tmp_path, "run", DATA, "--suite", "cluster", "--storage", "s3://missing/x", status=2
    ).stderr
    assert "s3://missing/x: it doesn't exist" in said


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
