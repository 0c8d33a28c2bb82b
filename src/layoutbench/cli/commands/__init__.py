"""One function a command. What they print is imported late, to keep `--help` quick."""

from typing import Annotated

import typer

from ...version import VERSION
from .advise import advise
from .compare import compare
from .run import run
from .tables import fetch, inspect, rewrite
from .workspace import clean, export, report

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(VERSION)
        raise typer.Exit


@app.callback()
def layoutbench(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Measure what a table's storage layout costs, on your machine and on your data."""


# In the order of `--help`.
for command in (fetch, run, report, export, compare, inspect, advise, rewrite, clean):
    app.command()(command)
