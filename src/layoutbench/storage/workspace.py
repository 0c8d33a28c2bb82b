"""The folder that holds datasets, results and reports."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError, explained_disk_errors
from .files import PARTIAL, remove, size_of, write_text
from .s3 import delete_own_folder


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def at(cls, folder: str | Path) -> Workspace:
        return cls(Path(folder).expanduser().resolve())

    @property
    def downloads(self) -> Path:
        return self.root / "datasets" / "downloads"

    @property
    def derived(self) -> Path:
        return self.root / "datasets" / "derived"

    @property
    def scratch(self) -> Path:
        """Where cases write: on the same disk as the files that they read."""
        return self.derived / "scratch"

    @property
    def journals(self) -> Path:
        """What runs that were cut short had measured."""
        return self.root / "datasets" / "unfinished"

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def report(self) -> Path:
        return self.root / "reports" / "index.html"

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Hold the workspace. A second job is refused: it would spoil the first one's timings."""
        import filelock  # asv brings it, through virtualenv, so the plugin may use it too

        with explained_disk_errors():
            self.derived.mkdir(parents=True, exist_ok=True)
            try:
                held = filelock.FileLock(self.root / "datasets" / ".lock").acquire(blocking=False)
            except filelock.Timeout:
                raise UserError(
                    f"Another layoutbench or asv job is using {self.root}. "
                    "Wait for it to end, or stop it, then try again."
                ) from None
            with held:
                self._tidy()
                yield

    @contextmanager
    def temporary(self) -> Iterator[Path]:
        self.scratch.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            yield Path(folder)

    def clean(self) -> int:
        """Delete derived files, in object storage too, and return the bytes freed here."""
        if not self.derived.exists():
            return 0
        with self.exclusive():
            for note in self.derived.glob("*/*.storage-*.json"):
                delete_own_folder(json.loads(note.read_text()))
            freed = size_of(self.derived)
            remove(self.derived)
        return freed

    def _tidy(self) -> None:
        """Delete what a killed job left, and keep data out of any repository around us."""
        remove(self.scratch)
        for folder in (self.downloads, self.derived):
            for leftover in [path for path in folder.rglob(".*") if PARTIAL.match(path.name)]:
                remove(leftover)
        if not (self.derived / ".gitignore").exists():
            write_text(self.derived / ".gitignore", "*\n")
