"""One benchmark's results, looked up by their labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..measure.estimates import Estimate
from ..measure.outcomes import Details
from ..results.records import CaseRecord, Run
from .captions import caption, label_name

Labels = tuple[str, ...]


def as_key(labels: str | Labels) -> Labels:
    return (labels,) if isinstance(labels, str) else labels


class NotRun(Exception):
    """This run doesn't hold a case that is needed."""


class NoValue(Exception):
    """A case that is needed gave no value. The message says why."""


@dataclass(frozen=True)
class Grid:
    title: str  # what is measured
    axes: tuple[str, ...]
    unit: str
    cases: dict[Labels, CaseRecord]
    values: dict[Labels, Estimate]

    def __getitem__(self, labels: str | Labels) -> Estimate:
        key = as_key(labels)
        if key in self.values:
            return self.values[key]
        if key not in self.cases:
            raise NotRun
        case = self.cases[key]
        if case.status == "ok":
            raise NoValue(f"this platform can't give that measure for {case.title}.")
        raise NoValue(f"{case.title} has the status {case.status}. {case.reason}.")

    @property
    def table(self) -> Details:
        """The details that say which table the cases ran on."""
        return next((case.details for case in self.cases.values() if case.details), Details())

    def labels(self, axis: int = 0) -> list[str]:
        return list(dict.fromkeys(key[axis] for key in self.cases))

    def name(self, label: str, axis: int = 0) -> str:
        return label_name(self.axes[axis], label, next(iter(self.cases.values())).params)

    def only(self, *labels: str) -> Grid:
        """Those labels of the first axis, in this order."""
        return self._with({k: k for label in labels for k in self.cases if k[0] == label})

    def of(self, label: str) -> Grid:
        """One label of the last axis, which goes."""
        keys = {key[:-1]: key for key in self.cases if key[-1] == label}
        return replace(self._with(keys), axes=self.axes[:-1])

    def fastest(self) -> Grid:
        """For each label of the first axis, its fastest engine."""
        self.require_value()
        ranked = sorted(self.values, key=lambda key: self.values[key].value, reverse=True)
        best = {key[:1]: key for key in ranked}
        keys: dict[Labels, Labels] = {
            (label,): best[label,] for label in self.labels() if (label,) in best
        }
        return replace(self._with(keys), axes=self.axes[:1])

    @classmethod
    def stack(cls, axis: str, grids: dict[str, Grid]) -> Grid:
        """Several grids as the labels of a new last axis."""
        first = next(iter(grids.values()))
        cases = {(*k, label): v for label, grid in grids.items() for k, v in grid.cases.items()}
        values = {(*k, label): v for label, grid in grids.items() for k, v in grid.values.items()}
        return cls(first.title, (*first.axes, axis), first.unit, cases, values)

    def over(self, other: Grid) -> Grid:
        ratios = {
            k: value / other.values[k] for k, value in self.values.items() if k in other.values
        }
        return replace(self, unit="×", values=ratios)

    def flipped(self) -> Grid:
        return replace(self._with({key[::-1]: key for key in self.cases}), axes=self.axes[::-1])

    def least(self) -> str:
        return self._ranked()[0]

    def greatest(self) -> str:
        return self._ranked()[-1]

    def derive(self, unit: str, value: Callable[[CaseRecord, Estimate], Estimate | None]) -> Grid:
        derived = {key: value(self.cases[key], found) for key, found in self.values.items()}
        return replace(self, unit=unit, values={k: v for k, v in derived.items() if v is not None})

    def rows_a_second(self) -> Grid:
        return self.derive(
            "rows/s", lambda case, time: Estimate.exactly(case.details["rows"]) / time
        )

    def bytes_read(self) -> Grid:
        read = self.derive(
            "bytes", lambda case, _: Estimate.exactly(case.bytes_read) if case.bytes_read else None
        )
        return replace(read, title="Bytes read")

    def details(self, *labels: str) -> Details:
        self[labels]  # raises, with the cause, if there are none
        return self.cases[labels].details

    def require_value(self) -> None:
        """Raises, with the first case's cause, if no case has one."""
        if not self.values:
            self[next(iter(self.cases), ())]

    def _ranked(self) -> list[str]:
        self.require_value()
        return [key[0] for key in sorted(self.values, key=lambda key: self.values[key].value)]

    def _with(self, keys: dict[Labels, Labels]) -> Grid:
        if not keys:
            raise NotRun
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

    @property
    def benchmarks(self) -> list[str]:
        if not self._cases:
            raise NotRun
        return list(dict.fromkeys(case.benchmark for case in self._cases))

    def __getitem__(self, benchmark: str) -> Grid:
        found = [case for case in self._cases if case.benchmark == benchmark]
        if not found:
            raise NotRun
        # A user's suite may have changed its axes since an earlier run, whose cases are kept.
        cases = {
            (*c.params.values(),): c for c in found if c.params.keys() == found[-1].params.keys()
        }
        values = {k: self._estimates[c.key] for k, c in cases.items() if c.key in self._estimates}
        first = next(iter(cases.values()))
        title = caption(first.suite, benchmark)
        self.used[benchmark] = Grid(title, tuple(first.params), first.unit, cases, values)
        return self.used[benchmark]
