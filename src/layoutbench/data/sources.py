"""What DATA means, and the id of the dataset that it names."""

import re
from dataclasses import dataclass
from datetime import date

from ..errors import UserError
from ..naming import short_hash

DEFAULT_DATA = "synthetic"
MAX_SYNTHETIC_ROWS = 2_000_000_000
# Raise it whenever `synthetic` would give different rows: old results are then another dataset's.
GENERATOR_VERSION = 1
FIRST_MONTHS = {"yellow": "2009-01", "green": "2014-01", "fhv": "2015-01", "fhvhv": "2019-02"}
FORMS = "synthetic, synthetic:ROWS, tlc, tlc:KIND:2024-01 or tlc:KIND:2023-01..2025-07"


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


Source = Synthetic | Tlc


def parse_source(data: str) -> Source:
    match data.strip().lower().split(":"):
        case ["synthetic"]:
            return Synthetic()
        case ["synthetic", rows]:
            return Synthetic(_parse_rows(rows))
        case ["tlc"]:
            return Tlc()
        case ["tlc", kind, months]:
            return _parse_tlc(kind, months)
    raise UserError(f"{data!r} is no dataset. Give {FORMS}.")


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
