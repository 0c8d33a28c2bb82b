"""A table cut into the partitions that Hive's folder names stand for."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa

from ..data.batches import Rows
from ..data.dataset import Dataset, write_table
from ..data.digest import raw
from ..data.intake.listing import MAX_FILES, NO_VALUE
from ..data.intake.metadata import described
from ..data.kinds import is_text, value_type, without_views
from ..errors import UserError
from .order import SortedBy
from .sorting import ordered, runs


def can_partition(kind: pa.DataType) -> bool:
    """Whether a folder's name gives the type back, in every reader."""
    return pa.types.is_integer(kind := value_type(kind)) or is_text(kind) or kind == pa.date32()


def split(
    rows: Rows, keys: Sequence[str], scratch: Path, stored: Collection[str] = ()
) -> Iterator[tuple[Path, Dataset]]:
    """Each partition's folder, and its rows in their order, as a new file in `scratch`. Of the
    keys, those have only the `stored` ones."""
    kept = [field for field in rows.schema if field.name not in keys or field.name in stored]
    schema = described(pa.schema(kept), [rows.schema])

    def pieces(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        values = pa.table({key: raw(batch[key]) for key in keys})
        columns = values.cast(without_views(values.schema)).columns
        return runs(batch, (column.combine_chunks() for column in columns))

    def folder(piece: pa.RecordBatch) -> Path:
        return Path(*(f"{quote(key, ' ')}={_in_a_name(piece[key][0].as_py())}" for key in keys))

    every = itertools.chain.from_iterable(map(pieces, ordered(rows, SortedBy(*keys), scratch)))
    for number, (name, batches) in enumerate(itertools.groupby(every, folder)):
        if number == MAX_FILES:
            raise UserError(
                f"By {', '.join(keys)}, the table has over {MAX_FILES:,} partitions. Choose keys with fewer values."
            )
        write_table(
            path := scratch / f"{number}.parquet", schema, (b.select(schema.names) for b in batches)
        )
        yield name, Dataset(path, {}, verify=False)


def _in_a_name(value: object) -> str:
    return NO_VALUE if value is None else quote(str(value), "")
