"""How many rounds a run gives each question."""

import itertools
import logging
from collections.abc import Callable
from functools import partial

from ..results.records import CaseRecord, estimates_of
from .request import Request
from .results import record_of
from .rounds import MOST_ROUNDS, Rounds
from .turns import Question

STOCK_ROUNDS = 2
# After the rounds that every case gets, these go to the questions that gain most for their cost.
EXTRA_ROUNDS = 2
EXTRA_ROUND_SHARE = 0.25  # of the time of a whole round
log = logging.getLogger("layoutbench")


def time_in_rounds(
    rounds: Rounds,
    wanted: list[tuple[Question, int]],
    progress: Callable[[float], object],
    *,
    extra: bool,
) -> None:
    """`wanted` has each question with its number of rounds."""
    whole = max((count for _, count in wanted), default=0)
    shares = [1.0] * whole
    if extra:
        shares += [EXTRA_ROUND_SHARE] * EXTRA_ROUNDS
    repeated = [question for question, count in wanted if count > 1]

    def report(number: int, done: float) -> None:
        progress((sum(shares[:number]) + shares[number] * done) / sum(shares))

    for number, share in enumerate(shares):
        if number < whole:
            questions = [question for question, count in wanted if number < count]
        else:
            questions = rounds.best_value(repeated, share * sum(map(rounds.cost, repeated)))
        rounds.run(number, questions, partial(report, number))


def tighten(
    rounds: Rounds, questions: list[Question], cases: dict[str, CaseRecord], request: Request
) -> None:
    """More rounds for each question that has a ratio, or a lone time, with too wide an interval."""
    assert request.precision
    outcomes, limit = rounds.journal.outcomes, request.precision / 100

    def loose() -> list[Question]:
        healthy = [[entrant.case for entrant in rounds.healthy(q)] for q in questions]
        ids = list(itertools.chain(*healthy))
        found = estimates_of([record_of(cases[c], outcomes[c]) for c in ids])
        times = dict(zip(ids, found, strict=True))

        def widest(names: list[str]) -> float:
            ratios = [times[a] / times[b] for a, b in itertools.combinations(names, 2)]
            figures = ratios or [times[name] for name in names]
            return max((figure.margin or 0 for figure in figures), default=0)

        return [q for q, names in zip(questions, healthy, strict=True) if widest(names) > limit]

    for number in range(EXTRA_ROUNDS + STOCK_ROUNDS, MOST_ROUNDS):
        if not (left := loose()):
            return
        stage = f"Round {number + 1}, for {len(left)} of {len(questions)} questions"
        rounds.run(number, left, partial(request.progress, stage))
    if left := loose():
        log.warning(
            f"{len(left)} of {len(questions)} questions still have a ratio that is known to less than "
            f"{request.precision:g}%, at the limit of {MOST_ROUNDS} rounds. Ask for less, or run "
            "when the machine is quieter."
        )
