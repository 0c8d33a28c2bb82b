"""Each way in which a download can fail, against a real server on loopback."""

import hashlib
import io
import os
import socket
import sys
import threading
import time
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import StreamRequestHandler, TCPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import ROOT, cli

import layoutbench
from layoutbench import UserError
from layoutbench.data import download

MONTH = "tlc:green:2024-01"
NAME = "green_tripdata_2024-01.parquet"
DENIED = b"<?xml version='1.0'?><Error><Code>AccessDenied</Code></Error>"


def month(fare=1.5):
    sink = io.BytesIO()
    pq.write_table(
        pa.table({"lpep_pickup_datetime": [datetime(2024, 1, 1)], "fare_amount": [fare]}), sink
    )
    return sink.getvalue()


@pytest.fixture
def host(monkeypatch):
    """Gives `replies` in turn, repeating the last: (status, body, declared length, delay)."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append((self.path, self.headers["User-Agent"]))
            reply = server.replies.pop(0) if server.replies[1:] else server.replies[0]
            time.sleep(reply.get("delay", 0))
            body = reply.get("body", DENIED)
            self.send_response(reply.get("status", 200))
            if length := reply.get("length", len(body)):
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.replies = [], [{"body": month()}]
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("LAYOUTBENCH_TLC_MIRROR", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setattr(download, "RETRY_WAITS", (0.001,) * 4)
    yield server
    server.shutdown()
    server.server_close()


def fares(folder, data=MONTH, **options):
    return layoutbench.fetch(data, workspace=folder, **options).table()["fare_amount"].to_pylist()


def downloads(folder):
    return sorted(path.name for path in (folder / "datasets/downloads").glob("[!.]*"))


def test_a_file_is_downloaded_once_and_its_checksum_recorded(host, tmp_path):
    seen = []
    assert fares(tmp_path, progress=lambda *step: seen.append(step)) == fares(tmp_path) == [1.5]
    assert host.requests == [(f"/trip-data/{NAME}", f"layoutbench/{layoutbench.__version__}")]
    recorded = (tmp_path / "datasets/downloads" / f"{NAME}.sha256").read_text()
    assert recorded.strip() == hashlib.sha256(month()).hexdigest()
    assert ("Downloading", 1.0) in seen


def test_passing_faults_are_retried(host, tmp_path):
    half = {"body": month()[:100], "length": len(month())}
    host.replies = [{"status": 403}, {"status": 429}, {"status": 503}, half, {"body": month()}]
    assert fares(tmp_path) == [1.5]


@pytest.mark.parametrize(
    ("reply", "message", "tries"),
    [
        ({"status": 403}, "isn't published, or the host is throttling", 5),
        ({"status": 404}, "isn't published", 1),
        ({"status": 500}, "busy or down", 5),
        ({"status": 401}, "refused", 1),
        ({"body": DENIED}, "error page", 5),
        ({"body": month()[:200], "length": len(month())}, "broke off", 5),
        ({"body": month()[:200], "length": 0}, "cut off", 5),
        ({"body": month(), "length": 10**18}, "disk is too full", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_has_its_own_message_and_leaves_no_file(host, tmp_path, reply, message, tries):
    host.replies = [reply]
    with pytest.raises(UserError, match=message):
        fares(tmp_path)
    assert len(host.requests) == tries
    assert downloads(tmp_path) == []


def test_a_silent_host_is_given_up_on(host, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT", 0.05)
    host.replies = [{"delay": 0.5}]
    with pytest.raises(UserError, match="broke off"):
        fares(tmp_path)


def test_no_network(host, tmp_path, monkeypatch):
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("LAYOUTBENCH_TLC_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(UserError, match=r"Can't reach 127\.0\.0\.1.*Check the network"):
            fares(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_disk_that_fills_during_the_download(host, tmp_path, monkeypatch):
    def fill_disk(folder, *args):
        (partial,) = partials
        partial.symlink_to("/dev/full")

    partials, request = [], download._request
    monkeypatch.setattr(download, "require_space", fill_disk)
    monkeypatch.setattr(download, "_request", lambda *a: partials.append(a[2]) or request(*a))
    with pytest.raises(UserError, match="The disk is full"):
        fares(tmp_path)
    assert downloads(tmp_path) == []


def test_a_damaged_download_is_fetched_again(host, tmp_path):
    fares(tmp_path)
    (tmp_path / "datasets/downloads" / NAME).write_bytes(DENIED)
    assert fares(tmp_path) == [1.5]
    assert (tmp_path / "datasets/downloads" / NAME).read_bytes() == month()


def test_a_changed_file_is_refused_until_accepted(host, tmp_path):
    fares(tmp_path)
    (tmp_path / "datasets/downloads" / NAME).unlink()
    host.replies = [{"body": month(fare=9.0)}]
    with pytest.raises(UserError, match=r"checksum .* has changed.*--accept-changed"):
        fares(tmp_path)
    assert NAME not in downloads(tmp_path)
    assert fares(tmp_path, accept_changed=True) == fares(tmp_path) == [9.0]


def test_pinned_checksums_are_verified(host, tmp_path):
    assert "expected c4d59da7" in cli(tmp_path, "fetch", "tlc", status=2).stderr
    assert downloads(tmp_path) == []


def test_a_failed_download_ends_a_run(host, tmp_path):
    host.replies = [{"status": 404}]
    assert "isn't published" in cli(tmp_path, "run", MONTH, status=2).stderr
    assert not list(tmp_path.rglob("*.layoutbench"))


def test_the_script_downloads(host, tmp_path):
    script = sys.executable, ROOT / "scripts/download_tlc.py"
    done = cli(tmp_path, "green", "2024-01..2024-02", "--workspace", "w", program=script)
    assert pq.read_metadata(done.stdout.strip()).num_rows == 2
    assert Path(done.stdout.strip()).is_relative_to(tmp_path.resolve() / "w")


def test_a_folder_as_the_mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("LAYOUTBENCH_TLC_MIRROR", str(tmp_path))
    with pytest.raises(UserError, match="no trip-data folder"):
        fares(tmp_path)
    (tmp_path / "trip-data").mkdir()
    with pytest.raises(UserError, match="isn't published in the mirror"):
        fares(tmp_path)
    (tmp_path / "trip-data" / NAME).write_bytes(month())
    assert fares(tmp_path) == [1.5]


def test_a_socks_proxy_is_used_and_a_bad_one_is_named(host, tmp_path, monkeypatch):
    class Socks(StreamRequestHandler):
        """It accepts any request, and hands the connection to the mirror."""

        def handle(self):
            for asked, reply in ((3, b"\5\0"), (10, b"\5\0\0\1" + bytes(6))):
                greetings.append(self.rfile.read(asked)[0])
                self.wfile.write(reply)
            host.finish_request(self.request, self.client_address)

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    greetings = []
    with TCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        assert (fares(tmp_path), greetings) == ([1.5], [5, 5])
    with pytest.raises(UserError, match="any proxy"):
        fares(tmp_path / "closed")
    monkeypatch.setenv("ALL_PROXY", "socks4://me:secret@127.0.0.1:9")
    said = cli(tmp_path, "fetch", "tlc:green:2024-02", status=2).stderr
    assert ("ALL_PROXY" in said, "secret" in said) == (True, False)
