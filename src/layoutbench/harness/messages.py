"""What asv's process asks of a worker, and the replies."""

from dataclasses import dataclass
from typing import Any

from ..cluster.setup import Setup
from ..data.options import Options
from ..measure.outcomes import Outcome
from ..measure.worker import Message
from ..results.records import DatasetRecord

OUTCOME_FILE = "outcome.json"  # for the reply of a process that asv itself has started
Settings = dict[str, Any]  # a benchmark's attributes: asv's, and those that `Prepared` adds


@dataclass(frozen=True)
class Prepared:
    plans: dict[str, Outcome]  # for each case, which process it needs or why it can't be run
    settings: Settings
    cluster: dict[str, Any]
    dataset: DatasetRecord
    libraries: dict[str, str]
    python: str
    file_system: str
    method: int


@dataclass(frozen=True)
class Prepare(Message[Prepared]):
    do, reply = "prepare", Prepared

    suites: str  # their folder
    cases: list[str]
    data: str
    options: Options
    workspace: str
    threads: int
    quick: bool
    cluster: Setup


@dataclass(frozen=True)
class RunCase(Message[Outcome]):
    do, reply = "run", Outcome

    suites: str
    case: str
    settings: Settings
    folder: str


@dataclass(frozen=True)
class Discover(Message[list[Settings]]):
    do, reply = "discover", list[Settings]

    suites: str
