"""Queries, answers, and an adapter for each engine, which is imported only where it is used."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import pyarrow as pa

from .. import sql
from ..errors import Unsupported
from ..layouts.layout import Stored
from ..libraries import ENGINES, display, require_installed
from .operation import Operation, Target
from .queries import Query

REQUEST_THREADS = 8  # pyarrow's default. They wait for S3, and take no core


def require_reader(engine: str, stored: Stored) -> None:
    """So that nothing is ever read as something else."""
    row = ENGINES[engine]
    if stored.format not in row.reads.split():
        raise Unsupported(f"{row.label} has no reader of its own for {display(stored.format)}")
    require_installed(engine)
    if stored.location.is_remote:
        require_s3_client(engine)


def require_s3_client(engine: str) -> None:
    if not ENGINES[engine].remote:
        raise Unsupported(f"{display(engine)} has no reader of its own for S3")
    if engine == "duckdb" and not sql.has_extension("httpfs"):
        raise Unsupported(
            "DuckDB reads S3 with its extension httpfs, which isn't installed. Run INSTALL httpfs in DuckDB"
        )


@contextmanager
def open_session(engine: str, query: Query, target: Target) -> Iterator[Operation]:
    require_reader(engine, target.stored)
    # Thread pools are global, so a process keeps to one number of threads.
    os.environ["POLARS_MAX_THREADS"] = str(target.threads)  # read when Polars is imported
    pa.set_cpu_count(target.threads)
    waiting = REQUEST_THREADS if target.stored.location.is_remote else 1
    pa.set_io_thread_count(max(target.threads, waiting))
    with target.closing:
        yield import_module(f"{__name__}.{engine}_engine").operation(query, target)
