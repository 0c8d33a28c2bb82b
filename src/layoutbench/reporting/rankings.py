"""Where two machines disagree about which choice is faster."""

import itertools
from collections import defaultdict

from ..measure.verdicts import shows
from ..results.records import CaseKey, Run

# A benchmark, the axis that varies, and the labels of its other axes.
Contest = tuple[str, str, str, tuple[tuple[str, str], ...]]
Wins = set[tuple[Contest, CaseKey, CaseKey]]


def contests(run: Run) -> dict[Contest, list[CaseKey]]:
    """Timed cases that differ in one label."""
    found = defaultdict(list)
    for case in run.cases:
        if case.unit == "seconds" and case.status == "ok":
            for axis in case.params:
                others = tuple(item for item in case.params.items() if item[0] != axis)
                found[case.suite, case.benchmark, axis, others].append(case.key)
    return found


def clear_wins(run: Run) -> Wins:
    """Each contest's pairs in which the first is faster beyond doubt."""
    times = run.estimates
    return {
        (contest, winner, loser)
        for contest, keys in contests(run).items()
        for winner, loser in itertools.permutations(keys, 2)
        if (ends := (times[loser] / times[winner]).interval()) and shows(*ends) == "more"
    }


def reversed_contests(a: Wins, b: Wins) -> set[Contest]:
    return {contest for contest, winner, loser in a if (contest, loser, winner) in b}
