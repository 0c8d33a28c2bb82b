"""Reading a results folder, without asv."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from .records import SUFFIX, Run

NOT_RESULTS = ("machine.json", "benchmarks.json")


@dataclass
class Saved:
    runs: list[Run] = field(default_factory=list)  # oldest first
    unreadable: list[str] = field(default_factory=list)  # a sentence for each file


def read_results(folder: Path) -> Saved:
    saved = Saved()
    for path in sorted(folder.rglob("*.json")):
        if path.name not in NOT_RESULTS and not path.name.startswith("."):
            try:
                saved.runs.append(_read(path))
            except ValueError as error:
                saved.unreadable.append(f"{path.relative_to(folder)} was left out: {error}.")
    saved.runs.sort(key=lambda run: (run.date, run.finished))
    return saved


def _read(path: Path) -> Run:
    try:
        benchmarks = set(json.loads(path.read_bytes())["results"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ValueError("it is cut off, damaged or no result file") from error
    try:
        run = Run.load(path.with_suffix(SUFFIX))
    except OSError as error:
        raise ValueError(f"its {SUFFIX} file is missing or can't be opened") from error
    except ValueError as error:
        raise ValueError(f"its {SUFFIX} file is unusable, as {error}") from error
    run.keep_only(benchmarks)
    # A copied folder may have been renamed, to tell two machines of the same kind apart.
    if (path.parent / "machine.json").exists():
        run.machine["machine"] = path.parent.name
    return run
