"""The sidecar beside each of asv's result files, which holds what asv's format can't."""

import json
import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

from ..libraries import ENGINES
from ..measure.estimates import Estimate, estimate_all, paired_values, typical
from ..measure.outcomes import Details, Status
from ..resources import BUSY_SHARE
from ..storage.files import write_text
from ..typed_json import decode
from ..units import format_value

FORMAT = 1
SUFFIX = ".layoutbench"  # asv would parse any *.json as a result file
PAIRED = "paired"  # the launcher of each side of `compare --run`, and the suffix of its file
DRIFT_LIMIT = 0.10

CaseKey = tuple[str, str, tuple[tuple[str, str], ...]]


class Machine(TypedDict):
    """As in asv's machine.json."""

    machine: str
    cpu: str
    num_cpu: str
    ram: str
    arch: str
    os: str


class NamedCase:
    suite: str
    benchmark: str
    params: dict[str, str]

    @cached_property
    def key(self) -> CaseKey:
        return self.suite, self.benchmark, tuple(self.params.items())

    @property
    def title(self) -> str:
        return f"{self.suite} {self.benchmark} ({', '.join(self.params.values())})"


@dataclass
class CaseRecord(NamedCase):
    name: str  # asv's: suite.Class.benchmark
    params: dict[str, str]
    unit: str
    status: Status
    reason: str | None = None
    exact: bool = False
    # One value for each process: the lower quartile of its samples, or the quantity that it tracked.
    rounds: list[float] = field(default_factory=list)
    # How many of the samples in asv's file came from each process, in order.
    round_samples: list[int] = field(default_factory=list)
    together: str = ""  # the same for cases that were timed side by side in every round
    pairing_factor: float = 1  # from the value of its rounds alone to that among those cases
    cpu_seconds: float | None = None
    bytes_read: int | None = None
    details: Details = field(default_factory=Details)

    def __post_init__(self) -> None:
        self.suite, *_, self.benchmark = self.name.split(".")

    @property
    def is_whole(self) -> bool:
        if self.status != "ok":
            return bool(self.reason)
        # Times and repeated rounds are taken to logarithms. Only a lone count may be 0.
        above = 0 if self.unit == "seconds" or len(self.rounds) > 1 else -1
        return (
            bool(self.rounds)
            and all(above < value < math.inf for value in self.rounds)
            and 0 < self.pairing_factor < math.inf
        )

    @property
    def engine(self) -> str | None:
        """Of a timed case, for the engine's mean. Waiting for a link would hide a change in that."""
        label = self.params.get("engine")
        is_own_time = self.unit == "seconds" and self.suite != "remote"
        return label if is_own_time and label in ENGINES else None

    @property
    def value(self) -> float | None:
        return typical(self.rounds) * self.pairing_factor if self.status == "ok" else None

    def same_rows(self, other: CaseRecord) -> bool:
        """One of them may have run on a slice, or in another setting."""
        ran = (case for case in (self, other) if "rows" in case.details)
        return len({(case.details["rows"], case.setting) for case in ran}) < 2

    @property
    def setting(self) -> str | int | None:
        """The simulated link, or Spark's executors."""
        return self.simulated or self.details.get("executors")

    @property
    def simulated(self) -> str | None:
        return self.details.get("link")

    @property
    def shown(self) -> str:
        return self.status if self.value is None else format_value(self.value, self.unit)


def estimates_of(cases: Sequence[CaseRecord]) -> list[Estimate]:
    found = estimate_all([(case.together, case.rounds) for case in cases])
    return [
        Estimate.exactly(e.value) if case.exact else replace(e, value=e.value * case.pairing_factor)
        for case, e in zip(cases, found, strict=True)
    ]


def pair_up_values(cases: Iterable[CaseRecord]) -> None:
    """Give the cases that were timed side by side the values that their paired rounds show."""
    groups = defaultdict(list)
    for case in cases:
        if case.together and len(case.rounds) > 1:
            groups[case.together].append(case)
    for group in groups.values():
        values = paired_values([case.rounds for case in group])
        for case, value in zip(group, values, strict=True):
            case.pairing_factor = value / typical(case.rounds) if group[1:] else 1


@dataclass
class DatasetRecord:
    id: str
    label: str
    data: str  # the arguments that name it, as for a shell
    synthetic: bool
    content: str  # differs where one id has stood for different rows, as when TLC replaces a file
    rows: int
    columns: dict[str, str]
    roles: dict[str, str]
    notes: list[str] = field(default_factory=list)
    name: str = field(default="", compare=False, repr=False)  # the user's, for the label

    @property
    def title(self) -> str:
        return self.name or self.label

    def same_rows(self, other: DatasetRecord) -> bool:
        """A later release may read other rows or types from the same files."""
        mine, theirs = ((d.id, d.content, d.rows, d.columns) for d in (self, other))
        return mine == theirs


@dataclass
class Noise:
    other_cores: float | None  # what other programs used, on average
    drift: float | None

    @classmethod
    def worst(cls, readings: Collection[Noise]) -> Noise:
        return cls(
            max((n.other_cores for n in readings if n.other_cores is not None), default=None),
            max((n.drift for n in readings if n.drift is not None), default=None),
        )


@dataclass
class Run:
    machine: Machine
    commit: str
    changes: str  # a hash of uncommitted changes to the commit, or empty
    date: int  # the commit's, in milliseconds since 1970
    finished: str
    dataset: DatasetRecord
    threads: int
    quick: bool
    launcher: str
    python: str
    libraries: dict[str, str]
    file_system: str
    method: int
    noise: dict[str, Noise]  # by suite, for suites may be run at different times
    cases: list[CaseRecord]
    cluster: dict[str, Any] = field(default_factory=dict)  # its shape, if a case used one
    precision: float | None = None  # that was asked for, in percent

    @property
    def machine_name(self) -> str:
        return self.machine["machine"]

    @property
    def revision(self) -> str:
        return self.commit[:8] + (f"+{self.changes[:4]}" if self.changes else "")

    @cached_property
    def estimates(self) -> dict[CaseKey, Estimate]:
        """For the cases that have a value."""
        valued = [case for case in self.cases if case.status == "ok"]
        return dict(zip((case.key for case in valued), estimates_of(valued), strict=True))

    @property
    def usual_interval(self) -> float | None:
        """The median case's, as a share of its value to either side."""
        widths = [margin for e in self.estimates.values() if (margin := e.margin)]
        return statistics.median(widths) if widths else None

    @property
    def hardware(self) -> tuple[str, str]:
        """What can differ under one machine's name."""
        return self.machine["cpu"], self.file_system

    def comparable(self, other: Run) -> bool:
        return self.dataset.same_rows(other.dataset) and self.method == other.method

    def keep_only(self, names: Container[str]) -> None:
        """Drop the benchmarks that `asv rm` has taken out of asv's own file."""
        self.cases = [case for case in self.cases if case.name in names]

    @property
    def worst_noise(self) -> Noise:
        return Noise.worst(self.noise.values())

    def warnings(self) -> list[str]:
        noise, cores, found = self.worst_noise, int(self.machine["num_cpu"]), []
        if noise.other_cores and noise.other_cores > BUSY_SHARE * cores:
            found.append(
                f"The machine was busy: other programs used {noise.other_cores:.1f} of its "
                f"{cores} cores, so times are too long. Close them and run again."
            )
        if noise.drift and noise.drift > DRIFT_LIMIT:
            found.append(
                f"The machine drifted: a fixed workload took {noise.drift:.0%} longer in the "
                "run's slowest quarter than in its fastest. Let it cool, plug it in or choose a "
                "quieter time, and run again."
            )
        return found

    def save(self, path: Path) -> None:
        _save(self, path)

    @classmethod
    def load(cls, path: Path) -> Run:
        """Raises `ValueError`, with the cause, for a file that isn't a whole sidecar."""
        return _load(cls, path)

    @property
    def is_whole(self) -> bool:
        described = self.machine.keys() == Machine.__annotations__.keys()
        return (
            described
            and self.machine["num_cpu"].isdecimal()
            and all(c.is_whole for c in self.cases)
        )


@dataclass
class PairedRuns:
    """Two sides whose cases were called in turn. They share a file, which asv doesn't read."""

    a: Run
    b: Run

    def save(self, path: Path) -> None:
        _save(self, path)

    @classmethod
    def load(cls, path: Path) -> PairedRuns:
        return _load(cls, path)

    @property
    def is_whole(self) -> bool:
        return self.a.is_whole and self.b.is_whole


def _save[Record: (Run, PairedRuns)](record: Record, path: Path) -> None:
    write_text(path, json.dumps({"format": FORMAT, **asdict(record)}, separators=(",", ":")))


def _load[Record: (Run, PairedRuns)](kind: type[Record], path: Path) -> Record:
    try:
        stored = json.loads(path.read_bytes())
        newer = stored["format"] > FORMAT
        record = None if newer else decode(kind, stored)
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError("it is cut off or damaged") from error
    if not record:
        raise ValueError("it was written by a newer layoutbench: upgrade to read it")
    if not record.is_whole:
        raise ValueError("it is cut off or damaged")
    return record
