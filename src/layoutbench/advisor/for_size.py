"""The search for the smallest layout: orders on a sample, then whole files, then codecs."""

import time
from dataclasses import replace

from ..layouts.order import Order
from ..layouts.parquet import Parquet
from .packing import LARGE_PAGE_BYTES, LIKE_STRONG_CODECS, size_with
from .search import Search, in_words
from .tie_breaking import TieBreaker
from .trials import Trial

STILL_IN_THE_RACE = 1.1  # times the smallest finalist


def smallest(search: Search) -> Parquet:
    rows, sample, packer = search.largest_group, search.sample(), search.packer
    layout = Parquet(
        group_rows=rows,
        page_rows=rows,
        page_bytes=packer.readers.page_bytes,
        dictionary_bytes=LARGE_PAGE_BYTES,
    )
    orders: list[Order] = [None]
    if not search.request.keep_order:
        search.progress("Trying orders on a sample", 0)
        breaker = TieBreaker((), layout, search.sample(share=0.5), search.dataset.rows, packer)
        orders = breaker.orders(time.monotonic() + search.left / 3)
    if search.left < 6 * search.write_seconds:
        ordered = search.in_order(sample, orders[0])
        seconds = _sample_seconds(search, len(ordered), 1)
        return packer.compressed(replace(layout, order=orders[0]), ordered, seconds=seconds)[0]

    search.progress("Writing the finalists", 0)  # samples mislead
    rough = replace(layout, codec=LIKE_STRONG_CODECS)
    written = search.trials.write_all(
        {in_words(o): search.packed(replace(rough, order=o), sample) for o in orders}
    )
    least = min(trial.bytes for trial in written)
    close = [trial for trial in written if trial.bytes <= STILL_IN_THE_RACE * least]
    search.progress("Choosing each column's compression", 0)
    seconds = _sample_seconds(search, len(sample), len(close))
    return min(
        (_compressed(search, layout, trial, seconds) for trial in close), key=lambda found: found[1]
    )[0]


def _compressed(
    search: Search, layout: Parquet, trial: Trial, seconds: float
) -> tuple[Parquet, float]:
    """With strong codecs, and about the size that the file would then have."""
    assert trial.layout
    rows, whole = search.sample(trial), search.rows_of(trial)
    longer = (
        (lambda name: whole.sample(3 * len(rows), [name], runs=1))
        if layout.page_bytes == LARGE_PAGE_BYTES
        else None
    )
    strong, size = search.packer.compressed(
        replace(layout, order=trial.order), rows, seconds=seconds, longer=longer
    )
    return strong, trial.bytes * size / size_with(trial.layout, rows)


def _sample_seconds(search: Search, rows: int, finalists: int) -> float:
    """How long a sample may take to write, if trying codecs and the whole table are to fit."""
    return (search.left - search.write_seconds) / (search.dataset.rows / rows + 3 * finalists)
