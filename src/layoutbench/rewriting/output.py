"""Giving a rewrite's output its name, so that no failure loses the old one or shows half the new."""

import glob
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import filelock

from ..data.intake.listing import File
from ..errors import UserError
from ..layouts.parquet import ANY_PART
from ..storage.files import PARTIAL, files_in, partial_name, remove
from ..storage.permissions import Permissions

# What Finder and Explorer leave in folders that they show.
LITTER = (".DS_Store", "._", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Output:
    path: Path
    inputs: list[File]
    one_file: bool
    force: bool
    repartitions: bool

    @property
    def location(self) -> str:
        return self.path.resolve().as_posix()

    @contextmanager
    def staged(self, permissions: Permissions) -> Iterator[tuple[Path, Path]]:
        """A path to write, which then takes the output's name; and a scratch folder. Both are in
        a hidden folder on the output's disk, whose lock tells others that it is in use."""
        hidden = f".{self.path.name}"
        self._clear_abandoned(hidden)
        self._require_free(None if self.repartitions else (file.folder for file in self.inputs))
        stage = self.path.absolute().with_name(hidden + partial_name())
        stage.parent.mkdir(parents=True, exist_ok=True)
        stage.mkdir()
        try:
            permissions.apply(stage)
            with _lock(stage):
                (stage / "scratch").mkdir()
                yield stage / "output", stage / "scratch"
                permissions.apply(stage / "output")
                written = files_in(stage / "output")
                self._require_free(
                    path.parent.relative_to(stage / "output")
                    for path in written
                    if not self.one_file
                )
                if self.path.exists():
                    Permissions.of([self.path]).apply(stage / "output")
                if self.path.is_dir():  # one folder can't take another's place in one step
                    self.path.rename(stage / "replaced")
                (stage / "output").replace(self.path)
        finally:
            self._clear(stage)

    def _clear_abandoned(self, hidden: str) -> None:
        """What killed rewrites to this name left. Those that still run hold their locks."""
        for scratch in self.path.parent.glob(f"{glob.escape(hidden)}.*/scratch"):
            stage = scratch.parent
            if PARTIAL.fullmatch(stage.name.removeprefix(hidden)):
                with suppress(filelock.Timeout):
                    with _lock(stage).acquire(blocking=False):
                        pass  # Windows can't delete a lock that is held
                    self._clear(stage)

    def _clear(self, stage: Path) -> None:
        """Between the two renames, it holds the only copy of the earlier output."""
        if (stage / "replaced").exists() and (stage / "output").exists():
            try:
                (stage / "replaced").rename(self.path)
            except OSError as error:
                raise UserError(
                    f"Replacing {self.path} was cut short, and the earlier folder can't be put back "
                    f"({error.strerror}). It is whole, at {stage / 'replaced'}: move it away."
                ) from error
        remove(stage / "replaced")  # first, or half of it could be put back
        remove(stage)

    def _require_free(self, folders: Iterable[Path] | None) -> None:
        """`folders` are the output's partitions, once they are known."""
        out = self.path
        if not (out.exists() or out.is_symlink()):
            return
        held = [path for path in files_in(out) if path == out or not path.name.startswith(LITTER)]
        inputs = {(s.st_dev, s.st_ino) for s in (file.path.stat() for file in self.inputs)}
        if any((stat.st_dev, stat.st_ino) in inputs for stat in map(Path.stat, held)):
            raise UserError(
                f"{out} is or holds the input, which is only ever read. Choose another name."
            )
        if out.is_dir() and (
            self.one_file or not all(re.fullmatch(ANY_PART, p.name) for p in held)
        ):
            raise UserError(
                f"{out} is a folder that `rewrite` didn't write, and stays. Choose another name."
            )
        if not out.is_dir() and not (self.one_file and out.is_file()):
            raise UserError(f"{out} is in the way, and can't be replaced. Choose another name.")
        new = {p.parent for p in held} if folders is None else {out / folder for folder in folders}
        if out.is_dir() and (others := [p.parent for p in held if p.parent not in new]):
            raise UserError(
                f"Replacing {out} would delete {others[0]}, a partition that the input lacks. To add "
                "a partition, rewrite its own folder, as in IN/month=4 OUT/month=4. Otherwise choose another name."
            )
        if held and not self.force:
            raise UserError(f"{out} exists. Add --force to replace it, or choose another name.")


def _lock(stage: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(stage / "lock")
