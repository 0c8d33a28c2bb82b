"""The layout that one table gets: a plan's, fitted to its columns, or what its files have now."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import get_args

import pyarrow as pa
import pyarrow.parquet as pq

from ..data.batches import Rows, rows_a_batch
from ..data.kinds import by_lower_name, flat_fields
from ..errors import UserError
from ..layouts.order import Order, SortedBy, SortKey
from ..layouts.parquet import ColumnLayout, Encoding, Parquet, encodable
from ..layouts.partitions import can_partition
from ..layouts.sorting import can_sort, is_sorted
from ..parquet.footer import leaf_types
from .declarations import has_utc_times, sort_keys


def layout_for(
    rows: Rows,
    plan: Parquet | None,
    footers: Sequence[pq.FileMetaData],
    constant: Collection[str],
) -> Parquet:
    """`constant` columns may be missing from the rows, being in the names of their folders."""
    absent = {name.lower() for name in constant} - by_lower_name(rows.schema).keys()
    layout = _fitted(plan, rows.schema, absent) if plan else _like_the_input(rows, footers)
    layout = replace(layout, utc_times=any(map(has_utc_times, footers)))
    if layout.order:
        return layout.declaring_order()
    return replace(layout, sorting_columns=_order_that_holds(rows, footers))


def _like_the_input(rows: Rows, footers: Sequence[pq.FileMetaData]) -> Parquet:
    indexed, filtered = False, set()
    for footer in footers:
        for group in map(footer.row_group, range(footer.num_row_groups)):
            for chunk in map(group.column, range(footer.num_columns)):
                indexed |= chunk.has_offset_index
                if chunk.bloom_filter_offset:
                    filtered.add(chunk.path_in_schema.lower())
    leaves = leaf_types(rows.schema).items()
    return Parquet(
        group_rows=rows_a_batch(next(rows.batches(), pa.table({}))),
        page_index=indexed,
        bloom_filters=tuple(p for p, kind in leaves if p.lower() in filtered and kind != "BOOLEAN"),
    )


def _order_that_holds(rows: Rows, footers: Sequence[pq.FileMetaData]) -> tuple[SortKey, ...]:
    """As much of what the input claims for a row group as is true of the whole table."""
    sortable = {field.name for field in rows.schema if can_sort(field.type)}
    claimed = next(filter(None, map(sort_keys, footers)), ())
    keys = tuple(itertools.takewhile(lambda key: key.column in sortable, claimed))
    while keys and not is_sorted(rows, keys):
        keys = keys[:-1]
    return keys


def _fitted(plan: Parquet, schema: pa.Schema, absent: set[str]) -> Parquet:
    """The table's columns may have drifted since the plan was made."""
    leaves = {path.lower(): (path, kind) for path, kind in leaf_types(schema).items()}
    allowed = {encoding: encodable(schema, encoding) for encoding in get_args(Encoding)}
    columns = []
    for column in plan.columns:
        if found := leaves.get(column.path.lower()):
            path, _ = found
            encoding = column.encoding if path in allowed[column.encoding] else "dictionary"
            columns.append(ColumnLayout(path, encoding, column.codec))
    wanted = [name for name in plan.bloom_filters if name.lower() not in absent]
    for name in wanted:
        if name.lower() not in leaves:
            raise _no_column("puts a Bloom filter on", name)
    blooms = (leaves[name.lower()] for name in wanted)
    return replace(
        plan,
        order=_fitted_order(plan.order, schema, absent),
        columns=tuple(columns),
        bloom_filters=tuple(path for path, kind in blooms if kind != "BOOLEAN"),
        no_statistics=tuple(
            leaves[n][0] for n in map(str.lower, plan.no_statistics) if n in leaves
        ),
    )


def _fitted_order(order: Order, schema: pa.Schema, absent: set[str]) -> Order:
    fields = by_lower_name([*schema, *flat_fields(schema)])

    def sort_column(name: str) -> str:
        if not (field := fields.get(name.lower())):
            raise _no_column("sorts by", name)
        if not can_sort(field.type):
            raise UserError(
                f"The plan sorts by {name}, but {field.type} has no order. Correct the plan."
            )
        return field.name

    if order and absent & {name.lower() for name in order.columns}:
        keys = order.keys if isinstance(order, SortedBy) else order.columns
        left = [
            k for k, name in zip(keys, order.columns, strict=True) if name.lower() not in absent
        ]
        order = SortedBy(*left) if left else None
    return order and order.renamed(sort_column)


def _no_column(use: str, name: str) -> UserError:
    return UserError(
        f"The plan {use} {name}, and this table has no such column. Correct the plan, "
        "or make one for this table with `layoutbench advise`."
    )


def partition_keys(names: Sequence[str], schema: pa.Schema) -> list[str]:
    fields, keys = by_lower_name(schema), []
    for name in names:
        if not (field := fields.get(name.lower())):
            raise _no_column("partitions by", name)
        if not can_partition(field.type):
            raise UserError(
                f"The plan partitions by {name}, but a folder's name can't hold {field.type}. Choose "
                "whole numbers, text or dates."
            )
        keys.append(field.name)
    if len(set(keys)) == len(schema):
        raise UserError(
            "The plan partitions by every column, which leaves none for the files. Correct it."
        )
    return list(dict.fromkeys(keys))
