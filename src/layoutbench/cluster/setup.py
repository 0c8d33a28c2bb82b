"""Which cluster and storage a job is to use. Neither address is ever published."""

import os
import re
from dataclasses import dataclass, field
from typing import Any

from ..errors import UserError
from ..storage.s3 import split_url


@dataclass(frozen=True)
class Setup:
    scheduler: str | None = None  # None starts a cluster on loopback
    storage: str | None = None  # None keeps the files in the workspace
    local_workers: int = 1
    shape: dict[str, Any] = field(default_factory=dict)  # as a run found it at its start

    def __post_init__(self) -> None:
        if self.scheduler and not re.fullmatch(r"(tcp|tls)://[^/@\s]+:\d{1,5}", self.scheduler):
            raise UserError(
                "--scheduler needs an address as `dask scheduler` prints it: tcp://HOST:8786."
            )
        if self.storage:
            split_url(self.storage)

    @classmethod
    def from_environment(cls) -> Setup:
        return cls(
            os.environ.get("LAYOUTBENCH_SCHEDULER") or None,
            os.environ.get("LAYOUTBENCH_STORAGE") or None,
        )

    @property
    def kind(self) -> str:
        """For a run's identity."""
        return "-scheduler" * bool(self.scheduler) + "-s3" * bool(self.storage)
