"""One benchmark's results, looked up by their labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ..harness.records import CaseRecord, Run
from ..measure.estimates import Estimate

Labels = tuple[str, ...]


class NotRun(Exception):
    """This run doesn't hold a case that is needed."""


class NoValue(Exception):
    """A case that is needed gave no value. The message says why."""


@dataclass(frozen=True)
class Grid:
    axes: tuple[str, ...]
    unit: str
    cases: dict[Labels, CaseRecord]
    values: dict[Labels, Estimate]

    def __getitem__(self, labels: str | Labels) -> Estimate:
        key = (labels,) if isinstance(labels, str) else labels
        if key in self.values:
            return self.values[key]
        if key not in self.cases:
            raise NotRun
        case = self.cases[key]
        raise NoValue(f"{case.title} has the status {case.status}. {case.reason}.")

    def labels(self, axis: int = 0) -> list[str]:
        return list(dict.fromkeys(key[axis] for key in self.cases))

    def only(self, *labels: str) -> "Grid":
        """Those labels of the first axis, in this order."""
        return self._with({k: k for label in labels for k in self.cases if k[0] == label})

    def of(self, label: str) -> "Grid":
        """One label of the last axis, which goes."""
        keys = {key[:-1]: key for key in self.cases if key[-1] == label}
        return replace(self._with(keys), axes=self.axes[:-1])

    def flipped(self) -> "Grid":
        return replace(self._with({key[::-1]: key for key in self.cases}), axes=self.axes[::-1])

    def least(self) -> str:
        return self._ranked()[0]

    def greatest(self) -> str:
        return self._ranked()[-1]

    def derive(self, unit: str, value: Callable[[CaseRecord, Estimate], Estimate | None]) -> "Grid":
        derived = {key: value(self.cases[key], found) for key, found in self.values.items()}
        return replace(self, unit=unit, values={k: v for k, v in derived.items() if v is not None})

    def bytes_read(self) -> "Grid":
        return self.derive(
            "bytes", lambda case, _: Estimate.exactly(case.bytes_read) if case.bytes_read else None
        )

    def details(self, *labels: str) -> dict[str, Any]:
        self[labels]
        return self.cases[labels].details

    def _ranked(self) -> list[str]:
        if not self.values:
            self[next(iter(self.cases), ())]  # raises, with the cause
        return [key[0] for key in sorted(self.values, key=lambda key: self.values[key].value)]

    def _with(self, keys: dict[Labels, Labels]) -> "Grid":
        cases = {new: self.cases[old] for new, old in keys.items()}
        values = {new: self.values[old] for new, old in keys.items() if old in self.values}
        return replace(self, cases=cases, values=values)


class SuiteResults:
    """One suite of one run. It remembers which benchmarks were asked for."""

    def __init__(self, run: Run, suite: str) -> None:
        self.run = run
        self.used: dict[str, Grid] = {}
        self._cases = [case for case in run.cases if case.suite == suite]
        self._estimates = run.estimates

    def __getitem__(self, benchmark: str) -> Grid:
        cases = {tuple(c.params.values()): c for c in self._cases if c.benchmark == benchmark}
        if not cases:
            raise NotRun
        values = {k: self._estimates[c.key] for k, c in cases.items() if c.key in self._estimates}
        first = next(iter(cases.values()))
        self.used[benchmark] = Grid(tuple(first.params), first.unit, cases, values)
        return self.used[benchmark]
