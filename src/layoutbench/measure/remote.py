"""Sessions that read a table with the engine's own S3 client: in a bucket, or over a simulated link."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import cache, partial

from ..engines import open_session
from ..engines.operation import Evidence, Operation, Target
from ..engines.queries import Query
from ..layouts.layout import Stored
from ..resources import worker_folder
from ..storage.link import Link
from ..storage.location import Location
from ..storage.s3 import split_url
from . import link_server
from .link_server import Meter, Mount
from .worker import Worker


def open_by(
    way: Link | Location | None, engine: str, query: Query, target: Target
) -> AbstractContextManager[Operation]:
    """`target` is on disk, and without a `way` is read there. A `Location` is a folder in a bucket
    to which it has been uploaded."""
    if way:
        return _open_remotely(way, engine, query, target)
    return open_session(engine, query, target)


@contextmanager
def _open_remotely(
    way: Link | Location, engine: str, query: Query, target: Target
) -> Iterator[Operation]:
    stored = _mounted(target.stored) if isinstance(way, Link) else target.stored.copied_to(way)
    with open_session(engine, query, replace(target, stored=stored)) as operation:
        coming_link = way if isinstance(way, Link) else None

        def call() -> object:
            """The first is never timed, and so needn't wait for the link."""
            nonlocal coming_link
            result = operation.call()
            if coming_link:
                _meter(stored, coming_link)
                coming_link = None
            return result

        yield replace(operation, call=call, evidence=partial(_traffic, engine, query, target))


def _traffic(engine: str, query: Query, target: Target) -> Evidence:
    """Counted on loopback, since a bucket doesn't tell. A reader asks the same of both."""
    stored = _mounted(target.stored)
    with open_session(engine, query, replace(target, stored=stored, closing=ExitStack())) as again:
        again.call()  # what it keeps from one call to the next, the timed calls don't fetch either
        _meter(stored, None)
        again.call()
        traffic = _meter(stored, None)
    return {"requests": traffic.requests, "listings": traffic.listings}, traffic.bytes


def _mounted(stored: Stored) -> Stored:
    mounted = _server().ask(Mount({key: str(path) for key, path in stored.objects.items()}))
    return stored.copied_to(Location(f"s3://{mounted.bucket}", mounted.endpoint))


def _meter(stored: Stored, link: Link | None) -> link_server.Traffic:
    return _server().ask(Meter(split_url(stored.location.url)[0], link))


@cache
def _server() -> Worker:
    """In a process of its own, so that it shares no lock with the engine. It ends with this one."""
    # Or a proxy would be asked for the table.
    bypassed = os.environ.get("NO_PROXY") or os.environ.get("no_proxy")
    os.environ.update(dict.fromkeys(["NO_PROXY", "no_proxy"], f"127.0.0.1,{bypassed or ''}"))
    return Worker([sys.executable, "-P"], link_server.__name__, worker_folder())
