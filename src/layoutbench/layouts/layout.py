"""A layout is a frozen value that says how a dataset is stored. Each format has a subclass."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

from ..data.dataset import Dataset
from ..errors import Unsupported
from ..libraries import display, require_installed
from ..naming import short_hash
from ..parquet.predicates import Filter
from ..storage.files import files_in
from ..storage.location import Location

# Raise it when a change to this package would write other bytes for the same layout.
FILES_VERSION = 3

Codec = str  # a name, and a level where the codec has levels: "snappy", "zstd-3"


@dataclass(frozen=True)
class Stored:
    """Where a table's files are, and how to open them."""

    format: str  # as the registry names it
    location: Location
    is_folder: bool = False  # of plain files. A table format has a log instead
    files: tuple[str, ...] = ()  # in the folder, unless the reader is to list it
    partitioning: tuple[str, ...] = ()  # the keys in the names of its folders
    typed: bool = True  # whether a reader of text is told the types

    @property
    def sources(self) -> str | list[str]:
        """As most readers take it."""
        return [(self.location / name).url for name in self.files] or self.location.url

    @property
    def paths(self) -> list[Path]:
        root = self.location.path
        return [root / name for name in self.files] or files_in(root)

    def fills_its_folder(self, hidden: tuple[str, ...] = ()) -> bool:
        """Whether a reader that lists the folder finds nothing else, if it leaves out the names
        that start so."""
        if not self.files:
            return True
        root = self.location.path
        found = (path.relative_to(root) for path in set(files_in(root)) - set(self.paths))
        return all(any(part.startswith(hidden) for part in path.parts) for path in found)

    @property
    def objects(self) -> dict[str, Path]:
        """Its files on disk, by their keys below a folder in a bucket."""
        root = self.location.path
        return {(self._key / path.relative_to(root)).as_posix(): path for path in self.paths}

    def copied_to(self, folder: Location) -> Stored:
        """Where those keys are. A reader lists them, which also tells it their sizes."""
        return replace(self, location=folder / self._key, files=())

    @property
    def _key(self) -> Path:
        """Not every client takes a name that looks like a pattern or an escape."""
        return Path("t-" + re.sub(r"[^\w.-]", "_", self.location.path.name, flags=re.ASCII))

    @property
    def path(self) -> Path:
        """For a reader that takes no folder."""
        if self.is_folder:
            raise Unsupported(f"The engine reads {display(self.format)} only as one file")
        return self.location.path


class Layout(ABC):
    movable: ClassVar[bool] = True  # whether its files hold no paths

    @abstractmethod
    def write(self, dataset: Dataset, to: Location) -> None:
        """It needs a bound layout."""

    def bind(self, dataset: Dataset) -> Self:
        """With this dataset's columns in place of roles."""
        return self

    def implied(self, where: Filter) -> Filter:
        """What a filter means for the keys of its partitions, which no engine works out."""
        return ()

    @property
    def format(self) -> str:
        return type(self).__name__.lower()

    @property
    def library(self) -> str:
        """What writes the file. Its version is part of the file's name."""
        return "pyarrow"

    @property
    def suffix(self) -> str:
        return f".{self.format}"

    def at(self, location: Location) -> Stored:
        return Stored(self.format, location)

    def store(self, dataset: Dataset) -> Stored:
        """The dataset in this layout, written at first use."""
        bound = self.bind(dataset)
        path = dataset.derive(
            self.file_name(dataset),
            lambda path: bound.write(dataset, Location.of(path)),
            movable=self.movable,
        )
        return bound.at(Location.of(path))

    def file_name(self, dataset: Dataset) -> str:
        details = short_hash(FILES_VERSION, self.bind(dataset), self.movable or dataset.path)
        return f"{self.library}-{require_installed(self.library)}-{details}{self.suffix}"


def split_codec(codec: Codec) -> tuple[str, int | None]:
    name, _, level = codec.partition("-")
    return name, int(level) if level else None
