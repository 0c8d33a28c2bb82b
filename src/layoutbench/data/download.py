"""Getting one TLC file into the cache: whole, checked, or not at all."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import httpx
import pyarrow as pa
import pyarrow.parquet as pq
from socksio import SOCKSError

from ..errors import UserError
from ..storage.files import atomic, require_space, sync, write_text
from ..version import VERSION

HOST = "https://d37ci6vzurychx.cloudfront.net"
MIRROR_VARIABLE = "LAYOUTBENCH_TLC_MIRROR"
PINNED: dict[str, str] = json.loads((files(__package__) / "checksums.json").read_text())
RETRY_WAITS = (0.5, 1.0, 2.0, 4.0)
TIMEOUT = 30.0
# TLC's host throttles clients that ask for one file after another.
HOST_PAUSE = 0.5


class _TryAgain(UserError):
    """A failure that may pass. Its message is for when it doesn't."""


def download(
    name: str, folder: Path, *, accept_changed: bool, progress: Callable[[float], None]
) -> str:
    """Make sure that `folder` holds the named file, and return its SHA-256."""
    path, record = folder / name, folder / f"{name}.sha256"
    expected = record.read_text().strip() if record.exists() else PINNED.get(name)
    if expected and path.exists() and _sha256(path) == expected:
        return expected
    with atomic(path) as partial:
        _get(name, partial, progress)
        found = _sha256(partial)
        if expected not in (None, found) and not accept_changed:
            raise UserError(
                f"The checksum of {name} has changed: expected {expected}, got {found}. TLC "
                "sometimes replaces a file. To accept the new one, run `layoutbench fetch` on the "
                "same DATA with --accept-changed."
            )
        sync(partial)
        write_text(record, found + "\n")
    return found


def _get(name: str, target: Path, progress: Callable[[float], None]) -> None:
    base = os.environ.get(MIRROR_VARIABLE) or HOST
    if not base.lower().startswith(("http://", "https://")):
        return _copy(Path(base).expanduser(), name, target)
    url = f"{base.rstrip('/')}/trip-data/{name}"
    if base == HOST:
        time.sleep(HOST_PAUSE)
    for wait in RETRY_WAITS:
        try:
            return _request(url, name, target, progress)
        except _TryAgain:
            time.sleep(wait)
    return _request(url, name, target, progress)


def _copy(mirror: Path, name: str, target: Path) -> None:
    if not (mirror / "trip-data").is_dir():
        raise UserError(
            f"{MIRROR_VARIABLE} is {mirror}, which has no trip-data folder. "
            "Set it to a base URL, or to the folder that holds trip-data."
        )
    source = mirror / "trip-data" / name
    if not source.exists():
        raise UserError(f"{name} isn't published in the mirror {mirror}. Choose other months.")
    require_space(target.parent, source.stat().st_size, name)
    shutil.copyfile(source, target)
    _require_parquet(target, name)


def _request(url: str, name: str, target: Path, progress: Callable[[float], None]) -> None:
    try:
        with _client() as client, client.stream("GET", url) as response:
            _require_success(response.status_code, name)
            size = int(response.headers.get("Content-Length", 0))
            require_space(target.parent, size, name)
            with target.open("wb") as file:
                for chunk in response.iter_bytes(1 << 18):
                    file.write(chunk)
                    progress(response.num_bytes_downloaded / size if size else 0)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
        raise UserError(f"{MIRROR_VARIABLE} is no usable URL ({error}). Correct it.") from error
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, SOCKSError) as error:
        raise _TryAgain(
            f"Can't reach {httpx.URL(url).host} to download {name} ({error}). Check the network, "
            f"any proxy and {MIRROR_VARIABLE}, or use the dataset `synthetic`, which needs no network."
        ) from error
    except httpx.RequestError as error:
        raise _TryAgain(
            f"The download of {name} broke off ({error}). Try again: finished files are kept."
        ) from error
    _require_parquet(target, name)


def _client() -> httpx.Client:
    headers = {"User-Agent": f"layoutbench/{VERSION}"}
    try:
        return httpx.Client(headers=headers, timeout=TIMEOUT, follow_redirects=True)
    except ValueError, httpx.InvalidURL:  # whose text may hold the proxy's password
        raise UserError(
            "A proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY can't be used. Give it as a URL that "
            "starts with http://, https:// or socks5://."
        ) from None


def _require_success(status: int, name: str) -> None:
    if status == 403:
        raise _TryAgain(
            f"{name} isn't published, or the host is throttling downloads (HTTP 403 means "
            "either). New months appear about two months late: choose an earlier one, "
            "or try again in a few minutes."
        )
    if status == 404:
        raise UserError(f"{name} isn't published (HTTP 404). Choose other months.")
    if status == 429 or status >= 500:
        raise _TryAgain(f"The host is busy or down (HTTP {status} for {name}). Try again later.")
    if status != 200:
        raise UserError(f"The host refused {name} (HTTP {status}). Check {MIRROR_VARIABLE}.")


def _require_parquet(path: Path, name: str) -> None:
    try:
        pq.read_metadata(path)
    except (pa.ArrowException, OSError) as error:
        raise _TryAgain(
            f"What arrived as {name} is not a whole Parquet file: it is cut off, or an error "
            f"page. Check {MIRROR_VARIABLE} and any proxy or sign-in page, then try again."
        ) from error


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
