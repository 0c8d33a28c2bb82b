"""The search for the fastest layout: the model proposes, the clock corrects it, and so on."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ..layouts.parquet import Parquet
from ..layouts.partitions import can_partition
from ..units import format_ratio
from .planner import Aim, Planner
from .search import Search, in_words
from .sketch import Sketch
from .trials import Trial
from .wording import partitioned

BATCHES, BATCH_FILES = 4, 3
# As logarithms of time: a gain that is worth another file, a gap that the model can't be trusted
# to see, and a gain that is worth offering against the goal.
WORTH_WRITING, TOO_CLOSE, WORTH_OFFERING = 0.04, 0.1, math.log(1.3)
MOST_NEW_PARTITIONS = 100
FILE_CUTS, LEAST_FILE_BYTES = 4, 8_000_000
SLOW_WRITE_SECONDS = 60  # for a sorted file. Then the first batch may be the only one
UNSORTED = "best unsorted layout"


class Wish(NamedTuple):
    label: str
    sketch: Sketch


def fastest(search: Search) -> list[Trial]:
    """The best that were timed: for the goal, and for each way of giving some of it up."""
    search.progress("Trying layouts on a sample", 0)
    planner, request = Planner(search), search.request
    most_bytes = math.inf if request.goal == "speed" else search.before.bytes
    aim = Aim(most_bytes, search.trials.folder.keys, sorting=not request.keep_order)
    written: list[Parquet] = []
    for batch in range(BATCHES):
        if written and not search.affordable():
            search.untried.append("the layouts that the timings so far would have suggested")
            break
        planner.calibrate()
        # The first batch has all that is always a candidate, unless that would overrun far.
        is_slow = search.write_seconds > SLOW_WRITE_SECONDS
        always = 1 if is_slow or search.left <= 0 else 3 if aim.partitions else 2
        wanted = _wishes(search, planner, aim, first=not written, last=is_slow and not written)
        wishes = {w.sketch.planned: w for w in wanted if w.sketch.planned not in written}
        count = max(min(search.affordable(), BATCH_FILES), 0 if written else always)
        if chosen := dict(list(wishes.items())[:count]):
            search.progress("Writing and timing the most promising", batch / BATCHES)
            labels = (
                f"{n}. {wish.label}" for n, wish in enumerate(chosen.values(), len(written) + 1)
            )
            trials = search.trials.write_all(dict(zip(labels, chosen, strict=True)))
            for trial, wish in zip(trials, chosen.values(), strict=True):
                trial.predicted = planner.seconds(wish.sketch)
            search.time(trials)
            written += chosen
            if any(trial.order and not trial.rounds for trial in trials):
                aim = replace(aim, sorting=False)  # an answer depends on the rows' order
        if len(chosen) < len(wishes) and (batch == BATCHES - 1 or not search.affordable()):
            search.untried += [_untried(planner, search, w) for w in list(wishes.values())[count:]]
            break
        if not chosen:
            break
    _try_smaller_files(search, planner, aim)
    return _finalists(search, planner, aim)


def _try_smaller_files(search: Search, planner: Planner, aim: Aim) -> None:
    """Some engines read files side by side and groups in turn, which the model doesn't know."""
    alike = (trial for trial in search.tried if trial.partitions == aim.partitions)
    leader = min(alike, key=lambda trial: planner.measured_cost(trial, aim), default=None)
    if not (leader and leader.layout and search.trials.folder.exists):
        return
    unit = search.unit().rows
    rows = math.ceil(min(leader.layout.file_rows or unit, unit) / FILE_CUTS)
    rows += -rows % leader.layout.group_rows
    if rows >= unit or search.unit_bytes() * rows / unit < LEAST_FILE_BYTES:
        return
    label = f"{leader.label}, in files of {rows:,} rows"
    if search.affordable():
        search.time([search.trials.write(label, replace(leader.layout, file_rows=rows))])
    else:
        search.untried.append("smaller files")


def _wishes(
    search: Search, planner: Planner, aim: Aim, *, first: bool, last: bool
) -> Iterator[Wish]:
    """The most wanted first. Nothing is written that the model expects nothing new of."""
    best, *others = planner.proposals(aim)
    fits = best.bytes <= aim.most_bytes
    gain = math.log(search.trials.score(search.before) / planner.seconds(best))
    # If the goal leaves little to gain, the one file that there is time for had better be an offer.
    if offers_lead := last and not (fits and gain > WORTH_OFFERING):
        yield from _offers(search, planner, aim, best)
    if first or (fits and planner.cost(best, aim) < _least(search, planner, aim) - WORTH_WRITING):
        yield Wish(in_words(best.layout.order) if best.layout.order else UNSORTED, best)
    if (best.layout.order or not first) and all(trial.order for trial in search.tried):
        yield Wish(UNSORTED, planner.proposals(replace(aim, sorting=False))[0])
    if first:
        if () in _other_partitions(search, planner):
            merged = planner.proposals(whole := replace(aim, partitions=()))[0]
            if planner.cost(merged, whole) < planner.cost(best, aim) - WORTH_OFFERING:
                yield Wish(f"{partitioned(())}, {in_words(merged.layout.order)}", merged)
        rivals = (s for s in others if s.layout.order and s.layout.order != best.layout.order)
        if (rival := next(rivals, None)) and planner.cost(rival, aim) < planner.cost(
            best, aim
        ) + TOO_CLOSE:
            yield Wish(in_words(rival.layout.order), rival)
    if not first or (last and not offers_lead):
        yield from _offers(search, planner, aim, best)


def _least(search: Search, planner: Planner, aim: Aim) -> float:
    return min((planner.measured_cost(trial, aim) for trial in search.tried), default=math.inf)


def _offers(search: Search, planner: Planner, aim: Aim, best: Sketch) -> Iterator[Wish]:
    """Layouts that give up a part of the goal, and gain much by it."""
    for label, looser in _looser(search, planner, aim).items():
        sketch = planner.proposals(looser)[0]
        expected = planner.cost(best, looser) if best.bytes <= aim.most_bytes else math.inf
        # One offer of other partitions is enough, unless another is much better.
        elsewhere = (
            {t.partitions for t in search.tried} if looser.partitions != aim.partitions else ()
        )
        aims = looser, *(replace(aim, partitions=keys) for keys in elsewhere)
        bar = min(expected, *(_least(search, planner, each) for each in aims))
        if (
            sketch.bytes <= looser.most_bytes
            and planner.cost(sketch, looser) < bar - WORTH_OFFERING
        ):
            yield Wish(f"{label}, {in_words(sketch.layout.order)}", sketch)


def _looser(search: Search, planner: Planner, aim: Aim) -> dict[str, Aim]:
    aims = {partitioned(k): replace(aim, partitions=k) for k in _other_partitions(search, planner)}
    aims |= {"larger": replace(aim, most_bytes=math.inf), "a trade": replace(aim, harmless=False)}
    return {label: looser for label, looser in aims.items() if looser != aim}


def _other_partitions(search: Search, planner: Planner) -> list[tuple[str, ...]]:
    """None, coarser ones, and those of the column with few values that is filtered most."""
    if not (keys := search.trials.folder.keys) or search.trials.folder.has_log:
        return []
    fields = (
        search.dataset.schema.field(n) for n in planner.distinct if n in search.dataset.schema.names
    )
    usable = (f.name for f in fields if f.name not in keys and can_partition(f.type))
    others = [(name,) for name in usable if 1 < planner.distinct[name] <= MOST_NEW_PARTITIONS]
    return list(dict.fromkeys([(), keys[:-1], *others[:1]]))


def _finalists(search: Search, planner: Planner, aim: Aim) -> list[Trial]:
    """One timing may blame a layout for harm by chance, so the fastest always gets its proof."""

    def best(aim: Aim, trials: list[Trial]) -> Trial:
        return min(trials, key=lambda trial: (planner.measured_cost(trial, aim), trial.bytes))

    if not (alike := [t for t in search.tried if t.partitions == aim.partitions]):
        return []
    leader, fastest = (best(a, alike) for a in (aim, replace(aim, harmless=False)))
    score, others = search.trials.score, [trial for trial in search.tried if trial not in alike]
    offers = best(replace(aim, most_bytes=math.inf), alike), min(others, key=score, default=leader)
    finalists = [leader, fastest]
    finalists += [t for t in offers if math.log(score(leader) / score(t)) > WORTH_OFFERING / 2]
    if unsorted := [trial for trial in alike if not trial.order]:
        gap = planner.measured_cost(safe := best(aim, unsorted), aim) - planner.measured_cost(
            leader, aim
        )
        finalists += [safe] if gap < WORTH_OFFERING or planner.may_harm(leader) else []
    return list(dict.fromkeys(finalists))


def _untried(planner: Planner, search: Search, wish: Wish) -> str:
    gain = search.trials.score(search.before) / planner.seconds(wish.sketch)
    return f"a layout ({wish.label}) for which the model expects {format_ratio(gain)} the input’s speed"
