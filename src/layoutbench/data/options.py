"""What a user may say about a table besides naming it."""

import codecs
import os
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from ..errors import UserError
from .roles import Role


@dataclass(frozen=True)
class CsvOptions:
    """Each settles something that a file can leave open. None leaves it to the file."""

    delimiter: str | None = None
    quote: str = '"'
    escape: str | None = None
    encoding: str = "utf-8"
    skip: int | None = None
    footer: int | None = None
    header: bool | None = None
    pad: bool = False
    decimal: str | None = None
    date_format: str | None = None
    null: tuple[str, ...] = ()
    text: tuple[str, ...] = ()

    @classmethod
    def parse(cls, settings: Iterable[str]) -> CsvOptions:
        values: dict[str, Any] = {}
        names = [option.name for option in fields(cls)]
        for setting in settings:
            key, equals, text = setting.partition("=")
            if not equals or key not in names:
                raise UserError(
                    f"--csv {setting} is no setting. Write KEY=VALUE, with one of {', '.join(names)}."
                )
            repeats = key in ("null", "text")
            values[key] = (*values.get(key, ()), text) if repeats else _csv_value(key, text)
        return cls(**values)


def _csv_value(key: str, text: str) -> object:
    match key:
        case "delimiter" | "quote" | "escape":
            character = {"tab": "\t", "\\t": "\t"}.get(text, text)
            if key == "quote" and text == "none":
                return ""
            if len(character) == 1 and character not in "\r\n":
                return character
            wanted = "one character" + {"delimiter": ", or tab", "quote": ", or none"}.get(key, "")
        case "header" | "pad":
            if text in ("yes", "no"):
                return text == "yes"
            wanted = "yes or no"
        case "skip" | "footer":
            if text.isdecimal():
                return int(text)
            wanted = "a number of lines"
        case "decimal":
            if text in (".", ","):
                return text
            wanted = "a point or a comma"
        case "encoding":
            try:
                "".encode(text)
                return codecs.lookup(text).name
            except LookupError:
                wanted = "a name such as cp1252 or utf-16"
        case _:
            if "%" in text:
                return text
            wanted = "a format such as %d/%m/%Y"
    raise UserError(f"--csv {key} can't be {text!r}. Give {wanted}.")


@dataclass(frozen=True)
class Options:
    rows: int | None = None  # only the first so many
    roles: Mapping[str, str] = field(default_factory=dict)
    csv: Iterable[str] = ()  # as KEY=VALUE

    def __post_init__(self) -> None:
        if self.rows is not None and self.rows < 1:
            raise UserError("--rows must be at least 1. Leave it out to take every row.")
        if unknown := set(self.roles) - set(Role):
            raise UserError(f"There is no role {min(unknown)!r}. Choose from {', '.join(Role)}.")
        # In one form, so that equal options give equal ids.
        object.__setattr__(self, "roles", {str(r): self.roles[r] for r in sorted(self.roles)})
        object.__setattr__(self, "csv", sorted(self.csv))
        CsvOptions.parse(self.csv)

    @classmethod
    def from_environment(cls) -> Options:
        """For plain asv, which has no options of ours."""
        rows = os.environ.get("LAYOUTBENCH_ROWS")
        if rows and not rows.isdecimal():
            raise UserError(f"LAYOUTBENCH_ROWS is {rows!r}. Set it to a whole number.")
        try:
            csv = shlex.split(os.environ.get("LAYOUTBENCH_CSV", ""))
        except ValueError as error:
            raise UserError(f"Can't read LAYOUTBENCH_CSV ({error}). Correct it.") from error
        named = {role.value: os.environ.get(f"LAYOUTBENCH_{role.name}") for role in Role}
        return cls(int(rows) if rows else None, {r: c for r, c in named.items() if c}, csv)
