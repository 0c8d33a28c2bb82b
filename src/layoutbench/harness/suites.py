"""The suites of a run: the package's, and those in the workspace's own benchmarks/."""

import logging
import re
import runpy
import shutil
import tempfile
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..cluster.setup import Setup
from ..errors import UserError
from ..libraries import require_installed
from ..storage.workspace import Workspace
from ..typed_json import encode
from .installed import suites_folder

QUERIES = "queries"  # the suite that times a user's SQL
log = logging.getLogger("layoutbench")


def find_suites(workspace: Workspace) -> dict[str, Path]:
    """A project's other benchmarks may share the folder, and aren't ours to run."""
    suites = {path.stem: path for path in suites_folder().glob("[!_]*.py")}
    for path in (workspace.root / "benchmarks").glob("[!_.]*.py"):
        code = path.read_bytes()
        if b"layoutbench.suite" in code and suites.setdefault(path.stem, path).read_bytes() != code:
            log.warning(f"{path} was left out: layoutbench has a suite of that name. Rename it.")
    return dict(sorted(suites.items()))


def chosen_suites(
    workspace: Workspace, names: Sequence[str], setup: Setup, *, brief: bool, with_queries: bool
) -> dict[str, Path]:
    """Those that are named, or else the usual ones. Starting a cluster would take much of a
    `brief` job, and a simulated link is for those who ask."""
    known = find_suites(workspace)
    for name in names:
        if name not in known:
            raise UserError(
                f"There is no suite {name!r}. Choose from {', '.join(known)}, or add "
                f"benchmarks/{name}.py, which imports from layoutbench.suite."
            )
    if QUERIES in names and not with_queries:
        raise UserError(
            f"The suite {QUERIES} times your own SQL. Give it to `run` with --query or --workload."
        )
    if "cluster" in names:  # or all its cases would be skipped
        require_installed("dask", UserError)
    if "spark" in names or setup.master:
        require_installed("spark", UserError)
    asked = [*names, QUERIES] if with_queries else names
    wanted = {
        "cluster": not brief or setup.scheduler or setup.storage,
        "spark": not brief or setup.master,
        "remote": setup.link or setup.storage,
    }
    usual = [name for name in known if wanted.get(name, True)]
    return {name: known[name] for name in asked or usual}


def pattern_for(suites: Iterable[str], only: str | None) -> str:
    """For asv's --bench."""
    try:
        re.compile(pattern := rf"^(?=({'|'.join(map(re.escape, suites))})\.).*(?:{only or ''})")
    except re.error as error:
        raise UserError(f"{only!r} is no regular expression ({error.msg}). Correct it.") from error
    return pattern


@contextmanager
def gathered(suites: Mapping[str, Path], queries: Mapping[str, object]) -> Iterator[Path]:
    """In one package, as asv needs them. It is private, since queries hold values."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "benchmarks")
        shutil.copytree(suites_folder(), folder, copy_function=shutil.copyfile)
        for path in suites.values():
            if path.parent != suites_folder():
                _require_sound(path)
                shutil.copyfile(path, folder / path.name)
        if queries:
            (folder / f"{QUERIES}.json").write_text(encode(queries))
        yield folder


def _require_sound(path: Path) -> None:
    try:
        declared = runpy.run_path(str(path))
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        where = f"line {lines[-1]} of {path}" if lines else path
        raise UserError(f"In {where}: {type(error).__name__}: {error}. Correct it.") from error
    members = (vars(value) for value in declared.values() if isinstance(value, type))
    names = [name for found in members for name, value in found.items() if hasattr(value, "_cases")]
    if "." in path.stem or not any(name.startswith(("time_", "track_")) for name in names):
        raise UserError(
            f"{path} declares no benchmark. It needs a name without dots, and a class with "
            "`time_NAME = timed(...)` or `track_NAME = tracked(...)`."
        )
