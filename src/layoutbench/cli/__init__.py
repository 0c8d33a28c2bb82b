"""The command line, which only parses and prints."""

import sys
import traceback

from ..errors import UserError, explained_disk_errors
from .commands import app
from .streams import forgiving

BAD_INPUT = 2
BUG = 70  # not Python's 1, which here means a wrong answer or a regression


def main(arguments: list[str] | None = None) -> None:
    sys.stdout, sys.stderr = forgiving(sys.stdout), forgiving(sys.stderr)
    try:
        with explained_disk_errors():
            app(arguments, prog_name="layoutbench")
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Exception:
        traceback.print_exc()
        sys.exit(BUG)
