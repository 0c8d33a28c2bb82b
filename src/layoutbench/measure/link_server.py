"""As much of S3 as a reader needs, on loopback and as slow as a link. It runs as a worker.

Only the files that were mounted can be read, and only by whoever knows the bucket's random name.
"""

import re
import secrets
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

from ..storage.link import Link
from .worker import Caller, Message, serve

PACED_BYTES = 1 << 18
PAGE_KEYS = 1_000  # in a listing, as on S3
MODIFIED_IN_HEADER, MODIFIED_IN_LISTING = (
    "Mon, 01 Jan 2024 00:00:00 GMT",
    "2024-01-01T00:00:00.000Z",
)


@dataclass
class Traffic:
    requests: int = 0
    listings: int = 0  # of the requests. They have a price of their own
    bytes: int = 0  # of objects


@dataclass(frozen=True)
class Mounted:
    endpoint: str
    bucket: str


@dataclass(frozen=True)
class Mount(Message[Mounted]):
    """A new bucket, which answers at once until it is given a link."""

    do, reply = "mount", Mounted

    objects: dict[str, str]  # each key's file


@dataclass(frozen=True)
class Meter(Message[Traffic]):
    """Sets the bucket's link, and tells its traffic since the last time."""

    do, reply = "meter", Traffic

    bucket: str
    link: Link | None


@dataclass
class _Bucket:
    objects: dict[str, Path]
    link: Link | None = None
    traffic: Traffic = field(default_factory=Traffic)
    counting: threading.Lock = field(default_factory=threading.Lock)

    def count(self, requests: int = 0, listings: int = 0, sent: int = 0) -> None:
        with self.counting:
            self.traffic.requests += requests
            self.traffic.listings += listings
            self.traffic.bytes += sent


class _Server(ThreadingHTTPServer):
    request_queue_size = 1_024

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.buckets: dict[str, _Bucket] = {}

    def mount(self, request: Mount, caller: Caller) -> Mounted:
        objects = {key: Path(file) for key, file in sorted(request.objects.items())}
        self.buckets[name := secrets.token_hex(16)] = _Bucket(objects)
        return Mounted(f"http://127.0.0.1:{self.server_port}", name)

    def meter(self, request: Meter, caller: Caller) -> Traffic:
        bucket = self.buckets[request.bucket]
        traffic, bucket.traffic, bucket.link = bucket.traffic, Traffic(), request.link
        return traffic


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # a reader that has enough hangs up
            super().handle()

    def do_GET(self) -> None:
        self._due, url = time.perf_counter(), urlsplit(self.path)
        name, _, key = unquote(url.path).lstrip("/").partition("/")
        if not (bucket := self.server.buckets.get(name)):
            self._reply(HTTPStatus.NOT_FOUND, 0)
            return
        bucket.count(requests=1, listings=not key and self.command == "GET")
        self._wait(bucket.link.delay if bucket.link else 0)
        if not key:
            listing = _listing(bucket.objects, dict(parse_qsl(url.query))).encode()
            self._reply(HTTPStatus.OK, len(listing))
            self.wfile.write(listing if self.command == "GET" else b"")
        elif key in bucket.objects:
            self._send(bucket, bucket.objects[key])
        else:
            self._reply(HTTPStatus.NOT_FOUND, 0)

    do_HEAD = do_GET

    def log_message(self, *_: object) -> None:
        pass

    def _send(self, bucket: _Bucket, path: Path) -> None:
        start, end = 0, (size := path.stat().st_size)
        if asked := re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers["Range"] or ""):
            first, last = asked.groups()
            start = int(first) if first else max(size - int(last), 0)
            end = min(int(last) + 1, size) if first and last else size
            if start >= end:
                self._reply(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE, 0)
                return
            self._reply(HTTPStatus.PARTIAL_CONTENT, end - start, f"bytes {start}-{end - 1}/{size}")
        else:
            self._reply(HTTPStatus.OK, size)
        if self.command == "HEAD":
            return
        with path.open("rb") as file:
            for offset in range(start, end, PACED_BYTES):
                length = min(PACED_BYTES, end - offset)
                self._wait(length / bucket.link.rate if bucket.link else 0)
                bucket.count(sent=length)  # first, or the reader could finish before it is counted
                self.connection.sendfile(file, offset, length)

    def _reply(self, status: HTTPStatus, length: int, part: str = "") -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.send_header("Last-Modified", MODIFIED_IN_HEADER)
        self.send_header("ETag", '"1"')
        if part:
            self.send_header("Content-Range", part)
        self.end_headers()

    def _wait(self, seconds: float) -> None:
        """By the clock since the request came, so that the server's own work adds nothing."""
        self._due += seconds
        time.sleep(max(self._due - time.perf_counter(), 0))


def _listing(objects: dict[str, Path], asked: dict[str, str]) -> str:
    """ListObjectsV2. Its token is the number of entries that were given before."""
    prefix, delimiter = asked.get("prefix", ""), asked.get("delimiter")
    entries = {}
    for key, path in objects.items():
        if not key.startswith(prefix):
            continue
        if delimiter and (cut := key.find(delimiter, len(prefix))) >= 0:
            folder = key[: cut + len(delimiter)]
            entries[folder] = f"<CommonPrefixes><Prefix>{escape(folder)}</Prefix></CommonPrefixes>"
        else:
            entries[key] = (
                f"<Contents><Key>{escape(key)}</Key>"
                f"<LastModified>{MODIFIED_IN_LISTING}</LastModified>"
                f'<ETag>"1"</ETag><Size>{path.stat().st_size}</Size></Contents>'
            )
    start = int(asked.get("continuation-token", 0))
    end = start + min(int(asked.get("max-keys", PAGE_KEYS)), PAGE_KEYS)
    page, more = list(entries.values())[start:end], end < len(entries)
    token = f"<NextContinuationToken>{end}</NextContinuationToken>" if more else ""
    return (
        f'<?xml version="1.0" encoding="UTF-8"?><ListBucketResult><KeyCount>{len(page)}</KeyCount>'
        f"<IsTruncated>{str(more).lower()}</IsTruncated>{token}{''.join(page)}</ListBucketResult>"
    )


if __name__ == "__main__":
    server = _Server()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    serve({Mount: server.mount, Meter: server.meter})
