"""Which cluster and storage a job is to use. Neither address is ever published."""

import os
import re
from dataclasses import dataclass, field
from typing import Any

from ..errors import UserError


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
    def from_environment(cls) -> "Setup":
        return cls(
            os.environ.get("LAYOUTBENCH_SCHEDULER") or None,
            os.environ.get("LAYOUTBENCH_STORAGE") or None,
        )

    @property
    def kind(self) -> str:
        """For a run's identity."""
        return "-scheduler" * bool(self.scheduler) + "-s3" * bool(self.storage)


def split_url(url: str) -> tuple[str, str]:
    """The bucket and the prefix. A bad URL isn't repeated, as it may hold a key."""
    found = re.fullmatch(r"s3://([A-Za-z0-9][\w.-]*)(?:/([^?]*))?", url)
    if not found or {".", ".."} & set((found[2] or "").split("/")):
        raise UserError(
            "Write the S3 location as s3://BUCKET/PREFIX. Keys, the region and the endpoint go in "
            "the environment: AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION, AWS_ENDPOINT_URL."
        )
    return found[1], (found[2] or "").strip("/")
