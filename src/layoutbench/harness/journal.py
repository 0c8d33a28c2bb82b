"""Outcomes written down as they come, so that a run that is cut short can be resumed."""

import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ..files import write_text
from .outcomes import Outcome


class Journal:
    def __init__(self, path: Path, *, resume: bool) -> None:
        self._path = path
        self.outcomes: dict[str, list[Outcome]] = defaultdict(list)
        # A last line that was cut off is dropped.
        kept = path.read_text().rpartition("\n")[0] if resume and path.exists() else ""
        for line in kept.splitlines():
            with suppress(ValueError):
                case_id, outcome = json.loads(line)
                self.outcomes[case_id].append(outcome)
        write_text(path, kept and kept + "\n")

    def add(self, case_id: str, outcome: Outcome) -> None:
        self.outcomes[case_id].append(outcome)
        with self._path.open("a") as file:
            print(json.dumps([case_id, outcome]), file=file)

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)
