"""Download TLC trips: `python scripts/download_tlc.py [KIND MONTHS] [fetch's options]`."""

import itertools
import sys

from layoutbench.cli import main

words = list(itertools.takewhile(lambda word: not word.startswith("-"), sys.argv[1:]))
data = ":".join(["tlc", *words]).replace("tlc:tlc", "tlc")
main(["fetch", data, *sys.argv[1 + len(words) :]])
