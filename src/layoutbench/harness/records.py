"""The sidecar beside each of asv's result files, which holds what asv's format can't."""

import json
from collections.abc import Container
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from ..files import write_text
from ..measure.summary import typical

FORMAT = 1
SUFFIX = ".layoutbench"  # asv would parse any *.json as a result file
BUSY_SHARE = 0.15
DRIFT_LIMIT = 0.10

Status = Literal["ok", "failed", "wrong", "skipped"]
CaseKey = tuple[str, str, tuple[tuple[str, str], ...]]


@dataclass
class CaseRecord:
    name: str  # asv's: suite.Class.benchmark
    params: dict[str, str]
    unit: str
    status: Status
    reason: str | None = None
    exact: bool = False
    # One value for each process: the median of its samples, or the quantity that it tracked.
    rounds: list[float] = field(default_factory=list)
    # How many of the samples in asv's file came from each process, in order.
    round_samples: list[int] = field(default_factory=list)
    cpu_seconds: float | None = None
    bytes_read: int | None = None
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def suite(self) -> str:
        return self.name.partition(".")[0]

    @property
    def benchmark(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def key(self) -> CaseKey:
        return self.suite, self.benchmark, tuple(self.params.items())

    @property
    def title(self) -> str:
        return f"{self.suite} {self.benchmark} ({', '.join(self.params.values())})"

    @property
    def value(self) -> float | None:
        return typical(self.rounds) if self.status == "ok" else None


@dataclass
class DatasetRecord:
    id: str
    label: str
    data: str  # the DATA argument that names it
    synthetic: bool
    content: str  # differs where one id has stood for different rows, as when TLC replaces a file
    rows: int
    columns: dict[str, str]
    roles: dict[str, str]


@dataclass
class Noise:
    other_cores: float | None  # what other programs used, on average
    drift: float | None


@dataclass
class Run:
    machine: dict[str, str]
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

    def keep_only(self, names: Container[str]) -> None:
        """Drop the benchmarks that `asv rm` has taken out of asv's own file."""
        self.cases = [case for case in self.cases if case.name in names]

    @property
    def worst_noise(self) -> Noise:
        return Noise(
            max(
                (n.other_cores for n in self.noise.values() if n.other_cores is not None),
                default=None,
            ),
            max((n.drift for n in self.noise.values() if n.drift is not None), default=None),
        )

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
        write_text(path, json.dumps({"format": FORMAT, **asdict(self)}, separators=(",", ":")))

    @classmethod
    def load(cls, path: Path) -> "Run":
        """Raises `ValueError`, with the cause, for a file that isn't a whole sidecar."""
        try:
            stored = json.loads(path.read_bytes())
            if stored.pop("format") > FORMAT:
                raise NewerFormat("it was written by a newer layoutbench: upgrade to read it")
            stored["dataset"] = DatasetRecord(**stored["dataset"])
            stored["noise"] = {suite: Noise(**noise) for suite, noise in stored["noise"].items()}
            stored["cases"] = [CaseRecord(**case) for case in stored["cases"]]
            return cls(**stored)
        except NewerFormat:
            raise
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError("it is cut off or damaged") from error


class NewerFormat(ValueError):
    pass
