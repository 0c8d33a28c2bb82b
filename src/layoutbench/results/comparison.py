"""Two runs, case by case."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from ..measure.estimates import CONFIDENCE, Estimate
from ..measure.verdicts import ROUGHLY, SAME_WITHIN, Shown, direction, shows
from ..units import format_value
from .ratios import PairedRatios, Pairs, SeparateRatios
from .records import PAIRED, CaseRecord, NamedCase, Run

Verdict = Literal["better", "worse", "same", "unsure"]
VERDICTS: dict[Shown, Verdict] = {
    "less": "better",
    "more": "worse",
    "same": "same",
    "unsure": "unsure",
}
NEUTRAL_UNITS = ("groups", "pages")  # more of these is neither better nor worse
EVERY = "all suites:"


@dataclass(frozen=True)
class Change(NamedCase):
    suite: str
    benchmark: str
    params: dict[str, str]
    unit: str
    a: float | None
    b: float | None
    verdict: Verdict = "unsure"
    # Past the threshold after allowing for the number of cases, or a change of status.
    significant: bool = False
    ratio: float | None = None  # B over A
    low: float | None = None
    high: float | None = None
    note: str | None = None
    rows: int | None = None  # if the case didn't run on the whole table
    simulated: str | None = None  # the link that it was timed over

    @property
    def title(self) -> str:
        rows = f" on {self.rows:,} rows" if self.rows else ""
        return super().title + rows + (", simulated" if self.simulated else "")

    @property
    def size(self) -> float:
        return max(self.ratio, 1 / self.ratio) if self.ratio else math.inf


class Difference(NamedTuple):
    name: str
    a: object
    b: object

    def __str__(self) -> str:
        return f"{self.name} {self.a} → {self.b}"


@dataclass(frozen=True)
class Comparison:
    a: Run
    b: Run
    changes: list[Change]
    # Geometric means for each engine, overall and in each suite. A slowdown that is shared by many
    # cases is clear in these long before it is in any one of them.
    means: list[Change]
    same_within: float  # the change that the verdict `same` rules out

    @property
    def paired(self) -> bool:
        return self.a.launcher == PAIRED

    @property
    def counts(self) -> str:
        found = Counter(change.verdict for change in self.changes)
        counts = ", ".join(f"{found[v]} {v}" for v in ("worse", "better", "same", "unsure"))
        return (
            f"{len(self.changes)} cases: {counts}. “Same” rules out a change of "
            f"{100 * (self.same_within - 1):.3g}%."
        )

    @property
    def significant(self) -> list[Change]:
        return [change for change in self.means + self.changes if change.significant]

    @property
    def overall(self) -> list[Change]:
        return [mean for mean in self.means if mean.suite == EVERY]

    @property
    def moved(self) -> list[Change]:
        """The cases that are better or worse, the worst first."""
        return worst_first(c for c in self.changes if c.verdict in ("better", "worse"))

    @property
    def movers(self) -> list[Change]:
        """The same, with the greatest change either way first."""
        return sorted(self.moved, key=lambda change: -change.size)

    @property
    def one_machine(self) -> bool:
        a, b = ((r.machine_name, r.machine["num_cpu"], r.hardware) for r in (self.a, self.b))
        return a == b

    @property
    def regressions(self) -> list[Change]:
        """None across machines, where a difference is nobody's fault."""
        return [c for c in self.significant if c.verdict == "worse" and self.one_machine]

    @property
    def differences(self) -> list[Difference]:
        """A library or a cluster that one side lacks bears on no case that is compared."""
        a, b = conditions(self.a), conditions(self.b)
        shared = [name for name in a if name in b]
        return [Difference(name, a[name], b[name]) for name in shared if a[name] != b[name]]


def compare_runs(a: Run, b: Run, threshold: float = ROUGHLY) -> Comparison:
    pairs = _shared_cases(a, b)
    valued = [(old, new) for old, new in pairs if old.status == new.status == "ok"]
    groups = _by_suite_and_engine(valued)
    engines = [cases for (suite, _), cases in groups.items() if suite == EVERY]
    paired = a.launcher == PAIRED
    ratios = PairedRatios(valued, engines) if paired else SeparateRatios(a, b, engines)
    same_within = min(threshold, 1 + a.precision / 100 if paired and a.precision else SAME_WITHIN)

    case_rule = _Rule(threshold, same_within, tests=sum(not old.exact for old, _ in pairs))
    changes = []
    for old, new in pairs:
        change = _unjudged(old, new, b.dataset.rows)
        if old.status == new.status == "ok":
            changes.append(case_rule.judged(change, ratios.of_case(new)))
        else:
            changes.append(_judged_by_status(change, old, new))

    mean_rule = _Rule(threshold, same_within, tests=len(groups))
    means = [
        mean_rule.judged(_unjudged_mean(suite, engine, cases), ratios.of_mean(cases))
        for (suite, engine), cases in groups.items()
        if len(cases) > 1
    ]
    return Comparison(a, b, changes, means, same_within)


def worst_first(changes: Iterable[Change]) -> list[Change]:
    """Those without a ratio, such as a change of status, lead."""
    return sorted(changes, key=lambda change: -(change.ratio or math.inf))


@dataclass(frozen=True)
class _Rule:
    threshold: float
    same_within: float
    tests: int  # how many ratios are judged together

    def judged(self, change: Change, ratio: Estimate) -> Change:
        a, b, interval = change.a or 0, change.b or 0, ratio.interval()
        verdict = VERDICTS[shows(*interval, self.same_within)] if interval else "unsure"
        if change.unit in NEUTRAL_UNITS and verdict != "same":
            verdict = "unsure"
        significant = verdict in ("better", "worse") and self._is_past_threshold(ratio)
        change = replace(change, verdict=verdict, significant=significant)
        if not 0 < ratio.value < math.inf:
            return replace(change, note=f"from {a:g} to {b:g}")
        low, high = interval or (None, None)
        # An exact change that is too small to show in the ratio, which would read 1.00.
        if interval and low == high and a != b and round(ratio.value, 2) == 1:
            change = replace(change, note=f"by {format_value(abs(b - a), change.unit)}")
        return replace(change, ratio=ratio.value, low=low, high=high)

    def _is_past_threshold(self, ratio: Estimate) -> bool:
        # Bonferroni: among hundreds of cases, some would pass it by chance.
        interval = ratio.interval(1 - (1 - CONFIDENCE) / max(1, self.tests))
        return bool(interval and direction(*interval, self.threshold))


def _shared_cases(a: Run, b: Run) -> Pairs:
    earlier = {case.key: case for case in a.cases if case.status != "skipped"}
    return [
        (earlier[case.key], case)
        for case in b.cases
        if case.key in earlier and case.status != "skipped" and case.same_rows(earlier[case.key])
    ]


def _by_suite_and_engine(pairs: Pairs) -> dict[tuple[str, str], Pairs]:
    groups = defaultdict(list)
    for old, new in pairs:
        if new.engine:
            groups[EVERY, new.engine].append((old, new))
            groups[new.suite, new.engine].append((old, new))
    return dict(groups)


def _unjudged(old: CaseRecord, new: CaseRecord, table_rows: int) -> Change:
    rows = new.details.get("rows")
    return Change(
        new.suite,
        new.benchmark,
        new.params,
        new.unit,
        old.value,
        new.value,
        rows=None if rows == table_rows else rows,
        simulated=new.simulated,
    )


def _unjudged_mean(suite: str, engine: str, cases: Pairs) -> Change:
    a = statistics.geometric_mean(old.value or 0 for old, _ in cases)
    b = statistics.geometric_mean(new.value or 0 for _, new in cases)
    return Change(suite, f"mean of {len(cases)} cases", {"engine": engine}, "seconds", a, b)


def _judged_by_status(change: Change, old: CaseRecord, new: CaseRecord) -> Change:
    """For a case that has no value on one side, or on both."""
    if new.status == "ok":
        note = f"{old.status} in A: {old.reason}"
        return replace(change, verdict="better", significant=True, note=note)
    note = f"{new.status} in B: {new.reason}"
    if old.status == "ok":
        return replace(change, verdict="worse", significant=True, note=note)
    return replace(change, note=note)


def conditions(run: Run) -> dict[str, object]:
    return {
        **run.machine,
        "commit": run.revision,
        "python": run.python,
        **run.libraries,
        "threads": run.threads,
        "sampling": "quick" if run.quick else "full",
        "launcher": run.launcher,
        "file system": run.file_system,
        **{f"cluster {name}": value for name, value in run.cluster.items()},
    }
