"""Two runs, case by case."""

import math
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import partial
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
    verdict: Verdict
    # Past the threshold after allowing for the number of cases, or a change of status.
    significant: bool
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
        found = [change for change in self.changes if change.verdict in ("better", "worse")]
        return sorted(found, key=lambda change: -(change.ratio or math.inf))

    @property
    def movers(self) -> list[Change]:
        """The same, with the greatest change either way first."""
        return sorted(self.moved, key=lambda change: -change.size)

    @property
    def one_machine(self) -> bool:
        return (
            len({(r.machine_name, r.machine["num_cpu"], r.hardware) for r in (self.a, self.b)}) == 1
        )

    @property
    def regressions(self) -> list[Change]:
        """None across machines, where a difference is nobody's fault."""
        return [c for c in self.significant if c.verdict == "worse" and self.one_machine]

    @property
    def differences(self) -> list[Difference]:
        """A library or a cluster that one side lacks bears on no case that is compared."""
        a, b = conditions(self.a), conditions(self.b)
        return [Difference(name, a[name], b[name]) for name in a if b.get(name, a[name]) != a[name]]


def compare_runs(a: Run, b: Run, threshold: float = ROUGHLY) -> Comparison:
    earlier = {case.key: case for case in a.cases if case.status != "skipped"}
    pairs = [
        (earlier[case.key], case)
        for case in b.cases
        if case.key in earlier and case.status != "skipped" and case.same_rows(earlier[case.key])
    ]
    valued = [(old, new) for old, new in pairs if old.status == new.status == "ok"]
    groups = defaultdict(list)
    for old, new in valued:
        if new.engine:
            groups[EVERY, new.engine].append((old, new))
            groups[new.suite, new.engine].append((old, new))
    engines = [cases for (suite, _), cases in groups.items() if suite == EVERY]
    paired = a.launcher == PAIRED
    ratios = PairedRatios(valued, engines) if paired else SeparateRatios(a, b, engines)
    same_within = min(threshold, 1 + a.precision / 100 if paired and a.precision else SAME_WITHIN)
    judge = partial(_judged, threshold=threshold, same_within=same_within)
    inexact = sum(not case.exact for case, _ in pairs)
    changes = [
        judge(
            new.suite,
            new.benchmark,
            new.params,
            new.unit,
            [(old, new)],
            ratios.of_case(new),
            inexact,
        )
        if old.status == new.status == "ok"
        else _broken(old, new)
        for old, new in pairs
    ]
    changes = [
        replace(
            change,
            rows=None if (rows := new.details.get("rows")) == b.dataset.rows else rows,
            simulated=new.simulated,
        )
        for change, (_, new) in zip(changes, pairs, strict=True)
    ]
    means = [
        judge(
            *(suite, f"mean of {len(cases)} cases", {"engine": engine}, "seconds"),
            *(cases, ratios.of_mean(cases), len(groups)),
        )
        for (suite, engine), cases in groups.items()
        if len(cases) > 1
    ]
    return Comparison(a, b, changes, means, same_within)


def _mean(values: list[float]) -> float:
    return statistics.geometric_mean(values) if values[1:] else values[0]


def _judged(
    suite: str,
    benchmark: str,
    params: dict[str, str],
    unit: str,
    cases: Pairs,
    ratio: Estimate,
    tests: int,
    *,
    threshold: float,
    same_within: float,
) -> Change:
    a, b = (_mean([case.value or 0 for case in side]) for side in zip(*cases, strict=True))
    interval = ratio.interval()
    verdict = VERDICTS[shows(*interval, same_within)] if interval else "unsure"
    if unit in NEUTRAL_UNITS and verdict != "same":
        verdict = "unsure"
    # Bonferroni: among hundreds of cases, some would pass the threshold by chance.
    least, greatest = ratio.interval(1 - (1 - CONFIDENCE) / max(1, tests)) or (1, 1)
    significant = bool(direction(least, greatest, threshold)) and verdict in ("better", "worse")
    change = Change(suite, benchmark, params, unit, a, b, verdict, significant)
    if not 0 < ratio.value < math.inf:
        return replace(change, note=f"from {a:g} to {b:g}")
    low, high = interval or (None, None)
    # Or the ratio would read 1.00.
    slight = low == high and a != b and round(ratio.value, 2) == 1
    note = f"by {format_value(abs(b - a), unit)}" if slight and interval else None
    return replace(change, ratio=ratio.value, low=low, high=high, note=note)


def _broken(old: CaseRecord, new: CaseRecord) -> Change:
    verdict: Verdict = (
        "worse" if old.status == "ok" else "better" if new.status == "ok" else "unsure"
    )
    side, case = ("A", old) if new.status == "ok" else ("B", new)
    return Change(
        new.suite,
        new.benchmark,
        new.params,
        new.unit,
        a=old.value,
        b=new.value,
        verdict=verdict,
        significant=verdict != "unsure",
        note=f"{case.status} in {side}: {case.reason}",
    )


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
