"""A user's table on S3, copied to the workspace."""

import os
import re
import shutil
import sys
import unicodedata
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath

import pyarrow.fs

from ..errors import UserError
from ..naming import short_hash
from ..progress import Progress
from ..storage.files import atomic, remove, require_space, write_text
from ..storage.s3 import OWN_FOLDER, configured_endpoint, explained, open_url
from ..storage.workspace import Workspace
from .intake.listing import MAX_FILES
from .intake.table_logs import require_no_log, table_format

COPY_BYTES = 16 << 20


def download(url: str, workspace: Workspace, progress: Progress) -> Path:
    """A copy of the file or the prefix, in which only what has changed is fetched again."""
    filesystem, path = open_url(url)
    with explained(url):
        top = filesystem.get_file_info(path)
        below = pyarrow.fs.FileSelector(path, recursive=True)
        listed = [top] if top.is_file else filesystem.get_file_info(below)
    base = PurePosixPath(path).parent if top.is_file else PurePosixPath(path)
    above, names_in = base.parents[:-1], partial(names_in_bucket, filesystem)
    is_whole_table = not top.is_file and table_format(base, names_in)
    require_no_log(url, above if is_whole_table else [base, *above], names_in)
    remote = _by_name(url, listed, base)

    folder = workspace.downloads / f"s3-{short_hash(url.rstrip('/'), configured_endpoint())}"
    if "=" in base.name:  # a partition's name tells `rewrite` what is constant in it
        folder /= base.name
    write_text(workspace.downloads / ".gitignore", "*\n")
    ignores_case = (workspace.downloads / ".GITIGNORE").exists()
    names = {part for name in remote for part in (name, *map(str, PurePosixPath(name).parents))}
    _require_storable(url, names, ignores_case)
    for found in sorted(folder.rglob("*"), reverse=True):
        if found.relative_to(folder).as_posix() not in names:
            remove(found)

    wanted = {name: file for name, file in remote.items() if not _is_copy(folder / name, file)}
    require_space(folder, sum(file.size for file in wanted.values()), "the download")
    for number, (name, file) in enumerate(wanted.items()):
        progress("Downloading", number / len(wanted))
        with explained(url):
            _copy(filesystem, file, folder / name)
    return folder / top.base_name if top.is_file else folder


def _by_name(
    url: str, listed: list[pyarrow.fs.FileInfo], base: PurePosixPath
) -> dict[str, pyarrow.fs.FileInfo]:
    """The files, but for our own and those whose keys would lead out of the copy."""
    files = {}
    for file in listed:
        name = str(PurePosixPath(file.path).relative_to(base))
        if file.is_file and not re.search(rf"(^|/)(\.\.|{OWN_FOLDER})/", name):
            files[name] = file
    if not 0 < len(files) <= MAX_FILES:
        raise UserError(f"{url} holds {len(files):,} files. Name a prefix with 1 to {MAX_FILES:,}.")
    return files


def _is_copy(path: Path, file: pyarrow.fs.FileInfo) -> bool:
    if not path.exists():
        return False
    stat = path.stat()
    return (stat.st_size, stat.st_mtime_ns) == (file.size, file.mtime_ns)


def _copy(filesystem: pyarrow.fs.FileSystem, file: pyarrow.fs.FileInfo, path: Path) -> None:
    with atomic(path) as unfinished:
        with filesystem.open_input_stream(file.path, None) as source, unfinished.open("wb") as copy:
            shutil.copyfileobj(source, copy, COPY_BYTES)
        os.utime(unfinished, ns=(file.mtime_ns, file.mtime_ns))


def names_in_bucket(filesystem: pyarrow.fs.FileSystem, folder: PurePosixPath) -> list[str] | None:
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
