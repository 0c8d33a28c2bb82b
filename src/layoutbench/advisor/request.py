"""What advice is asked for."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..data.dataset import Dataset
from ..data.sources import Source
from ..engines.workload import Statement
from ..errors import UserError
from ..libraries import ENGINES, require_installed
from ..resources import require_threads
from ..storage.files import partial_in, real_path
from .column_encodings import READERS

GOALS = ("balanced", "speed", "size")
SQL_ENGINES = tuple(name for name, engine in ENGINES.items() if engine.sql)
WIDE_ROW_BYTES = 600  # for the budget, a row that is wider counts as several
BUDGETS = (0, 1.5, 2), (20, 57, 57)  # millions of rows, and their seconds
BUDGET_GROWTH = 14.5  # seconds for each million more


@dataclass(frozen=True)
class Request:
    workload: list[Statement]  # empty for the default
    engines: list[str]
    goal: str
    readers: str
    keep_order: bool
    threads: int
    budget: float | None
    started: float
    plan_path: Path
    page: Path

    def __post_init__(self) -> None:
        choices = [("goal", self.goal, GOALS), ("readers", self.readers, tuple(READERS))]
        for option, value, known in [
            *choices,
            *(("engine", name, SQL_ENGINES) for name in self.engines),
        ]:
            if value not in known:
                hint = " pandas reads Parquet through pyarrow." * (value == "pandas")
                raise UserError(
                    f"--{option} can't be {value!r}. Choose from {', '.join(known)}.{hint}"
                )
        if self.budget is not None and not 0 < self.budget < 1e6:
            raise UserError("--budget must be a number of seconds above 0 and below a million.")
        require_threads(self.threads)
        for name in self.engines:
            require_installed(name, UserError)

    def budget_for(self, dataset: Dataset) -> float:
        millions = max(dataset.rows, dataset.memory_bytes() / WIDE_ROW_BYTES) / 1e6
        return self.budget or float(np.interp(millions, *BUDGETS)) + BUDGET_GROWTH * max(
            millions - BUDGETS[0][-1], 0
        )


def require_replaceable(request: Request, source: Source) -> None:
    """Before the search, which a bad name would waste. A plan replaces only a plan, and a page a page."""
    if real_path(request.plan_path) == real_path(request.page):
        raise UserError("The page would replace the plan. Give each a name of its own.")
    for path, start, kind in (
        (request.plan_path, rb'\s*{\s*"format"', "plan"),
        (request.page, rb"<!doctype html>", "page"),
    ):
        source.require_outside(path, "Choose another name")
        try:
            with partial_in(path.parent) as probe:
                probe.touch()
        except OSError as error:
            raise UserError(
                f"Can't write {path}: {error.strerror}. Choose another place."
            ) from error
        if path.exists():
            with path.open("rb") as file:
                if (head := file.read(100)) and not re.match(start, head):
                    raise UserError(
                        f"{path} exists and is no {kind}, so it stays. Choose another name."
                    )
