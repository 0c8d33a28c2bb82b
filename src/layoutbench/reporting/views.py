"""Saved runs, gathered into what the report shows at one time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ..results.records import Run


@dataclass
class View:
    """One machine's runs on one dataset, with one number of threads."""

    runs: list[Run]  # oldest first
    apart: str = ""  # what tells it from another under the same machine's name

    @cached_property
    def by_merit(self) -> list[Run]:
        """Best first: the newest, but a quick run never displaces a full one."""
        newest = self.runs[-1]
        usable = [run for run in reversed(self.runs) if run.comparable(newest)]
        return sorted(usable, key=lambda run: run.quick)

    @property
    def latest(self) -> Run:
        return self.by_merit[0]

    @cached_property
    def current(self) -> Run:
        """Each case, from the best run that has it."""
        cases = {case.key: case for run in reversed(self.by_merit) for case in run.cases}
        return replace(self.latest, cases=list(cases.values()))

    @property
    def machine(self) -> str:
        run = self.latest
        threads = f" ({run.threads} of {run.machine['num_cpu']} threads)"
        fewer = threads if str(run.threads) != run.machine["num_cpu"] else ""
        return run.machine_name + self.apart + fewer


def gather(runs: list[Run]) -> list[View]:
    """The view that was added to last comes first."""
    grouped = defaultdict(list)
    for run in runs:
        grouped[run.machine_name, run.dataset.id, run.threads].append(run)
    views = [view for group in grouped.values() for view in _by_hardware(group)]
    return sorted(views, key=lambda view: max(run.finished for run in view.runs), reverse=True)


def _by_hardware(runs: list[Run]) -> Iterator[View]:
    kinds = dict.fromkeys(run.hardware for run in runs)
    for kind in kinds:
        differing = [part for n, part in enumerate(kind) if any(k[n] != part for k in kinds)]
        apart = f" ({', '.join(differing)})" if differing else ""
        yield View([run for run in runs if run.hardware == kind], apart)
