"""The kinds of query that are timed: the workload's, and those that the input's order serves."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from .. import sql
from ..data.dataset import Dataset
from ..data.filters import LIKE_A_DAY, MIDDLE
from ..data.kinds import columns_holding, flattened, is_time, value_type
from ..resources import available_memory
from ..units import format_bytes
from ..workload.kinds import Kind, Unusable, Workload, usual_value
from ..workload.scans import filtered_columns
from ..workload.statement import Statement
from ..workload.values import ValueDrawer
from .inputs import Folder
from .proof import ENOUGH_ROUNDS
from .request import SEARCH_VALUES
from .search import sample_rows
from .skipping import spreads

RANDOM_ROWS, LEAST_RANDOM_ROWS = 40_000, 10_000
MODELLED_QUERIES, MOST_OF_A_KIND = 100, 12
SERVED_SPREAD, MOST_SERVED = 0.25, 2


def random_rows(dataset: Dataset, folder: Folder) -> pa.Table:
    count = min(dataset.rows, RANDOM_ROWS, max(sample_rows(dataset), LEAST_RANDOM_ROWS))
    numbers = np.sort(np.random.default_rng(1).choice(dataset.rows, count, False))
    sample = flattened(dataset.take(numbers))
    if not folder.parts:
        return sample
    ends = np.cumsum([part.rows for part in folder.parts.values()])
    return sample.append_column(folder.keys[0], [np.searchsorted(ends, numbers, "right")])


def prepared(workload: Workload, dataset: Dataset, sample: pa.Table, *, sorting: bool) -> Workload:
    kinds, unusable = [], list(workload.unusable)
    for kind in workload.kinds:
        if (needed := _memory_for(first := kind.examples[0], dataset)) > available_memory():
            reason = (
                f"It returns every row, which needs about {format_bytes(needed)} of memory. Give it "
                "a filter or an aggregate, or take a part of the table with --rows"
            )
            unusable.append(Unusable(first.sql, kind.runs, reason))
        else:
            kinds.append(kind)
    if kinds and sorting:
        kinds += list(_served_by_the_order(kinds, dataset, sample))[:MOST_SERVED]
    drawer = ValueDrawer(sample, dataset.schema)
    count = min(max(MODELLED_QUERIES // max(len(kinds), 1), SEARCH_VALUES), MOST_OF_A_KIND)
    extended = [drawer.extended(kind, count, ENOUGH_ROUNDS + 2) for kind in kinds]
    return replace(workload, kinds=extended, unusable=unusable)


def _memory_for(query: Statement, dataset: Dataset) -> int:
    read = [name for scan in query.scans(dataset.schema) for name in scan.columns]
    columns = columns_holding(dataset.schema, read) if query.returns_every_row else []
    return 2 * dataset.memory_bytes(columns) if columns else 0


def _served_by_the_order(kinds: list[Kind], dataset: Dataset, sample: pa.Table) -> Iterator[Kind]:
    """A narrow range of each column that the input is in order of, and that no kind filters."""
    scans = (scan for kind in kinds for scan in kind.examples[0].scans(dataset.schema))
    filtered = filtered_columns(scans)
    served = {name: spread for name, spread in spreads(sample) if spread < SERVED_SPREAD}
    names = [name for name in served if name in dataset.schema.names and name not in filtered]
    for name in sorted(names, key=lambda n: (not is_time(sample[n].type), served[n])):
        values = sample[name].cast(value_type(sample[name].type)).drop_null().sort()
        shares = MIDDLE, MIDDLE + LIKE_A_DAY
        low, high = (sql.plain_literal(values[int(share * len(values))]) for share in shares)
        if low and high:
            where = f"{sql.name(name)} BETWEEN {low} AND {high}"
            yield Kind([Statement(f"SELECT {usual_value(dataset)} FROM t WHERE {where}")], 0)
