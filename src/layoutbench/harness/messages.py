"""What asv's process asks of a worker, and the replies."""

from dataclasses import dataclass, field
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
    # For each timed case, a name that it shares with those that it takes turns with. A commit that
    # names none knows no turns.
    questions: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # that the cases read
    later: list[str] = field(default_factory=list)  # cases whose files must wait for the room

    @property
    def millions_of_rows(self) -> float:
        """By which limits on time grow. A smaller table counts as one million."""
        return max(1, self.dataset.rows / 1_000_000)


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
    cluster: dict[str, Any]  # `clusters`, as older commits take it
    clusters: Setup
    done: list[str] = field(default_factory=list)  # of the cases: their files may go
    usual: bool = True  # whether the rounds are the usual ones, whose time can be forecast
    build: bool = True  # or only plan, in silence. An older commit builds all the same


@dataclass(frozen=True)
class RunCase(Message[Outcome]):
    do, reply = "run", Outcome

    suites: str
    case: str
    settings: Settings
    folder: str


class Open(RunCase):
    do = "open"


@dataclass(frozen=True)
class Turn(Message[Outcome]):
    do, reply = "turn", Outcome

    case: str
    seconds: float


@dataclass(frozen=True)
class Close(Message[Outcome]):
    do, reply = "close", Outcome

    case: str


@dataclass(frozen=True)
class Discover(Message[list[Settings]]):
    do, reply = "discover", list[Settings]

    suites: str
