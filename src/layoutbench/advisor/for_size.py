"""The search for the smallest layout: orders on a sample, then whole files, then codecs."""

from dataclasses import replace

from ..layouts.order import Order
from ..layouts.parquet import Parquet
from .column_encodings import LARGE_PAGE_BYTES, LIKE_STRONG_CODECS, Option, allot, size_with
from .search import Search, in_words
from .tie_breaking import TieBreaker
from .trials import Trial

STILL_IN_THE_RACE = 1.1  # times the smallest finalist
TRYING_SHARE = 0.2  # of the time that is left, for trying slow codecs
ORDERING_SHARE = 1 / 3  # likewise, for trying orders
FINALISTS_COST = 4  # in sorted files


def smallest(search: Search) -> Parquet:
    rows, sample, chooser = search.largest_group, search.sample(search.unit()), search.chooser
    layout = Parquet(
        group_rows=rows,
        page_rows=rows,
        page_bytes=chooser.readers.page_bytes,
        dictionary_bytes=LARGE_PAGE_BYTES,
        file_rows=search.file_rows(),
    )
    orders: list[Order] = [None]
    if not search.request.keep_order:
        search.progress("Trying orders on a sample", 0)
        breaker = TieBreaker(layout, search.sample(search.unit(), 0.5), search.unit().rows, chooser)
        orders = breaker.orders(search.after_share(ORDERING_SHARE))
    if search.left < FINALISTS_COST * search.write_seconds:
        ordered = search.in_order(sample, replace(layout, order=orders[0]))
        seconds = _sample_seconds(search, len(ordered)) / 2  # the trials take time too
        return chooser.compressed(
            replace(layout, order=orders[0]), ordered, seconds=seconds, enough=0
        )

    search.progress("Writing the finalists", 0)  # samples mislead
    rough = replace(layout, codec=LIKE_STRONG_CODECS)
    written = search.trials.write_all(
        {in_words(o): search.encoded(replace(rough, order=o), sample) for o in orders}
    )
    least = min(trial.bytes for trial in written)
    close = [trial for trial in written if trial.bytes <= STILL_IN_THE_RACE * least]
    search.progress("Choosing each column's compression", 0)
    each = TRYING_SHARE * search.left / len(close)
    tried = [_options(search, layout, trial, each) for trial in close]
    seconds = _sample_seconds(search, len(sample))  # of what the trials have left
    sizes = {}
    for trial, (options, scale) in zip(close, tried, strict=True):
        strong, size = allot(replace(layout, order=trial.order), options, seconds)
        sizes[strong] = size * scale
    return min(sizes, key=sizes.__getitem__)


def _options(
    search: Search, layout: Parquet, trial: Trial, seconds: float
) -> tuple[list[list[Option]], float]:
    """Codecs for a sample of the trial's file, and the file's bytes for each of the sample's."""
    assert trial.layout
    rows = search.sample(whole := search.rows_of(trial))
    longer = (
        (lambda name: whole.sample(3 * len(rows), [name], runs=1))
        if layout.page_bytes == LARGE_PAGE_BYTES
        else None
    )
    options = search.chooser.options(layout, rows, seconds, longer)
    return options, trial.bytes / size_with(trial.layout, rows)


def _sample_seconds(search: Search, rows: int) -> float:
    """How long a sample may take to write, if the whole table is to be sorted and written in time."""
    sorting = search.write_seconds - search.trials.plain_write_seconds
    return (search.left - sorting) * rows / search.dataset.rows
