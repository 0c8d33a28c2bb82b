"""Outcomes written down as they come, so that a run that is cut short can be resumed."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from ..measure.outcomes import Outcome
from ..storage.files import write_text
from ..typed_json import decode, encode


class Journal:
    """A line holds a case and an outcome, or null once the case needs no more rounds.

    Lines about other cases, from an earlier and wider run, are left as they are.
    """

    def __init__(self, path: Path, case_ids: Collection[str], *, resume: bool) -> None:
        self._path = path
        self._others: list[str] = []
        self.outcomes: dict[str, list[Outcome]] = defaultdict(list)
        self.complete: set[str] = set()
        resumed = []
        for line in path.read_text().splitlines() if path.exists() else []:
            with suppress(ValueError):  # the last line may be cut off
                case_id, outcome = json.loads(line)
                if case_id not in case_ids:
                    self._others.append(line)
                elif resume:
                    if outcome is None:
                        self.complete.add(case_id)
                    else:
                        self.outcomes[case_id].append(decode(Outcome, outcome))
                    resumed.append(line)
        self._write(self._others + resumed)

    def add(self, outcomes: Mapping[str, Outcome]) -> None:
        for case_id, outcome in outcomes.items():
            self.outcomes[case_id].append(outcome)
        self._append(outcomes)

    def mark_complete(self, case_ids: Collection[str]) -> None:
        self.complete.update(case_ids)
        self._append(dict.fromkeys(case_ids))

    def finish(self) -> None:
        if self._others:
            self._write(self._others)
        else:
            self._path.unlink(missing_ok=True)

    def _append(self, outcomes: Mapping[str, Outcome | None]) -> None:
        with self._path.open("a") as file:
            file.writelines(f"{encode(entry)}\n" for entry in outcomes.items())

    def _write(self, lines: list[str]) -> None:
        write_text(self._path, "".join(f"{line}\n" for line in lines))
