"""Reading a results folder, without asv."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from .records import PAIRED, SUFFIX, PairedRuns, Run

NOT_RESULTS = ("machine.json", "benchmarks.json")


@dataclass
class Saved:
    runs: list[Run] = field(default_factory=list)  # oldest first
    paired: list[PairedRuns] = field(default_factory=list)  # likewise
    unreadable: list[str] = field(default_factory=list)  # a sentence for each file

    @property
    def every_run(self) -> list[Run]:
        return [*self.runs, *(side for pair in self.paired for side in (pair.a, pair.b))]


def read_results(folder: Path) -> Saved:
    saved = Saved()
    for path in sorted([*folder.rglob("*.json"), *folder.rglob(f"*.{PAIRED}")]):
        if path.name not in NOT_RESULTS and not path.name.startswith("."):
            try:
                if path.suffix == ".json":
                    saved.runs.append(_read(path))
                else:
                    saved.paired.append(_read_paired(path))
            except ValueError as error:
                saved.unreadable.append(f"{path.relative_to(folder)} was left out: {error}.")
    saved.runs.sort(key=lambda run: (run.date, run.finished))
    saved.paired.sort(key=lambda pair: pair.b.finished)
    # A name that was given once serves every run on that table.
    by_age = sorted(saved.every_run, key=lambda run: run.finished)
    names = {run.dataset.id: run.dataset.name for run in by_age if run.dataset.name}
    for run in by_age:
        run.dataset.name = names.get(run.dataset.id, "")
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
    return _named_by_folder(run, path.parent)


def _read_paired(path: Path) -> PairedRuns:
    try:
        pair = PairedRuns.load(path)
    except OSError as error:
        raise ValueError("it can't be opened") from error
    return PairedRuns(*(_named_by_folder(side, path.parent) for side in (pair.a, pair.b)))


def _named_by_folder(run: Run, folder: Path) -> Run:
    """A copied folder may have been renamed, to tell two machines of the same kind apart."""
    if (folder / "machine.json").exists():
        run.machine["machine"] = folder.name
    return run
