"""The command line, which only parses and prints."""

import sys

from ..errors import UserError
from .commands import app


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="layoutbench")
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
