"""Two runs, case by case."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

from ..measure.estimates import CONFIDENCE, Estimate, geometric_mean
from ..measure.verdicts import ROUGHLY, direction, is_within
from .records import CaseRecord, NamedCase, Run

Verdict = Literal["better", "worse", "same", "unsure"]
RULED_OUT = 1.5  # two times are also the same when the interval covers 1 and rules this out
# Whole runs of the same code differ by a few percent in ways that no interval within a run sees.
# A time is called better or worse only when its interval lies beyond this.
MARGIN = 1.08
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

    @property
    def significant(self) -> list[Change]:
        return [change for change in self.means + self.changes if change.significant]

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
        a, b = _conditions(self.a), _conditions(self.b)
        every = (Difference(name, a.get(name, "none"), b.get(name, "none")) for name in a | b)
        return [difference for difference in every if difference.a != difference.b]


def compare_runs(a: Run, b: Run, threshold: float = ROUGHLY) -> Comparison:
    earlier = {case.key: case for case in a.cases if case.status != "skipped"}
    pairs = [(earlier[c.key], c) for c in b.cases if c.key in earlier and c.status != "skipped"]
    before, after = a.estimates, b.estimates
    shared = defaultdict(list)
    for old, new in pairs:
        if new.engine and old.status == new.status == "ok":
            shared[EVERY, new.engine].append(new.key)
            shared[new.suite, new.engine].append(new.key)
    # Bonferroni: among hundreds of cases, some would pass the threshold by chance.
    tests = sum(not case.exact for case, _ in pairs) + len(shared)
    judge = partial(_judged, threshold=threshold, strict=1 - (1 - CONFIDENCE) / max(1, tests))
    changes = [
        judge(new.suite, new.benchmark, new.params, new.unit, before[old.key], after[new.key])
        if old.status == new.status == "ok"
        else _broken(old, new)
        for old, new in pairs
    ]
    means = [
        judge(
            *(suite, f"mean of {len(keys)} cases", {"engine": engine}, "seconds"),
            *(geometric_mean([side[key] for key in keys]) for side in (before, after)),
        )
        for (suite, engine), keys in shared.items()
        if len(keys) > 1
    ]
    return Comparison(a, b, changes, means)


def _judged(
    suite: str,
    benchmark: str,
    params: dict[str, str],
    unit: str,
    a: Estimate,
    b: Estimate,
    *,
    threshold: float,
    strict: float,
) -> Change:
    ratio = b / a
    low, high = ratio.interval() or (None, None)
    verdict: Verdict = "unsure"
    if low is not None and high is not None:
        margin = min(MARGIN, threshold) if ratio.variance else 1
        if found := direction(low, high, margin):
            verdict = "worse" if found == "more" else "better"
        elif is_within(low, high, ROUGHLY if direction(low, high) else RULED_OUT):
            verdict = "same"
    least, greatest = ratio.interval(strict) or (1, 1)
    significant = bool(direction(least, greatest, threshold))
    if unit in NEUTRAL_UNITS and verdict != "same":
        verdict, significant = "unsure", False
    change = Change(suite, benchmark, params, unit, a.value, b.value, verdict, significant)
    if not 0 < ratio.value < math.inf:
        return replace(change, note=f"from {a.value:g} to {b.value:g}")
    return replace(change, ratio=ratio.value, low=low, high=high)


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


def _conditions(run: Run) -> dict[str, object]:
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
