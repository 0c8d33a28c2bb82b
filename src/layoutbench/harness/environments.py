"""Running asv in the current environment, with or without a repository."""

import os
import platform
import sys
from pathlib import Path
from typing import Any

from asv.config import Config
from asv.environment import ExistingEnvironment, get_env_name
from asv.repo import NoRepository

from ..errors import UserError
from ..libraries import library_versions
from ..naming import short_hash
from .installed import revision


class CurrentEnvironment(ExistingEnvironment):
    """asv's own puts the interpreter's path into results, and can't tell libraries apart."""

    tool_name = "current"

    def __init__(self, conf: Config, executable: str) -> None:
        if Path(executable).parent != Path(sys.executable).parent:
            raise UserError(
                "asv can't tell which libraries another interpreter has. "
                "Run asv or `layoutbench run` from that environment instead."
            )
        self.changes = revision().changes
        variant = short_hash(library_versions(), platform.python_version())
        tags = {("nobuild", "libraries_"): variant}
        if self.changes:
            tags["nobuild", "dirty_"] = self.changes
        super().__init__(conf, sys.executable, {}, tags)

    def run(self, args: list[str], **options: Any) -> Any:
        """asv would take PYTHONPATH's folders off a case's path, even those that a worker has
        from an editable install."""
        if folders := (env := options.get("env", os.environ)).get("PYTHONPATH"):
            options["env"] = {"ASV_PYTHONPATH": folders, **env}
        return super().run(args, **options)

    @property
    def python(self) -> str:
        return "{}.{}".format(*sys.version_info)

    @property
    def name(self) -> str:
        return get_env_name(self.tool_name, self.python, {}, self._tagged_env_vars)


class InstalledRevision(NoRepository):
    """asv saves results only under a commit. This gives it one without git."""

    dvcs = "installed"

    def get_hash_from_name(self, name: Any) -> str:
        return revision().commit

    def get_date(self, commit: Any) -> int:
        return revision().date
