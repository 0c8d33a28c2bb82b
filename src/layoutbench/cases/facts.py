"""What a stored file tells without any engine. These values are exact."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import pyarrow.parquet as pq

from ..data.dataset import Dataset
from ..data.filters import Filter
from ..data.profile import quantile, rank
from ..data.roles import Role
from ..engines.answers import Reference
from ..engines.queries import Count, Query
from ..files import files_in, size_of
from ..layouts.folders import Folder
from ..layouts.footer import codec_of, group_ranges, may_match, rows_left
from ..layouts.layout import Layout
from ..layouts.pages import data_pages
from ..layouts.partitioned import Partitioned

# A value, and details for the report. Those are published, so they hold none of the table's values.
Reading = tuple[int, dict[str, Any]]


class Fact(Query, ABC):
    unit: ClassVar[str] = "bytes"

    @abstractmethod
    def read(self, path: Path, layout: Layout, dataset: Dataset) -> Reading: ...


@dataclass(frozen=True)
class FileBytes(Fact):
    def read(self, path: Path, layout: Layout, dataset: Dataset) -> Reading:
        return size_of(path), {"files": len(files_in(path))}


@dataclass(frozen=True)
class FooterBytes(Fact):
    def read(self, path: Path, layout: Layout, dataset: Dataset) -> Reading:
        return pq.read_metadata(path).serialized_size, {}


@dataclass(frozen=True)
class Groups(Fact):
    """With the settings that the footer shows."""

    unit = "groups"

    def read(self, path: Path, layout: Layout, dataset: Dataset) -> Reading:
        footer = pq.read_metadata(path)
        chunks = list(map(footer.row_group(0).column, range(footer.num_columns)))
        return footer.num_row_groups, {
            "codec": codec_of(footer),
            "group_rows": footer.row_group(0).num_rows,
            "chunks": len(chunks),
            "format_version": footer.format_version,
            "page_version": next(data_pages(path, chunks[0])).version,
            "page_index": any(chunk.has_column_index for chunk in chunks),
            "bloom_filter": any(chunk.bloom_filter_offset for chunk in chunks),
        }


@dataclass(frozen=True)
class Pages(Fact):
    """The data pages of the first column in the first row group."""

    unit = "pages"

    def read(self, path: Path, layout: Layout, dataset: Dataset) -> Reading:
        chunk = pq.read_metadata(path).row_group(0).column(0)
        pages = list(data_pages(path, chunk))
        return len(pages), {
            "values": chunk.num_values,
            "page_values": pages[0].values,
            "page_bytes": pages[0].uncompressed_bytes,
        }


@dataclass(frozen=True)
class Filtered(Fact):
    where: Filter  # on one column

    def bind(self, dataset: Dataset) -> Self:
        return replace(self, where=tuple(condition.bind(dataset) for condition in self.where))


class GroupsToRead(Filtered):
    """The row groups that minimum and maximum values can't rule out."""

    unit = "row groups"

    def read(self, path: Path, layout: Layout, dataset: Dataset) -> Reading:
        column, asked = self.where[0].column, [condition.value for condition in self.where]
        ranges = group_ranges(pq.read_metadata(path), column)
        kept = [may_match(found, self.where) for found in ranges]
        if column != dataset.roles.get(Role.TIME):
            return sum(kept), {}
        unknown = quantile(dataset, column, 0), quantile(dataset, column, 1)
        least, greatest = zip(*(found or unknown for found in ranges), strict=True)
        times = {"asked": asked, "least": list(least), "greatest": list(greatest)}
        return sum(kept), {"kept": kept} | {k: rank(dataset, column, v) for k, v in times.items()}


class FilesToOpen(Filtered):
    unit = "files"

    def read(self, path: Path, layout: Layout, dataset: Dataset) -> Reading:
        assert isinstance(layout, Folder)
        return layout.files_to_open(path, self.where), {}


class RowsLeft(Filtered):
    """The rows that statistics leave, beside the number that really match."""

    unit = "rows"

    def read(self, path: Path, layout: Layout, dataset: Dataset) -> Reading:
        assert isinstance(layout, Partitioned)
        files = layout.files(path, dataset)
        left = sum(
            rows_left(pq.read_metadata(name, filesystem=files), self.where) for name in layout.names
        )
        return left, {"answer": Reference(Count(where=self.where), dataset).summary()["rows"]}
