"""Real servers on 127.0.0.1, each a process of its own."""

import json
import re
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import httpx
import pyarrow.fs
import pytest
from support import wait_for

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


@contextmanager
def seaweed(folder):
    """The bucket `data`, which the environment then names, and the address of the server's counters."""
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS isn't installed: micromamba create -p DIR -c conda-forge seaweedfs")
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
    names.append("-metricsPort")
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    options = "-s3 -s3.config=s3.json -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -metricsIp=127.0.0.1 -s3.ip.bind=127.0.0.1 -s3.port.iceberg=0 -master.telemetry=false -master.volumeSizeLimitMB=64 -volume.max=30 -volume.minFreeSpace=0"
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
        yield (
            pyarrow.fs.SubTreeFileSystem("data", files),
            f"http://127.0.0.1:{ports['-metricsPort']}/metrics",
        )


def keys(bucket):
    return sorted(
        f.path
        for f in bucket.get_file_info(pyarrow.fs.FileSelector("", recursive=True))
        if f.is_file
    )


def served(counters):
    """SeaweedFS's own count of its requests, and of the bytes that it has sent."""
    text = httpx.get(counters, trust_env=False).text
    return [
        sum(map(float, re.findall(rf"^SeaweedFS_s3_{name}_total\S* (\S+)$", text, re.M)))
        for name in ("request", "bucket_traffic_sent_bytes")
    ]
