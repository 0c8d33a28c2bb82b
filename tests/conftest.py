import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from filelock import FileLock
from support import DATA, cli

import layoutbench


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
    """A workspace with a real quick run of every suite, shared by all test processes."""
    root = tmp_path_factory.getbasetemp()
    folder = (root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "measured [1]"
    with FileLock(folder.with_name("measured.lock")):
        if not folder.exists():
            folder.mkdir()
            done = cli(folder, "run", DATA, "--quick", "--machine", "first")
            cli(folder, "run", DATA, "--quick", "--machine", "first", "--suite", "cluster")
            (folder / "stdout").write_text(done.stdout)
    return folder


@pytest.fixture
def workspace(measured, tmp_path):
    """A workspace of the test's own that starts with the measured results."""
    shutil.copytree(measured / "results", tmp_path / "results")
    return tmp_path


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
    command = [sys.executable, shared / "inputs/make_inputs.py", tmp_path / "awkward"]
    subprocess.run(command, check=True, capture_output=True)
    return tmp_path / "awkward"
