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
from ..storage.s3 import OWN_FOLDER, explained, open_url
from ..storage.workspace import Workspace
from .intake.listing import MAX_FILES
from .intake.table_logs import require_no_log, table_format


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
    names_in = partial(names_in_bucket, filesystem)
    whole = not top.is_file and table_format(above[0], names_in)
    require_no_log(url, above[1:] if whole else above, names_in)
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
