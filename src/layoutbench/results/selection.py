"""Which runs the A and B of `compare` mean."""

import itertools
import subprocess
from pathlib import Path

from ..errors import UserError
from ..storage.workspace import Workspace
from .records import PAIRED, Run
from .saved import read_results

FORMS = (
    "a machine, a commit, a results folder, LIBRARY=VERSION, threads=N or `dirty`, "
    "or several of these joined by commas"
)
LISTED_RUNS = 20
SHORTEST_HASH = 4  # as in git


def select(side: str, workspace: Workspace) -> list[Run]:
    folder, terms = _folder_and_terms(side, workspace)
    saved = read_results(folder.resolve())
    runs = saved.every_run
    for term in sorted(terms, key=lambda term: term != "dirty"):  # a commit alone means clean
        runs = _narrow(runs, term, workspace)
    if not runs:
        advice = _help(side, saved.every_run, workspace)
        raise UserError(" ".join([f"No results match {side!r}.", advice, *saved.unreadable]))
    return runs


def _folder_and_terms(side: str, workspace: Workspace) -> tuple[Path, list[str]]:
    """The first term may name a folder to look in, unless it is the name of a saved machine."""
    first, *others = [side] if Path(side).is_dir() else side.split(",")
    machines = {folder.name for folder in workspace.results.glob("*")}
    if first and first not in machines and Path(first).is_dir():
        for folder in (Path(first) / "results", Path(first)):
            if any(folder.rglob("*.json")):
                return folder, others
    return workspace.results, [first, *others]


def _help(side: str, saved: list[Run], workspace: Workspace) -> str:
    if not saved:
        return "Start with `layoutbench run`, or add --run to time both sides now."
    if _resolve(side, workspace) != side:
        return "That commit hasn't been run. Add --run to time both sides now."
    library = side.partition("=")[0]
    known = {
        f"{library}={run.libraries[library]}"
        if library in run.libraries
        else f"{run.machine_name},{run.commit[:8]}"
        for run in saved
    }
    return f"Give {FORMS}. Saved: {'; '.join(sorted(known)[:LISTED_RUNS])}. Or add --run."


def pair_up(a: list[Run], b: list[Run]) -> list[tuple[Run, Run]]:
    """The most alike and newest runs: for each dataset, and each machine that is on both sides."""
    pairs = [(x, y) for x, y in itertools.product(a, b) if x.dataset.same_rows(y.dataset)]
    if not pairs:
        names = [", ".join(sorted({run.dataset.id for run in side})) for side in (a, b)]
        raise UserError(
            f"A and B were measured on different datasets ({names[0]} against {names[1]}"
            f"{', whose files changed in between' if names[0] == names[1] else ''}), so their "
            "numbers can't be compared. Run both on the same DATA."
        )
    pairs = [(x, y) for x, y in pairs if x.method == y.method]
    if not pairs:
        raise UserError("A and B were measured by different methods. Run the older one again.")
    pairs = [(x, y) for x, y in pairs if _may_meet(x, y)]
    if not pairs:
        raise UserError("A or B was only timed beside another side. Add --run to time these two.")
    on_one_machine = [(x, y) for x, y in pairs if x.machine_name == y.machine_name]
    best = {
        (x.dataset.id, x.machine_name if on_one_machine else ""): (x, y)
        for x, y in sorted(on_one_machine or pairs, key=_merit)
    }
    return list(best.values())


def _may_meet(a: Run, b: Run) -> bool:
    """A side of `compare --run` meets only its other side."""
    if PAIRED not in (a.launcher, b.launcher):
        return True
    return a.launcher == b.launcher and a.finished == b.finished and a != b


def _merit(pair: tuple[Run, Run]) -> tuple[object, ...]:
    """Greater for the pair that is more alike, and then for the newer."""
    a, b = pair
    full_runs = sum(not run.quick for run in pair)
    place = a.hardware == b.hardware, a.threads == b.threads
    method = full_runs, a.launcher == b.launcher, a.cluster == b.cluster
    return *place, *method, b.date, b.finished, a.date, a.finished


def _settings(run: Run) -> dict[str, str]:
    return {**run.libraries, "python": run.python, "threads": str(run.threads)}


def _narrow(runs: list[Run], term: str, workspace: Workspace) -> list[Run]:
    name, equals, value = term.partition("=")
    if equals:
        return [run for run in runs if _settings(run).get(name) == value]
    if on_machine := [run for run in runs if run.machine_name == term]:
        return on_machine
    if term == "dirty":
        return [run for run in runs if run.changes]
    commit = _resolve(term, workspace)
    at_commit = [
        run for run in runs if len(commit) >= SHORTEST_HASH and run.commit.startswith(commit)
    ]
    if len({run.commit for run in at_commit}) > 1:
        raise UserError(f"{term!r} starts more than one commit's hash. Give more of it.")
    return [run for run in at_commit if not run.changes] or at_commit


def _resolve(name: str, workspace: Workspace) -> str:
    """A branch, a tag or HEAD~1, where the workspace is a checkout."""
    if not (workspace.root / ".git").exists():
        return name
    command = ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"]
    found = subprocess.run(command, cwd=workspace.root, capture_output=True, text=True)
    return found.stdout.strip() or name
