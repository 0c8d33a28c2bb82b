"""Vortex. Its own arrays are lazy and stay compressed, so every read ends in a plain Arrow table."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
import vortex
import vortex.expr

from ..data.kinds import value_type
from ..layouts.binary import Vortex
from ..parquet.predicates import Predicate
from ..storage.files import remove
from .operation import Operation, Target, cannot
from .pyarrow_engine import mean
from .queries import Mean, Query, Read, Scan, Take, Write


def operation(query: Query, target: Target) -> Operation:
    vortex.set_worker_threads(target.threads - 1)  # the calling thread works too
    match query, target.layout:
        case Mean(), _:
            scan = _scanner(query, target)
            return Operation(lambda: mean(scan()[0]), lambda found: found.as_py())
        case Read(), _:
            return Operation(_scanner(query, target))
        case Take(), _:
            numbers = pa.array(Take.row_numbers(target.dataset.rows), pa.uint64())
            return Operation(_reader(target, indices=vortex.array(numbers)))
        case Write(), Vortex() as layout:
            table, read = target.dataset.table(), _reader(target)
            return Operation(
                lambda: layout.write_rows(table, target.path),
                lambda _: read(),
                reset=lambda: remove(target.path),
            )
    raise cannot(query, target)


def _scanner(query: Scan, target: Target) -> Callable[[], pa.Table]:
    def test(condition: Predicate) -> vortex.expr.Expr:
        """Vortex compares only values of one type."""
        kind = value_type(target.dataset.schema.field(condition.column).type)
        value = vortex.array(pa.array([condition.value], kind)).scalar_at(0)
        return condition._replace(value=value).test(vortex.expr.column(condition.column))

    where = vortex.expr.and_collect(list(map(test, query.where)))
    return _reader(target, projection=list(query.columns), expr=where)


def _reader(target: Target, **selection: Any) -> Callable[[], pa.Table]:
    path = str(target.path)
    return lambda: (
        vortex.open(path, memory_map=False, without_segment_cache=True)
        .to_arrow(**selection)
        .read_all()
    )
