"""Which cases of a paired comparison need more rounds."""

from ..measure.verdicts import NEGLIGIBLE, direction
from .comparison import Change, Comparison
from .records import CaseKey

CONFIRMING_ROUNDS = 5  # before a change is believed: a few rounds may all have been disturbed


def undecided(comparison: Comparison, threshold: float) -> tuple[list[CaseKey], list[CaseKey]]:
    """Those that seem to have changed, alone or with their engine; then the rest, loosest first."""

    def seems_changed(change: Change) -> bool:
        return bool(direction(change.low or 1, change.high or 1, NEGLIGIBLE))

    moved = {
        (mean.suite, mean.params["engine"]) for mean in comparison.means if seems_changed(mean)
    }
    rounds = {case.key: len(case.rounds) for case in comparison.b.cases}
    suspects: list[CaseKey] = []
    others: list[CaseKey] = []
    for change in sorted(comparison.changes, key=lambda c: (c.low or 1) / (c.high or 1)):
        # A case that is worse may still have to show whether it fails the job.
        may_fail = (change.ratio or 0) > threshold and not change.significant
        unconfirmed = change.verdict != "same" and rounds[change.key] < CONFIRMING_ROUNDS
        if change.ratio and (change.verdict == "unsure" or may_fail or unconfirmed):
            with_engine = (change.suite, change.params.get("engine")) in moved
            (suspects if with_engine or seems_changed(change) else others).append(change.key)
    return suspects, others
