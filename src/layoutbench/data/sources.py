"""What DATA means, and the id of the dataset that it names."""

import os
import re
import shlex
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

from ..errors import UserError
from ..libraries import library_version
from ..naming import short_hash
from ..progress import Progress
from ..storage.permissions import Permissions
from ..storage.s3 import is_url
from ..storage.workspace import Workspace
from .intake.listing import File, checksum, list_files
from .intake.table_logs import find_table, names_on_disk
from .options import Options

DEFAULT_DATA = "synthetic"
MAX_SYNTHETIC_ROWS = 2_000_000_000
# Raise it whenever `synthetic` would give different rows: old results are then another dataset's.
GENERATOR_VERSION = 1
FIRST_MONTHS = {"yellow": "2009-01", "green": "2014-01", "fhv": "2015-01", "fhvhv": "2019-02"}
FORMS = "synthetic, synthetic:ROWS, tlc, tlc:KIND:2024-01, tlc:KIND:2023-01..2025-07, a file, a folder or s3://BUCKET/PREFIX"


@dataclass(frozen=True)
class Synthetic:
    rows: int = 1_000_000
    seed: int = 2024

    @property
    def id(self) -> str:
        return f"synthetic-{self.rows}-{short_hash(GENERATOR_VERSION, self.seed, self.rows)}"

    @property
    def label(self) -> str:
        return "Synthetic taxi trips"

    @property
    def data(self) -> str:
        return "synthetic" if self == Synthetic() else f"synthetic:{self.rows}"


@dataclass(frozen=True)
class Tlc:
    kind: str = "yellow"
    first: str = "2024-01"
    last: str = "2024-03"

    @property
    def id(self) -> str:
        return f"tlc-{self.kind}-{self._span('-')}"

    @property
    def label(self) -> str:
        return f"NYC TLC {self.kind} trips, {self._span(' to ')}"

    @property
    def data(self) -> str:
        return f"tlc:{self.kind}:{self._span('..')}"

    @property
    def months(self) -> list[str]:
        first, last = (int(m[:4]) * 12 + int(m[5:]) - 1 for m in (self.first, self.last))
        return [f"{n // 12}-{n % 12 + 1:02}" for n in range(first, last + 1)]

    def _span(self, separator: str) -> str:
        return self.first if self.first == self.last else self.first + separator + self.last


@dataclass(frozen=True)
class UserTable:
    """Results are published, so nothing that describes it tells its path."""

    path: Path

    @cached_property
    def files(self) -> list[File]:
        return list_files(self.path)

    @property
    def permissions(self) -> Permissions:
        below = {folder for file in self.files for folder in (file.folder, *file.folder.parents)}
        folders = [self.path / folder for folder in below] if self.path.is_dir() else []
        return Permissions.of((file.path for file in self.files), folders)

    @cached_property
    def checksum(self) -> str:
        return checksum(self.files)

    @property
    def id(self) -> str:
        return f"table-{self.checksum[:12]}"

    @property
    def label(self) -> str:
        return f"Your table {self.id[6:12]}"

    @property
    def data(self) -> str:
        return "DATA"


@dataclass(frozen=True)
class Source:
    origin: Synthetic | Tlc | UserTable
    options: Options = field(default_factory=Options)

    @property
    def id(self) -> str:
        plain = self.options == Options()
        return self.origin.id if plain else f"{self.origin.id}-{short_hash(self.options)}"

    @property
    def argument(self) -> str:
        """DATA, for a process that starts in another folder."""
        origin = self.origin
        return str(origin.path.absolute()) if isinstance(origin, UserTable) else origin.data

    @property
    def data(self) -> str:
        """DATA and its options, to be published. CSV settings may hold the table's values."""
        words = [self.origin.data]
        if self.options.rows:
            words += ["--rows", str(self.options.rows)]
        for role, column in self.options.roles.items():
            words += [f"--{role}", column]
        if self.options.csv:
            words += ["--csv", "KEY=VALUE"]
        return shlex.join(words)

    def require_outside(self, written: Path, remedy: str) -> None:
        """What we write into a folder of data would become part of it."""
        real, origin = written.resolve(), self.origin
        if isinstance(origin, UserTable) and real.is_relative_to(origin.path.resolve()):
            raise UserError(
                f"{written} would change {origin.path}, which is only ever read. {remedy}."
            )
        if table := find_table([real, *real.parents], names_on_disk):
            raise UserError(
                f"{written} would change {table}, whose files are for its own tools to add and "
                f"delete. {remedy}."
            )


def find_source(
    data: str | Path, options: Options, workspace: Workspace, progress: Progress
) -> Source:
    """A table in object storage is downloaded first, and is then the user's files like any other."""
    if is_url(data):
        if not library_version("pyarrow"):
            raise UserError("Reading s3:// needs pyarrow. Install it beside asv.")
        from .s3_mirror import download

        with workspace.exclusive():
            data = download(str(data), workspace, progress)
    source = parse_source(data, options)
    source.require_outside(workspace.root, "Choose a --workspace outside it")
    return source


def parse_source(data: str | Path, options: Options | None = None) -> Source:
    origin = _parse_path(data) if isinstance(data, Path) else _parse_origin(data)
    return Source(origin, options or Options())


def _parse_origin(data: str) -> Synthetic | Tlc | UserTable:
    match data.strip().lower().split(":"):
        case ["synthetic"]:
            return Synthetic()
        case ["synthetic", rows]:
            return Synthetic(_parse_rows(rows))
        case ["tlc"]:
            return Tlc()
        case ["tlc", kind, months]:
            return _parse_tlc(kind, months)
    return _parse_path(data)


def _parse_path(data: str | Path) -> UserTable:
    path = os.path.expanduser(data)  # noqa: PTH111
    if not os.path.exists(path):  # noqa: PTH110  (Path's raises for a name that is too long)
        raise UserError(f"{str(data)!r} is no dataset, file or folder. Give {FORMS}.")
    return UserTable(Path(path))


def _parse_rows(text: str) -> int:
    rows = int(re.sub("[_,]", "", text)) if re.fullmatch(r"\d{1,15}([_,]\d{3}){0,5}", text) else 0
    if not 1 <= rows <= MAX_SYNTHETIC_ROWS:
        raise UserError(
            f"{text!r} is no number of rows from 1 to {MAX_SYNTHETIC_ROWS:,}. "
            "Write it as in synthetic:1000000."
        )
    return rows


def _parse_tlc(kind: str, months: str) -> Tlc:
    if kind not in FIRST_MONTHS:
        raise UserError(f"TLC has no {kind!r} trips. Choose from {', '.join(FIRST_MONTHS)}.")
    start, dots, end = months.partition("..")
    first, last = _parse_month(start), _parse_month(end if dots else start)
    if first > last:
        raise UserError(f"The months {months} run backwards. Write {last}..{first}.")
    if first < FIRST_MONTHS[kind]:
        raise UserError(
            f"{first} isn't published: TLC's {kind} trips start in {FIRST_MONTHS[kind]}. "
            "Choose a later month."
        )
    if last >= f"{date.today():%Y-%m}":
        raise UserError(
            f"{last} isn't published: TLC publishes a month about two months after it ends. "
            "Choose an earlier month."
        )
    return Tlc(kind, first, last)


def _parse_month(text: str) -> str:
    found = re.fullmatch(r"([0-9]{4})-(0?[1-9]|1[0-2])", text)
    if not found:
        raise UserError(f"{text!r} is no month. Write it as in 2024-01.")
    return f"{found[1]}-{found[2]:0>2}"
