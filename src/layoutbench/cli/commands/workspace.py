"""The commands that need only a workspace."""

import sys
import webbrowser
from typing import Annotated, Literal

import typer

from ... import api
from ...units import format_bytes
from ..arguments import (
    HERE,
    Workspace,
)


def report(
    open_it: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
    workspace: Workspace = HERE,
) -> None:
    """Rebuild reports/index.html from results/."""
    path = api.report(workspace=workspace)
    print(path)
    if open_it and not webbrowser.open(path.as_uri()):
        print("No browser was found. Open that file in one.", file=sys.stderr)


def export(format: Literal["csv", "json"] = "csv", workspace: Workspace = HERE) -> None:
    """Print every saved result, one row a case."""
    from ...results.export import write_csv, write_json

    write = write_json if format == "json" else write_csv
    write(api.export(workspace=workspace), sys.stdout)


def clean(workspace: Workspace = HERE) -> None:
    """Delete derived files; keep downloads and results."""
    print(f"Freed {format_bytes(api.clean(workspace=workspace))}.")
