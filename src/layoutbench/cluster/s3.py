"""Object storage, through pyarrow. Credentials stay with AWS's own library."""

import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path, PurePosixPath

import pyarrow.fs

from ..data.intake.listing import MAX_FILES
from ..data.intake.table_logs import require_no_log
from ..errors import UserError
from ..files import atomic, remove, require_space, write_text
from ..naming import short_hash
from ..progress import Progress
from ..workspace import Workspace
from .setup import split_url

OWN_FOLDER = r"layoutbench-[0-9a-f]{32}"


def open_url(url: str) -> tuple[pyarrow.fs.FileSystem, str]:
    """The file system, and the path in it."""
    bucket, prefix = split_url(url)
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    return _connect(endpoint, _region(endpoint, bucket)), f"{bucket}/{prefix}".rstrip("/")


def _connect(endpoint: str | None, region: str | None) -> pyarrow.fs.FileSystem:
    return pyarrow.fs.S3FileSystem(
        endpoint_override=endpoint,
        region=region,
        connect_timeout=3,
        request_timeout=10,  # without a byte
        retry_strategy=pyarrow.fs.AwsStandardS3RetryStrategy(max_attempts=2),
    )


@cache
def _region(endpoint: str | None, bucket: str) -> str | None:
    """None for the one that is configured. Asked in another, S3 names the right one."""
    try:
        _connect(endpoint, None).get_file_info(bucket)
    except OSError as error:
        if found := re.search(r"bucket is located in '([a-z0-9-]+)'", str(error)):
            return found[1]
    return None


@contextmanager
def explained(url: str) -> Iterator[None]:
    """In our own words: a server's reply may repeat a key."""
    try:
        yield
    except OSError as error:
        if error.filename:  # a local file's
            raise
        code = re.search(r"AWS Error ([A-Z_]+)", str(error))
        match code and code[1]:
            case "NETWORK_CONNECTION" | "REQUEST_TIMEOUT":
                cause = "the server doesn't answer. Check the network and AWS_ENDPOINT_URL"
            case "NO_SUCH_BUCKET" | "RESOURCE_NOT_FOUND" | None:
                cause = "it doesn't exist. Check the name"
            case other:
                cause = f"the server refused ({other}). Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and their permissions"
        raise UserError(f"Can't use {url}: {cause}.") from None


def require_writable(url: str) -> None:
    filesystem, path = open_url(url)
    with explained(url.rpartition("/")[0]):
        # Some servers would make a bucket of a mistyped name.
        if filesystem.get_file_info(path.partition("/")[0]).type == pyarrow.fs.FileType.NotFound:
            raise FileNotFoundError
        with filesystem.open_output_stream(f"{path}/README") as file:
            file.write(
                b"Files for layoutbench's cluster suite. `layoutbench clean` deletes them.\n"
            )


def delete_own_folder(url: str) -> None:
    filesystem, path = open_url(url)
    if not re.fullmatch(OWN_FOLDER, path.rpartition("/")[2]):
        raise UserError(
            f"{url} is no folder of layoutbench's, and stays. Delete datasets/derived by hand."
        )
    with explained(url):
        # Not `delete_dir`, which would write a marker for the folder above. That isn't ours.
        if filesystem.get_file_info(f"{path}/README").is_file:
            filesystem.delete_dir_contents(path)


def download(url: str, workspace: Workspace, progress: Progress) -> Path:
    """A copy of the file or the prefix, in which only what has changed is fetched again."""
    filesystem, path = open_url(url)
    mirror = f"s3-{short_hash(url.rstrip('/'), os.environ.get('AWS_ENDPOINT_URL'))}"
    with explained(url):
        top = filesystem.get_file_info(path)
        listed = (
            [top]
            if top.is_file
            else filesystem.get_file_info(pyarrow.fs.FileSelector(path, recursive=True))
        )
    base = path.rpartition("/")[0] if top.is_file else path
    above = [PurePosixPath(base), *PurePosixPath(base).parents[:-1]]
    require_no_log(url, above, partial(_names_in, filesystem))
    # A partition's copy keeps its folder's name, which tells `rewrite` what is constant in it.
    folder = workspace.downloads / mirror / (above[0].name if "=" in above[0].name else "")
    remote = {
        str(PurePosixPath(file.path).relative_to(base)): file for file in listed if file.is_file
    }
    remote = {
        name: file
        for name, file in remote.items()
        if not re.search(rf"(^|/)(\.\.|{OWN_FOLDER})/", name)
    }
    if not 0 < len(remote) <= MAX_FILES:
        raise UserError(
            f"{url} holds {len(remote):,} files. Name a prefix with 1 to {MAX_FILES:,}."
        )
    write_text(workspace.downloads / ".gitignore", "*\n")
    ignores_case = (workspace.downloads / ".GITIGNORE").exists()
    names = {part for name in remote for part in (name, *map(str, PurePosixPath(name).parents))}
    _require_storable(url, names, ignores_case)
    for found in sorted(folder.rglob("*"), reverse=True):
        if found.relative_to(folder).as_posix() not in names:
            remove(found)

    def is_current(name: str) -> bool:
        stat = (folder / name).stat() if (folder / name).exists() else None
        return bool(
            stat and (stat.st_size, stat.st_mtime_ns) == (remote[name].size, remote[name].mtime_ns)
        )

    wanted = [name for name in remote if not is_current(name)]
    require_space(folder, sum(remote[name].size for name in wanted), "the download")
    for number, name in enumerate(wanted):
        progress("Downloading", number / len(wanted))
        file = remote[name]
        with explained(url), atomic(folder / name) as unfinished:
            with (
                filesystem.open_input_stream(file.path, None) as source,
                unfinished.open("wb") as copy,
            ):
                shutil.copyfileobj(source, copy, 16 << 20)
            os.utime(unfinished, ns=(file.mtime_ns, file.mtime_ns))
    return folder / top.base_name if top.is_file else folder


def _names_in(filesystem: pyarrow.fs.FileSystem, folder: PurePosixPath) -> list[str] | None:
    with suppress(OSError):  # there is none, or our keys reach only the prefix
        return [f.base_name for f in filesystem.get_file_info(pyarrow.fs.FileSelector(str(folder)))]
    return None


def _require_storable(url: str, names: set[str], ignores_case: bool) -> None:
    """S3 allows keys that a laptop's disk doesn't, or takes for one."""
    seen: dict[str, str] = {}
    for name in sorted(names):
        folded = unicodedata.normalize("NFC", name).casefold() if ignores_case else name
        if (other := seen.setdefault(folded, name)) != name:
            raise UserError(
                f"{url} holds both {other} and {name}, which this disk can't tell apart. Rename "
                "one, or choose a --workspace on a disk that keeps the case of names."
            )
        if sys.platform == "win32" and re.search(r'[\\:*?"<>|]|[^.][. ]$', name):
            raise UserError(f"{url} holds {name}, a name that Windows doesn't allow. Rename it.")
