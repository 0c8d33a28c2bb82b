"""The measurement that advice reports. The search's own times flatter its winner."""

import time

from ..measure.cores import BUSY_SHARE
from ..progress import Progress
from .trials import Trial, Trials

LEAST_ROUNDS, PLANNED_ROUNDS, ENOUGH_ROUNDS, MOST_ROUNDS = 2, 3, 5, 10
# A query waits for its slowest thread, so it loses more than the share that others take.
CALM_SHARE = 0.05


def measure_afresh(
    trials: Trials, field: list[Trial], deadline: float, progress: Progress
) -> list[Trial]:
    """`field` starts with the winner. Rounds that other programs disturbed are done again."""
    for trial in field:
        trial.rounds = []
    started, winner = time.monotonic(), field[0]
    shares: list[float] = []
    while (calm := sum(s <= CALM_SHARE for s in shares)) < ENOUGH_ROUNDS:
        now, done = time.monotonic(), len(shares)
        late = done >= LEAST_ROUNDS and now + 1.1 * (now - started) / done > deadline
        if late or done == MOST_ROUNDS:
            break
        progress("Measuring it afresh", calm / ENOUGH_ROUNDS)
        field = trials.time(field)
        if not winner.rounds:
            return field
        shares.append(trials.bench.others_share)
    kept = sorted(range(len(shares)), key=shares.__getitem__)[: max(calm, PLANNED_ROUNDS)]
    for trial in field:
        trial.rounds = [trial.rounds[number] for number in kept]
    if (share := shares[kept[len(kept) // 2]]) > BUSY_SHARE:
        trials.bench.notes.append(
            f"The machine was busy: other programs, or its host, took {share:.0%} of the CPU. "
            "The times are too long, the shortest most of all. Advise again when it is quiet."
        )
    return field
