"""Rebuild reports/index.html: `python scripts/build_report.py [--open] [--workspace DIR]`."""

import sys

from layoutbench.cli import main

main(["report", *sys.argv[1:]])
