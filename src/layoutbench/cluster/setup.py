"""Which clusters and storage a job is to use. No address is ever published."""

import os
import re
from dataclasses import dataclass, field
from typing import Any

from ..errors import UserError
from ..naming import short_hash
from ..storage.link import LIKE_S3, Link
from ..storage.s3 import split_url

MASTERS = r"(spark|k8s)://[^@\s]+|yarn|local-cluster\[\d+, *\d+, *\d+\]"


@dataclass(frozen=True)
class Setup:
    scheduler: str | None = None  # None starts a cluster on loopback
    storage: str | None = None  # None keeps the files in the workspace
    local_workers: int = 1
    master: str | None = None  # Spark's. None runs it in one process
    link: str | None = None  # to simulate, where there is no storage
    shape: dict[str, Any] = field(default_factory=dict)  # as a run found it at its start

    def __post_init__(self) -> None:
        if self.scheduler and not re.fullmatch(r"(tcp|tls)://[^/@\s]+:\d{1,5}", self.scheduler):
            raise UserError(
                "--scheduler needs an address as `dask scheduler` prints it: tcp://HOST:8786."
            )
        if self.master and not re.fullmatch(MASTERS, self.master):
            raise UserError(
                "--master needs an address as Spark takes it, such as spark://HOST:7077 or yarn."
            )
        if self.storage:
            split_url(self.storage)
        if self.link:
            Link.parse(self.link)
        if self.link and self.storage:
            raise UserError("--link simulates what --storage really has. Give one of them.")

    @property
    def simulated(self) -> Link:
        return Link.parse(self.link) if self.link else LIKE_S3

    @classmethod
    def from_environment(cls) -> Setup:
        return cls(
            os.environ.get("LAYOUTBENCH_SCHEDULER") or None,
            os.environ.get("LAYOUTBENCH_STORAGE") or None,
            master=os.environ.get("LAYOUTBENCH_MASTER") or None,
            link=os.environ.get("LAYOUTBENCH_LINK") or None,
        )

    @property
    def for_dask(self) -> dict[str, Any]:
        """Commits that know only Dask refuse the other fields."""
        return {name: value for name, value in vars(self).items() if name not in ("master", "link")}

    @property
    def kind(self) -> str:
        """For a run's identity."""
        marks = {
            "-scheduler": self.scheduler,
            "-s3": self.storage,
            "-master": self.master,
            f"-link{short_hash(str(self.simulated))}": self.simulated != LIKE_S3,
        }
        return "".join(mark for mark, applies in marks.items() if applies)
