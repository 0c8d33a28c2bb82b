"""Writing a page from its template, in which every value is escaped."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jinja2

from .. import units
from ..libraries import display
from ..measure.estimates import CONFIDENCE
from ..storage.files import write_text

FILTERS = {"display": display, "value": units.format_value, "ratio": units.format_ratio}


def render(
    template: str, path: Path, filters: Mapping[str, Callable[..., str]], **values: Any
) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {**FILTERS, **filters}
    environment.globals |= {"confidence": CONFIDENCE, **values}
    write_text(path, environment.get_template(template).render())
