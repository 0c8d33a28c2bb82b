"""Keeping a copy of a table as private as the table."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Permissions:
    """Who besides the owner may read every file. Windows has none of these bits."""

    group: int | None
    others: bool

    @classmethod
    def of(cls, files: Iterable[Path], folders: Iterable[Path] = ()) -> Permissions:
        """`folders` are those that a reader has to pass through."""
        needs = [(path.stat(), stat.S_IROTH, stat.S_IRGRP) for path in files]
        needs += [(path.stat(), stat.S_IXOTH, stat.S_IXGRP) for path in folders]
        # For each that is closed to others, the group to which it is open.
        groups = {
            found.st_gid if found.st_mode & for_group else None
            for found, for_others, for_group in needs
            if not found.st_mode & for_others
        }
        return cls(group=next(iter(groups)) if len(groups) == 1 else None, others=not groups)

    def apply(self, root: Path) -> None:
        """To a file, or to a folder and all in it. It never opens them to more than the umask did."""
        if self.others or sys.platform == "win32":
            return
        for path in [root, *root.rglob("*")]:
            if self.group is not None:
                with suppress(OSError):  # only its members may give a file to a group
                    os.chown(path, -1, self.group)
            found = path.stat()
            shared = stat.S_IRWXG if found.st_gid == self.group else 0
            path.chmod(found.st_mode & (stat.S_IRWXU | shared))
