"""A file or a folder, on disk or on S3."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow.fs
import pyarrow.parquet as pq

from .s3 import LOOPBACK_KEYS, Access, access_to, is_url, open_url


@dataclass(frozen=True)
class Location:
    url: str  # an absolute path, or s3://BUCKET/PREFIX
    endpoint: str | None = None  # of our own server. Otherwise the environment names it

    @classmethod
    def of(cls, path: Path) -> Location:
        return cls(str(path.absolute()))

    @property
    def is_remote(self) -> bool:
        return is_url(self.url)

    @property
    def path(self) -> Path:
        assert not self.is_remote
        return Path(self.url)

    def __truediv__(self, name: str | Path) -> Location:
        return replace(self, url=f"{self.url}/{name}" if self.is_remote else str(self.path / name))

    def access(self) -> Access:
        return Access(self.endpoint, *LOOPBACK_KEYS) if self.endpoint else access_to(self.url)

    def resolve(self) -> tuple[Any, str]:
        """pyarrow's file system, and the path in it."""
        if not self.is_remote:
            return pyarrow.fs.LocalFileSystem(), self.url
        return open_url(self.url, self.endpoint)

    def create(self) -> Any:
        """A stream that writes the file."""
        if not self.is_remote:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        filesystem, path = self.resolve()
        return filesystem.open_output_stream(path, compression=None)

    def open_parquet(self) -> pq.ParquetFile:
        filesystem, path = self.resolve()
        return pq.ParquetFile(path, filesystem=filesystem)
