import compileall
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from servers import seaweed
from support import DATA, ONE_CASE, ROOT, FooterTimer, cli, command, git, save_run

import layoutbench
from layoutbench.advisor.advise import advise
from layoutbench.advisor.cost_model import HABITS
from layoutbench.results.saved import read_results

# Tests that share one of these go to one process, so that it is built once and none waits for it.
COSTLY_FIXTURES = ("measured", "site", "broken_run", "spark")
# The files with the longest tests come first, so that the processes end together.
LONG_FILES = (
    "test_runs_on_own_tables.py",
    "test_advise.py",
    "test_tlc.py",
    "test_faults.py",
    "test_asv.py",
    "test_paired.py",
    "test_run.py",
    "test_every_command.py",
    "test_workflow.py",
)


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(items):
    for item in items:
        for name in set(COSTLY_FIXTURES) & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(name))
        if {"measured", "browser", "s3_server", "spark"} & set(
            item.fixturenames
        ) or "isolate" in item.name:
            item.add_marker(pytest.mark.slow)
    places = {name: place for place, name in enumerate(LONG_FILES)}
    items.sort(key=lambda item: places.get(item.path.name, len(places)))


@pytest.fixture(autouse=True, scope="session")
def quick_start_ups():
    """The tests start hundreds of processes. None need compile the package, spin BLAS threads,
    or give a core to the JVM's optimising compiler."""
    compileall.compile_dir(Path(layoutbench.__file__).parent, quiet=2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        yield


@pytest.fixture(autouse=True, scope="session")
def no_real_host(tmp_path_factory):
    """No test can reach TLC's host, whatever it forgets to set."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("LAYOUTBENCH_")]:
            if not name.startswith("LAYOUTBENCH_TEST_"):
                patch.delenv(name)
        patch.setenv("LAYOUTBENCH_TLC_MIRROR", str(tmp_path_factory.mktemp("no-mirror")))
        # Nor AWS: a test that uses S3 names its own server.
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9")
        patch.delenv("AWS_ENDPOINT_URL_S3", raising=False)
        yield


@pytest.fixture(scope="module")
def s3_server(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="module")
def bucket(s3_server):
    return s3_server[0]


@pytest.fixture(scope="session")
def spark():
    sql = pytest.importorskip("pyspark.sql", reason="pyspark isn't installed")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        builder = sql.SparkSession.builder.master("local[1]").config("spark.ui.enabled", False)
        with builder.config("spark.sql.shuffle.partitions", 1).getOrCreate() as session:
            yield session


@pytest.fixture
def shared():
    if not os.environ.get("LAYOUTBENCH_TEST_DATA"):
        pytest.skip("set LAYOUTBENCH_TEST_DATA to a folder that holds real TLC months")
    return Path(os.environ["LAYOUTBENCH_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    return layoutbench.fetch("synthetic:200000", workspace=tmp_path_factory.mktemp("dataset"))


@pytest.fixture(scope="session")
def measured(tmp_path_factory):
    """A workspace with a quick run of every suite that needs no cluster: on a sixth of two real
    months, if there are any. test_cluster.py runs them all on synthetic trips."""
    folder = tmp_path_factory.mktemp("measured") / "measured [1]"
    folder.mkdir()
    data, mirror = DATA, tmp_path_factory.mktemp("mirror")
    if shared := os.environ.get("LAYOUTBENCH_TEST_DATA"):
        data = "tlc:green:2023-01..2023-02"
        (mirror / "trip-data").mkdir()
        for month in Path(shared).glob("tlc/trip-data/green_tripdata_2023-0[12].parquet"):
            pq.write_table(pq.read_table(month)[::6], mirror / "trip-data" / month.name)
    env = {"LAYOUTBENCH_TLC_MIRROR": str(mirror)}
    done = cli(folder, "run", data, "--quick", "--machine", "first", env=env)
    (folder / "stdout").write_text(done.stdout, encoding="utf-8")
    return folder


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """A workspace with the first round of the synthetic example, as the machine `first`'s quick run."""
    folder = tmp_path_factory.mktemp("example")
    (run,) = (r for r in read_results(ROOT / "examples/results").runs if r.dataset.synthetic)
    usual = (case for case in run.cases if case.suite not in ("queries", "remote"))
    cases = [replace(c, rounds=c.rounds[:1], together="", pairing_factor=1) for c in usual]
    machine = run.machine | {"machine": "first"}
    save_run(folder, replace(run, machine=machine, cases=cases, quick=True, noise={}))
    shutil.copy(
        ROOT / "examples/results" / run.machine_name / "machine.json", folder / "results/first"
    )
    return folder


@pytest.fixture
def workspace(example, tmp_path):
    """A workspace of the test's own that starts with the example's results."""
    shutil.copytree(example / "results", tmp_path / "results")
    return tmp_path


@pytest.fixture(scope="session")
def one_case_runs(tmp_path_factory):
    @cache
    def made(*options):
        folder = tmp_path_factory.mktemp("one case")
        command(folder, "run", DATA, *ONE_CASE, *options)
        return folder

    return made


@pytest.fixture
def start_with_a_run(one_case_runs, tmp_path):
    """Makes `tmp_path` a workspace in which ONE_CASE has been run with the given options."""
    return lambda *options: shutil.copytree(one_case_runs(*options), tmp_path, dirs_exist_ok=True)


@pytest.fixture
def take(tmp_path):
    """Save text or a table as a file, and return what `fetch` makes of it."""

    def fetched(content, name="table.csv", **options):
        path = tmp_path / "in" / name
        path.parent.mkdir(exist_ok=True, parents=True)
        if isinstance(content, pa.Table):
            pq.write_table(content, path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return layoutbench.fetch(path, workspace=tmp_path, **options)

    return fetched


@pytest.fixture
def awkward(shared, tmp_path):
    """The folder of generated awkward inputs."""
    if os.name != "posix":
        pytest.skip("some of the inputs have names that only POSIX allows")
    script = [sys.executable, shared / "inputs/make_inputs.py", tmp_path / "awkward"]
    subprocess.run(script, check=True, capture_output=True)
    return tmp_path / "awkward"


@pytest.fixture
def replay(monkeypatch):
    """Gives `advise` a stand-in for its timer, and a clock that only the timer moves."""

    def install(timer_type=FooterTimer):
        clock = SimpleNamespace(now=0.0)

        def replayed(source, dataset, workload, request, *rest):
            timer = type("Replayed", (timer_type,), {"clock": clock})
            return advise(
                source,
                dataset,
                workload,
                replace(request, started=0),
                *rest,
                timer,
                lambda: clock.now,
            )

        monkeypatch.setattr("layoutbench.advisor.advise.advise", replayed)
        for engine, habits in HABITS.items():
            monkeypatch.setitem(
                HABITS,
                engine,
                habits._replace(rates=FooterTimer.rates, bloom_filters=False, page_index=False),
            )
        return clock

    return install


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """The working tree, as the only commit of a new repository."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LAYOUTBENCH_DATA", DATA)
    folder = tmp_path / "clone"
    for name in git(ROOT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git(folder, "init", "--quiet")
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "-m", "first")
    git(folder, "checkout", "--quiet", "--detach")
    return folder
