"""The measurement that advice reports. The search's own times flatter its winner."""

from ..progress import Progress
from ..resources import BUSY_SHARE
from .trials import Trial, Trials

LEAST_ROUNDS, PLANNED_ROUNDS, ENOUGH_ROUNDS, MOST_ROUNDS = 2, 3, 5, 10
# A query waits for its slowest thread, so it loses more than the share that others take.
CALM_SHARE = 0.05
NEXT_ROUND_COST = 1.1  # over those so far


def confirm(trials: Trials, field: list[Trial], deadline: float, progress: Progress) -> list[Trial]:
    """`field` starts with the winner. Rounds that other programs disturbed are done again."""
    for trial in field:
        trial.rounds = []
    started, winner = trials.clock(), field[0]
    shares: list[float] = []
    while (calm := sum(s <= CALM_SHARE for s in shares)) < ENOUGH_ROUNDS:
        now, done = trials.clock(), len(shares)
        late = done >= LEAST_ROUNDS and now + NEXT_ROUND_COST * (now - started) / done > deadline
        if late or done == MOST_ROUNDS:
            break
        progress("Measuring it afresh", calm / ENOUGH_ROUNDS)
        field = trials.time(field)
        if not winner.rounds:
            return field
        shares.append(trials.timer.others_share)
    kept = sorted(range(len(shares)), key=shares.__getitem__)[: max(calm, PLANNED_ROUNDS)]
    for trial in field:
        trial.rounds = [trial.rounds[number] for number in kept]
    if (share := shares[kept[len(kept) // 2]]) > BUSY_SHARE:
        trials.timer.notes.append(
            f"The machine was busy: other programs, or its host, took {share:.0%} of the CPU. "
            "The times are too long, the shortest most of all. Advise again when it is quiet."
        )
    return field
