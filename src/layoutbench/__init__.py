"""Measure what a table's storage layout costs, on your machine and on your data.

Importing this package loads only the standard library: asv's plugin needs it before any
environment exists.
"""

from .api import RunResult, advise, clean, compare, export, fetch, inspect, report, rewrite, run
from .errors import UserError
from .version import VERSION

__version__ = VERSION

__all__ = [
    "RunResult",
    "UserError",
    "advise",
    "clean",
    "compare",
    "export",
    "fetch",
    "inspect",
    "report",
    "rewrite",
    "run",
]
