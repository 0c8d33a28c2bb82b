"""What a stored file tells without any engine. These values are exact."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import pyarrow.parquet as pq

from ..data.dataset import Dataset
from ..data.filters import bind_filter
from ..data.profile import quantile, rank
from ..data.roles import Role
from ..engines.answers import Reference
from ..engines.queries import Count, Query
from ..layouts.layout import Layout, Stored
from ..layouts.table_formats import TableFormat
from ..measure.outcomes import Details
from ..parquet.footer import codec_of
from ..parquet.pages import data_pages
from ..parquet.predicates import Filter
from ..parquet.pruning import may_match, read_ranges, rows_left
from ..storage.files import files_in, size_of
from ..storage.location import Location

Reading = tuple[int, Details]


class Fact(Query, ABC):
    unit: ClassVar[str] = "bytes"

    @abstractmethod
    def read(self, stored: Stored, layout: Layout, dataset: Dataset) -> Reading: ...


class FileBytes(Fact):
    def read(self, stored: Stored, layout: Layout, dataset: Dataset) -> Reading:
        return size_of(stored.location.path), {"files": len(files_in(stored.location.path))}


class FooterBytes(Fact):
    def read(self, stored: Stored, layout: Layout, dataset: Dataset) -> Reading:
        return pq.read_metadata(stored.path).serialized_size, {}


class Groups(Fact):
    """With the settings that the footer shows."""

    unit = "groups"

    def read(self, stored: Stored, layout: Layout, dataset: Dataset) -> Reading:
        footer = pq.read_metadata(stored.path)
        chunks = list(map(footer.row_group(0).column, range(footer.num_columns)))
        return footer.num_row_groups, {
            "codec": codec_of(footer),
            "group_rows": footer.row_group(0).num_rows,
            "chunks": len(chunks),
            "format_version": footer.format_version,
            "page_version": next(data_pages(stored.path, chunks[0])).version,
            "page_index": any(chunk.has_column_index for chunk in chunks),
            "bloom_filter": any(chunk.bloom_filter_offset for chunk in chunks),
        }


class Pages(Fact):
    """The data pages of the first column in the first row group."""

    unit = "pages"

    def read(self, stored: Stored, layout: Layout, dataset: Dataset) -> Reading:
        chunk = pq.read_metadata(stored.path).row_group(0).column(0)
        pages = list(data_pages(stored.path, chunk))
        return len(pages), {
            "values": chunk.num_values,
            "page_values": pages[0].values,
            "page_bytes": pages[0].uncompressed_bytes,
        }


@dataclass(frozen=True)
class Filtered(Fact):
    where: Filter  # on one column

    def bind(self, dataset: Dataset) -> Self:
        return replace(self, where=bind_filter(self.where, dataset))


class GroupsToRead(Filtered):
    """The row groups that minimum and maximum values can't rule out."""

    unit = "row groups"

    def read(self, stored: Stored, layout: Layout, dataset: Dataset) -> Reading:
        column, file = self.where[0].column, pq.ParquetFile(stored.path)
        columns = read_ranges(self.where, file)
        kept = may_match(self.where, columns).tolist()
        if column != dataset.roles.get(Role.TIME):
            return sum(kept), {}
        position = [leaf.path for leaf in file.schema].index(column)
        found = (file.metadata.row_group(n).column(position).statistics for n in range(len(kept)))
        unknown = quantile(dataset, column, 0), quantile(dataset, column, 1)
        ends = [(s.min, s.max) if s and s.has_min_max else unknown for s in found]
        least, greatest = zip(*ends, strict=True)
        return sum(kept), {
            "kept": kept,
            "asked": rank(dataset, column, [predicate.value for predicate in self.where]),
            "least": rank(dataset, column, list(least)),
            "greatest": rank(dataset, column, list(greatest)),
        }


class FilesToOpen(Filtered):
    unit = "files"

    def read(self, stored: Stored, layout: Layout, dataset: Dataset) -> Reading:
        if isinstance(layout, TableFormat):
            return layout.files_to_open(stored.path, self.where), {}
        return len(files_in(stored.location.path)), {}  # only its own footer can rule a file out


class RowsLeft(Filtered):
    """The rows that statistics leave, beside the number that really match."""

    unit = "rows"

    def read(self, stored: Stored, layout: Layout, dataset: Dataset) -> Reading:
        left = sum(rows_left(self.where, Location(url).open_parquet()) for url in stored.sources)
        return left, {"answer": Reference(Count(where=self.where), dataset).summary()["rows"]}
