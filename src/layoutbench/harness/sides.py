"""What the A and B of `compare --run` mean, and an environment for each."""

import io
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import InvalidVersion, Version

from ..errors import UserError
from ..libraries import ENGINES, SUPPORTING, distribution_of, library_versions
from ..naming import short_hash
from ..storage.files import remove, write_text
from ..storage.workspace import Workspace
from .installed import PACKAGE, Revision, checkout, revision, revision_at, uncommitted_changes
from .launcher import Launcher
from .request import Request

SOURCE, LOCK = "src/layoutbench", "requirements.lock"
PINNABLE = [name for name in (*ENGINES, *SUPPORTING) if name != "sqlite"]  # which is Python's own
FORMS = (
    "a commit, `dirty` or LIBRARY=VERSION, or one of the first two and versions, joined by commas"
)
PIP_LINES, PIP_LINE_LENGTH = 4, 300  # of what pip said, when it fails


@dataclass(frozen=True)
class Side:
    revision: Revision
    root: Path | None  # of the checkout that it comes from, unless it is the running package
    in_git: bool  # or in the working tree
    pins: dict[str, str]

    @classmethod
    def parse(cls, text: str, workspace: Workspace) -> Side:
        terms = [term.strip() for term in text.split(",")]
        pins = dict(_pin(term) for term in terms if "=" in term)
        names = [term for term in terms if "=" not in term]
        if not names:
            return cls(revision(), None, False, pins)
        if names[1:] or not names[0]:
            raise UserError(f"With --run, a side is {FORMS}. {text!r} isn't.")
        root = workspace.root if (workspace.root / SOURCE).is_dir() else checkout()
        if not (root and (root / ".git").exists()):
            raise UserError(
                f"{names[0]!r} needs a clone of layoutbench. Run this in one, or give LIBRARY=VERSION."
            )
        dirty = names[0] == "dirty"
        if not (found := revision_at(root, "HEAD" if dirty else names[0])):
            raise UserError(f"There is no commit {names[0]!r}. With --run, a side is {FORMS}.")
        changes = uncommitted_changes(root) if dirty else ""
        return cls(replace(found, changes=changes), root, not dirty, pins)

    def build(self, folder: Path, suites: Path, request: Request) -> Built:
        """`folder` gets a copy of the code, which edits made meanwhile don't reach."""
        self._copy_to(folder)
        lock = (folder / LOCK).read_text() if (folder / LOCK).exists() else ""
        paths = _environment(lock, self.pins, request.workspace)
        search = [str(folder / "src"), paths.libraries, os.environ.get("PYTHONPATH")]
        variables = {"PYTHONPATH": os.pathsep.join(filter(None, search))}
        launcher = Launcher([paths.python, "-P"], suites, request, variables=variables)
        takes_turns = (folder / SOURCE / "harness/turns.py").exists()
        return Built(self, launcher, library_versions(paths.libraries), takes_turns)

    def _copy_to(self, folder: Path) -> None:
        if not self.in_git:
            source = self.root / SOURCE if self.root else PACKAGE
            compiled = shutil.ignore_patterns("__pycache__")
            shutil.copytree(source, folder / SOURCE, ignore=compiled, copy_function=shutil.copyfile)
            if self.root:
                shutil.copyfile(self.root / LOCK, folder / LOCK)
            return
        command = ["git", "archive", "--format=zip", self.revision.commit, f"{SOURCE}/", LOCK]
        archive = subprocess.run(command, cwd=self.root, capture_output=True)
        if archive.returncode:
            raise UserError(
                f"The commit {self.revision.commit[:8]} lacks {SOURCE} or {LOCK}. Choose a later one."
            )
        zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)


@dataclass(frozen=True)
class Built:
    side: Side
    launcher: Launcher
    libraries: dict[str, str]
    takes_turns: bool  # an older commit's worker times a case in one go, on files of its own

    def older_than(self, libraries: dict[str, str]) -> str:
        """Names its pinned releases that came before those."""
        return " and ".join(
            f"{name} {version}"
            for name, version in self.side.pins.items()
            if Version(version) < Version(libraries.get(name, version))
        )


@dataclass(frozen=True)
class Paths:
    python: str
    libraries: str


def _pin(term: str) -> tuple[str, str]:
    name, version = re.split("==?", term, maxsplit=1)
    if (name := name.strip().lower()) not in PINNABLE:
        raise UserError(f"--run can't install {name!r}. Choose from {', '.join(PINNABLE)}.")
    try:
        return name, str(Version(version))
    except InvalidVersion:
        raise UserError(f"{version!r} is no version. Give one as in {name}=2.1.0.") from None


def _environment(lock: str, pins: dict[str, str], workspace: Workspace) -> Paths:
    """It lies over the current one, so pip fetches only what differs, and extras carry over."""
    below = [path for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]
    name = short_hash(sys.executable, below, library_versions(), lock, sorted(pins.items()))
    folder = workspace.derived / "environments" / name
    places = sysconfig.get_paths("venv", {"base": str(folder), "platbase": str(folder)})
    paths = Paths(str(Path(places["scripts"], "python")), places["purelib"])
    if (folder / "complete").exists():
        return paths
    remove(folder)
    _call("make an environment", sys.executable, "-m", "virtualenv", "--no-periodic-update", folder)
    write_text(Path(paths.libraries, "current.pth"), "\n".join(below))
    install = paths.python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"
    if lock:
        write_text(folder / LOCK, lock)
        _call(f"install a side's {LOCK}", *install, "--no-deps", "-r", folder / LOCK)
    if wanted := [f"{distribution_of(name)}=={version}" for name, version in pins.items()]:
        # layoutbench's own floors are no obstacle here, and building an engine would take an hour.
        _call(
            f"install {' and '.join(wanted)}",
            *install,
            "--no-warn-conflicts",
            "--only-binary=:all:",
            *wanted,
        )
    (folder / "complete").touch()
    return paths


def _call(purpose: str, *command: str | Path) -> None:
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL
    )
    if done.returncode:
        lines = (done.stdout + done.stderr).strip().splitlines()
        said = [line[:PIP_LINE_LENGTH] for line in lines[-PIP_LINES:]]
        problem = f"Couldn't {purpose}. Check the versions, and that pip reaches its index."
        raise UserError("\n".join([problem, *said]))
