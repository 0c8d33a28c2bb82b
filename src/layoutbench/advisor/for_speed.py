"""The search for the fastest layout: orders on a sample, then whole files, then variations."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace

from ..files import remove
from ..layouts.footer import leaf_types
from ..layouts.order import SortedBy
from ..layouts.parquet import Parquet
from ..layouts.sorting import in_order
from .packing import SMALL_PAGE_BYTES, size_with
from .search import Search, in_words
from .skipping import Skipping
from .tie_breaking import TieBreaker
from .trials import Trial

FINALISTS = 4
WORTH_TIMING = 1.6  # times the best estimate
ROUNDS_OF_VARIATIONS = 3
SAME_SPEED = 1.04  # within which the smaller file wins
# `balanced` takes a file that is larger than a writer's default only for this much more speed.
OVERSIZE_PENALTY = 2.0


def fastest(search: Search) -> Parquet:
    layouts = _finalists(search)
    if search.affordable() < 2:
        return next(iter(layouts.values()))
    search.progress(f"Writing and timing {len(layouts)} finalists", 0)
    _time(search, search.trials.write_all(layouts))
    if not search.tried:
        return layouts[in_words(None)]
    # The fastest order may only need stronger compression to fit, so size has no say yet.
    leader = min(search.tried, key=lambda trial: trial.score)
    if not _fits(search, leader) and search.affordable() > 0:
        leader = _shrunk(search, leader)
    for _ in range(ROUNDS_OF_VARIATIONS):
        for trial in search.tried:
            if trial is not leader:
                remove(trial.path)
        variations = dict(list(_variations(search, leader))[: search.affordable(sorting=False)])
        if not variations:
            break
        search.progress(f"Timing {len(variations)} variations on the best", 0)
        timed = _time(search, search.trials.write_all(variations, like=leader), leader)
        if (best := _choice(search, [leader, *timed])) is leader:
            break
        leader = best
    winner = _choice(search, search.tried)
    assert winner.layout
    return winner.layout


def _finalists(search: Search) -> dict[str, Parquet]:
    search.progress("Trying orders on a sample", 0)
    skipping = Skipping(search.dataset, search.scans, search.request.threads, search.scratch)
    ranked = skipping.arrangements(sort=not search.request.keep_order)
    promising = [found for found in ranked if found.cost <= WORTH_TIMING * ranked[0].cost]
    count = max(1, min(FINALISTS, search.affordable(0.5)) - 1)
    # The source's order can't change an answer, and needs no sorting.
    unsorted, sample = next(found for found in ranked if not found.order), search.sample()
    return {
        in_words(f.order): search.packed(Parquet(order=f.order, group_rows=f.group_rows), sample)
        for f in dict.fromkeys([*promising[:count], unsorted])
    }


def _time(search: Search, trials: list[Trial], beside: Trial | None = None) -> list[Trial]:
    """Times from different rounds are put on one scale by a file that both rounds have."""
    anchor = replace(beside, rounds=[]) if beside else None
    right = search.trials.time([*trials, anchor] if anchor else trials)
    if search.affordable(sorting=False) > len(trials):
        right = search.trials.time(right)
    scale = beside.score / anchor.score if beside and anchor and anchor.rounds else 1
    right = [trial for trial in right if trial is not anchor]
    for trial in right:
        trial.rounds = [{pair: s * scale for pair, s in times.items()} for times in trial.rounds]
    search.tried += right
    return right


def _size_limit(search: Search) -> int:
    return min(trial.bytes for trial in (search.before, *search.defaults))


def _fits(search: Search, trial: Trial) -> bool:
    return search.request.goal == "speed" or trial.bytes <= _size_limit(search)


def _choice(search: Search, trials: list[Trial]) -> Trial:
    def cost(trial: Trial) -> float:
        if _fits(search, trial):
            return trial.score
        return trial.score * OVERSIZE_PENALTY if trial.bytes <= search.before.bytes else math.inf

    least = min(map(cost, trials))
    return min((t for t in trials if cost(t) <= least * SAME_SPEED), key=lambda t: t.bytes)


def _shrunk(search: Search, leader: Trial) -> Trial:
    """Keys that break ties, stronger compression, and larger row groups."""
    search.progress("Making the fastest order smaller", 0)
    layout, sample, order = leader.layout, search.sample(leader), leader.order
    assert layout
    enough = 0.98 * _size_limit(search) / leader.bytes * size_with(layout, sample)
    if isinstance(order, SortedBy):
        breaker = TieBreaker(order.keys, layout, search.sample(leader, 0.5), search.packer)
        order = breaker.orders(time.monotonic() + search.left / 12)[0]
    rows, layouts = in_order(sample, order, search.scratch), {}
    # It is written again for each variation, and once more as the winner.
    seconds = search.left / 4 * len(rows) / search.dataset.rows
    for larger in (1, 4)[: max(search.affordable(), 1)]:
        group = max(min(layout.group_rows * larger, search.largest_group), layout.group_rows)
        roomy = replace(
            layout, order=order, group_rows=group, page_rows=group, page_bytes=SMALL_PAGE_BYTES
        )
        label = f"{in_words(order)}, compressed, in groups of {group:,}"
        layouts[label] = search.packer.compressed(roomy, rows, seconds=seconds, enough=enough)[0]
    written = search.trials.write_all(layouts, like=leader if order == leader.order else None)
    search.trials.plain_write_seconds = max(
        search.trials.plain_write_seconds, min(t.write_seconds or 0 for t in written) / 1.5
    )
    return _choice(search, [leader, *_time(search, written, leader)])


def _variations(search: Search, leader: Trial) -> Iterator[tuple[str, Parquet]]:
    """One change each, the likeliest to matter first."""
    layout, known = leader.layout, [trial.layout for trial in search.tried]
    assert layout
    rows, queried = min(layout.group_rows, search.dataset.rows), search.packer.queried

    def where_queried(**change: str) -> Parquet:
        columns = (replace(c, **change) if c.path in queried else c for c in layout.columns)  # type: ignore[arg-type]
        return replace(layout, columns=tuple(columns))

    looked_up = {
        t.column for scans in search.scans for scan in scans for t in scan.tests if t.equality
    }
    types = leaf_types(search.dataset.schema)
    blooms = sorted(name for name in looked_up if types.get(name, "BOOLEAN") != "BOOLEAN")
    changes = {
        "no codec where queried": where_queried(codec="none"),
        "half-size groups": replace(layout, group_rows=max(rows // 2, 1_024)),
        "Bloom filters": replace(layout, bloom_filters=tuple(blooms)),
        "snappy where queried": where_queried(codec="snappy"),
        "double-size groups": replace(layout, group_rows=min(rows * 2, search.largest_group)),
        "dictionaries where queried": where_queried(encoding="dictionary"),
        "one page a chunk": replace(layout, page_rows=rows),
        "small indexed pages": replace(layout, page_rows=4_096, page_index=True),
    }
    for change, varied in changes.items():
        if varied not in known:
            yield f"{leader.label}, {change}", varied
