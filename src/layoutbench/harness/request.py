"""What a run is asked to do."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from ..cluster.setup import Setup
from ..data.options import Options
from ..data.sources import DEFAULT_DATA, Source, find_source
from ..errors import UserError
from ..naming import require_name
from ..progress import Progress, silent
from ..resources import require_threads, usable_cores
from ..storage.workspace import Workspace


@dataclass(frozen=True)
class Request:
    source: Source
    workspace: Workspace
    threads: int
    quick: bool = False
    isolate: bool = False
    resume: bool = False
    progress: Progress = silent
    cluster: Setup = field(default_factory=Setup)
    precision: float | None = None  # in percent
    name: str = ""  # for the table, in reports

    def __post_init__(self) -> None:
        require_threads(self.threads)
        if self.precision is not None and not 0 < self.precision < 100:
            raise UserError("The precision is a percentage above 0 and below 100: give 3 for ±3%.")
        require_name(self.name)
        if self.precision and self.quick:
            raise UserError("A quick run has no intervals. Leave out --quick or --precision.")

    @classmethod
    def from_environment(cls) -> Request:
        """For plain asv, which has no options of ours."""
        threads = os.environ.get("LAYOUTBENCH_THREADS") or str(usable_cores())
        if not threads.isdecimal():
            raise UserError(f"LAYOUTBENCH_THREADS is {threads!r}. Set it to a whole number.")
        data, workspace = os.environ.get("LAYOUTBENCH_DATA") or DEFAULT_DATA, Workspace(Path.cwd())
        return cls(
            find_source(data, Options.from_environment(), workspace, silent),
            workspace,
            int(threads),
            isolate=os.environ.get("LAYOUTBENCH_ISOLATE", "") not in ("", "0"),
            resume=os.environ.get("LAYOUTBENCH_RESUME", "") not in ("", "0"),
            cluster=Setup.from_environment(),
            name=os.environ.get("LAYOUTBENCH_NAME", ""),
        )

    @property
    def launcher(self) -> str:
        return "isolate" if self.isolate else "workers"

    @property
    def kind(self) -> str:
        sampling = "quick" if self.quick else "full"
        return f"{sampling}-{self.launcher}-{self.threads}threads{self.cluster.kind}"
