"""A connection to a Dask cluster, which lasts as long as the process."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..libraries import require_installed
from ..units import format_bytes
from ..version import VERSION
from .setup import Setup

CONNECT_SECONDS = 5
POLL_SECONDS = 0.1
_connecting = threading.Lock()


def connect(setup: Setup) -> Any:
    with _connecting:
        return _connect(setup.scheduler, setup.local_workers)


def workers_of(client: Any) -> dict[str, dict[str, Any]]:
    """By address, as they are now."""
    return dict(sorted(client.scheduler_info(n_workers=-1)["workers"].items()))


def shape_of(client: Any, setup: Setup) -> dict[str, Any]:
    """What is published about a cluster: no address and no name."""
    workers = workers_of(client).values()
    return {
        "kind": "existing" if setup.scheduler else "local",
        "workers": len(workers),
        "machines": len({worker["host"] for worker in workers}),
        "threads": sum(worker["nthreads"] for worker in workers),
        "memory": format_bytes(sum(worker["memory_limit"] or 0 for worker in workers)),
        "storage": "S3" if setup.storage else "files",
    }


def all_see(client: Any, path: Path) -> bool:
    """Whether every worker has this very file, as on a shared file system."""

    def size(path: Path) -> int | None:
        return path.stat().st_size if path.exists() else None

    return set(client.run(size, path.absolute()).values()) == {size(path)}


def spread(client: Any, work: Callable[[Any], Any], tasks: list[Any]) -> Iterator[Any]:
    """Like `map`. What a lost worker had is done again by another."""
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    futures = client.map(work, tasks, pure=False)
    try:
        for future in futures:
            idle = 0  # polls in a row that found no worker
            while not future.done():
                idle = 0 if client.nthreads() else idle + 1
                if idle > CONNECT_SECONDS / POLL_SECONDS:
                    raise UserError(
                        "The cluster has lost all its workers. Start some, and try again."
                    )
                time.sleep(POLL_SECONDS)
            yield future.result()
            future.release()  # or a worker that is lost later would have it done again
    except KilledWorker:
        raise UserError(
            "One partition keeps ending the worker that takes it. Give the workers more memory."
        ) from None
    except CancelledError, CommClosedError:
        raise UserError("The scheduler went away. Start it again, and try again.") from None
    finally:
        for future in futures:
            future.release()


@cache
def _connect(scheduler: str | None, local_workers: int) -> Any:
    require_installed("dask", UserError)
    import dask
    from distributed import Client, LocalCluster

    if not scheduler:
        # The profiler would read source files beside the table's, and count among its bytes.
        dask.config.set({"distributed.worker.profile.enabled": False})
        cluster = LocalCluster(
            host="127.0.0.1",
            n_workers=local_workers,
            threads_per_worker=1,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            worker_dashboard_address="127.0.0.1:0",
            silence_logs=logging.ERROR,
        )
        return Client(cluster)
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS)
    except OSError, TypeError, ValueError:  # the last two for TLS that isn't set up
        raise UserError(
            f"Can't reach a Dask scheduler at {scheduler}. Check the address, and that it runs."
        ) from None
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise UserError(
            f"The scheduler has no workers. Start some with `dask worker {scheduler}`."
        ) from None

    def versions() -> list[str | None]:
        """Nested, so that it travels by value to a worker that lacks this package."""
        return [
            next((d.version for d in metadata.distributions(name=n)), None)
            for n in ("layoutbench", "dask", "pyarrow", "pandas")
        ]

    if any(found != versions() for found in client.run(versions).values()):
        raise UserError(
            f"A worker has other versions of layoutbench, Dask, pyarrow or pandas than this machine. "
            f"Install layoutbench {VERSION} with its cluster extra on each, from the same lock file."
        )
    return client
