"""A layout is a frozen value that says how a dataset is stored. Each format has a subclass."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from ..data.dataset import Dataset
from ..errors import Unsupported
from ..naming import short_hash
from ..versions import install_hint, library_version

# Raise it when a change to this package would write other bytes for the same layout.
FILES_VERSION = 2

Codec = str  # a name, and a level where the codec has levels: "snappy", "zstd-3"


class Layout(ABC):
    movable: ClassVar[bool] = True  # whether its files hold no paths

    @abstractmethod
    def write(self, path: Path, dataset: Dataset) -> None: ...

    @property
    def library(self) -> str:
        """What writes the file. Its version is part of the file's name."""
        return "pyarrow"

    @property
    def suffix(self) -> str:
        return f".{type(self).__name__.lower()}"

    def store(self, dataset: Dataset) -> Path:
        """The dataset's file in this layout, built at first use."""
        return dataset.derive(
            self.file_name(dataset), lambda path: self.write(path, dataset), movable=self.movable
        )

    def file_name(self, dataset: Dataset) -> str:
        version = library_version(self.library)
        if not version:
            raise Unsupported(install_hint(self.library))
        details = short_hash(FILES_VERSION, self, dataset.roles, self.movable or dataset.path)
        return f"{self.library}-{version}-{details}{self.suffix}"


def split_codec(codec: Codec) -> tuple[str, int | None]:
    name, _, level = codec.partition("-")
    return name, int(level) if level else None
