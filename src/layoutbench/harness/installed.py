"""Which layoutbench this environment holds."""

import json
import subprocess
import time
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

from ..naming import short_hash
from ..version import VERSION

PACKAGE = Path(__file__).parents[1]
# What a commit's results depend on.
MEASURED_PATHS = ("src", "benchmarks", "requirements.lock")


@dataclass(frozen=True)
class Revision:
    commit: str  # or the release, as in v0.1.0
    date: int  # in milliseconds since 1970, as asv has it
    changes: str = ""  # a hash of the uncommitted changes


def checkout() -> Path | None:
    """The source tree that this package is run from, if it is."""
    root = PACKAGE.parents[1]
    return root if (root / "asv.conf.json").exists() and PACKAGE.parent.name == "src" else None


def suites_folder() -> Path:
    return (checkout() or PACKAGE) / "benchmarks"


def revision() -> Revision:
    root = checkout()
    if root and (head := revision_at(root, "HEAD")):
        return replace(head, changes=uncommitted_changes(root))
    origin = json.loads(metadata.distribution("layoutbench").read_text("direct_url.json") or "{}")
    commit = origin.get("vcs_info", {}).get("commit_id", f"v{VERSION}")
    return Revision(commit, int(time.time() * 1000))


def revision_at(root: Path, name: str) -> Revision | None:
    """None if the folder is no repository, or has no such commit."""
    if not (root / ".git").exists():
        return None
    found = _git(
        root, "log", "-1", "--format=%H %at", "--end-of-options", f"{name}^{{commit}}", "--"
    )
    commit, _, date = found.strip().partition(" ")
    return Revision(commit, int(date) * 1000) if commit else None


def uncommitted_changes(root: Path) -> str:
    edits = _git(root, "diff", "HEAD", "--", *MEASURED_PATHS)
    new = _git(root, "ls-files", "-z", "--others", "--exclude-standard", "--", *MEASURED_PATHS)
    contents = [(root / name).read_bytes() for name in new.split("\0") if name]
    return short_hash(edits, contents) if edits or new else ""


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "-C", str(root), *arguments]
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
