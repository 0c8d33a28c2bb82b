"""The search for the fastest layout: orders on a sample, then whole files, then variations."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from sqlglot import exp

from ..layouts.order import SortedBy
from ..layouts.parquet import Parquet
from ..parquet.footer import leaf_types
from ..storage.files import remove
from .column_encodings import SMALL_PAGE_BYTES, size_with
from .cost_model import CostModel
from .search import LEAST_GROUP_ROWS, REWRITING_COST, Search, in_words
from .tie_breaking import TieBreaker
from .trials import Trial

FINALISTS = 4
WORTH_TIMING = 1.6  # times the best estimate
ROUNDS_OF_VARIATIONS = 3
SAME_SPEED = 1.04  # within which the smaller file wins
# `balanced` takes a file that is larger than a writer's default only for this much more speed.
OVERSIZE_PENALTY = 2.0
# The share of the size limit to aim for, going by a sample alone, and by a file that was written.
SAMPLED_AIM, WRITTEN_AIM = 0.96, 0.98
TIE_BREAKING_SHARE, COMPRESSING_SHARE = 1 / 15, 1 / 4  # of the time that is left
INDEXED_PAGE_ROWS = 8_192

Change = Callable[[Parquet], Parquet]


def fastest(search: Search) -> Parquet:
    layouts = _finalists(search)
    if search.affordable() < 2:
        return _untried(search, next(iter(layouts.values())))
    search.progress("Writing and timing the finalists", 0)
    _time(search, search.trials.write_all(layouts))
    if not search.tried:  # an answer depends on the rows' order
        unsorted = replace(next(iter(layouts.values())), order=None)
        return search.encoded(unsorted, search.sample())
    # The fastest order may only need stronger compression to fit, so size has no say yet.
    leader = min(search.tried, key=lambda trial: trial.score)
    for again in (False, True):
        if not _fits(search, leader) and search.affordable(sorting=not again) > 0:
            leader = _shrunk(search, leader, reorder=not again)
    changes = _changes(search)
    for _ in range(ROUNDS_OF_VARIATIONS):
        for trial in search.tried:
            if trial is not leader:
                remove(trial.stored.path)
        assert leader.layout
        known = [trial.layout for trial in search.tried]
        varied = {
            f"{leader.label}, {name}": change
            for name, change in changes.items()
            if change(leader.layout) not in known
        }
        labels = list(varied)[: search.affordable(sorting=False)]
        if not labels:
            break
        search.progress("Timing variations on the best", 0)
        written = search.trials.write_all(
            {label: varied[label](leader.layout) for label in labels}, like=leader
        )
        timed = _time(search, written, leader)
        # What helped alone is tried on the new leader, and what wasn't tried yet.
        useless = [
            varied[trial.label]
            for trial in written
            if not trial.rounds or trial.score > leader.score
        ]
        changes = {name: change for name, change in changes.items() if change not in useless}
        leader = _choice(search, [leader, *timed])
    winner = _choice(search, search.tried)
    assert winner.layout
    return winner.layout


def _finalists(search: Search) -> dict[str, Parquet]:
    search.progress("Trying orders on a sample", 0)
    model = CostModel(search.dataset, search.scans, search.request.threads)
    ranked = model.arrangements(sort=not search.request.keep_order)
    promising = [found for found in ranked if found.cost <= WORTH_TIMING * ranked[0].cost]
    sample, count = search.sample(), max(1, min(FINALISTS, search.affordable(0.5)))
    return {
        in_words(f.order): search.encoded(
            Parquet(order=f.order, group_rows=f.group_rows, page_rows=f.group_rows), sample
        )
        for f in promising[:count]
    }


def _untried(search: Search, layout: Parquet) -> Parquet:
    """With no time to see its real size, aim well below the limit."""
    if search.request.goal == "speed":
        return layout
    rows = search.in_order(search.sample(), layout.order)
    share = len(rows) / search.dataset.rows
    return search.chooser.compressed(
        layout,
        rows,
        seconds=max(search.left, search.write_seconds) * share,
        enough=SAMPLED_AIM * _size_limit(search) * share,
    )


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


def _shrunk(search: Search, leader: Trial, *, reorder: bool) -> Trial:
    """Keys that break ties, stronger compression, and larger row groups."""
    search.progress("Making the fastest order smaller", 0)
    layout, rows, order = leader.layout, search.sample(leader), leader.order
    assert layout
    enough = WRITTEN_AIM * _size_limit(search) / leader.bytes * size_with(layout, rows)
    if reorder and isinstance(order, SortedBy):
        breaker = TieBreaker(
            order.keys, layout, search.sample(leader, 0.5), search.dataset.rows, search.chooser
        )
        order = breaker.orders(search.after_share(TIE_BREAKING_SHARE))[0]
        rows = rows if order == leader.order else search.in_order(rows, order)
    strong = replace(
        layout, codec="zstd-9", columns=tuple(replace(c, codec="zstd-9") for c in layout.columns)
    )
    page_bytes = min(
        (SMALL_PAGE_BYTES, 1 << 20),
        key=lambda size: size_with(replace(strong, page_bytes=size), rows),
    )
    seconds, layouts = COMPRESSING_SHARE * search.left * len(rows) / search.dataset.rows, {}
    for larger in (1, 2)[: max(search.affordable(0.5), 1)] if reorder else (2, 4):
        group = max(min(layout.group_rows * larger, search.largest_group), layout.group_rows)
        roomy = replace(
            layout, order=order, group_rows=group, page_rows=group, page_bytes=page_bytes
        )
        label = f"{leader.label}, compressed in groups of {group:,}"
        layouts[label] = search.chooser.compressed(roomy, rows, seconds=seconds, enough=enough)
    written = search.trials.write_all(layouts, like=leader if order == leader.order else None)
    slowest = min(trial.write_seconds or 0 for trial in written) / REWRITING_COST
    search.trials.plain_write_seconds = max(search.trials.plain_write_seconds, slowest)
    timed = _time(search, written, leader)
    fitting = [trial for trial in timed if _fits(search, trial)]
    return (
        _choice(search, fitting)
        if fitting
        else min([leader, *timed], key=lambda trial: trial.bytes)
    )


def _changes(search: Search) -> dict[str, Change]:
    """The likeliest to matter come first."""

    def where_queried(**change: Any) -> Change:
        def changed(layout: Parquet) -> Parquet:
            columns = (
                replace(c, **change) if c.path in search.chooser.queried else c
                for c in layout.columns
            )
            return replace(layout, columns=tuple(columns))

        return changed

    def groups_times(factor: float) -> Change:
        def changed(layout: Parquet) -> Parquet:
            rows = math.ceil(min(layout.group_rows, search.dataset.rows) * factor)
            fits = LEAST_GROUP_ROWS <= rows <= search.largest_group
            one_page = layout.page_rows >= layout.group_rows
            return (
                replace(layout, group_rows=rows, page_rows=rows if one_page else layout.page_rows)
                if fits
                else layout
            )

        return changed

    filters = (found for scans in search.scans for scan in scans for found in scan.filters)
    looked_up = {column for column, tree in filters if isinstance(tree, exp.EQ | exp.In)}
    types = leaf_types(search.dataset.schema)
    blooms = tuple(sorted(name for name in looked_up if types.get(name, "BOOLEAN") != "BOOLEAN"))
    return {
        "no codec where queried": where_queried(codec="none"),
        "half-size groups": groups_times(0.5),
        "Bloom filters": partial(replace, bloom_filters=blooms),
        "snappy where queried": where_queried(codec="snappy"),
        "double-size groups": groups_times(2),
        "small indexed pages": partial(replace, page_rows=INDEXED_PAGE_ROWS, page_index=True),
        "dictionaries where queried": where_queried(encoding="dictionary"),
    }
