"""What advice is asked for."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..data.dataset import Dataset
from ..data.sources import Source
from ..errors import UserError
from ..libraries import ENGINES, require_installed
from ..resources import require_threads
from ..storage.files import partial_in
from .code import CODE_TITLE
from .column_encodings import READERS

GOALS = ("balanced", "speed", "size")
SQL_ENGINES = tuple(name for name, engine in ENGINES.items() if engine.sql)
WIDE_ROW_BYTES = 600  # for the budget, a row that is wider counts as several
BUDGETS = (0, 1.5, 2), (20, 57, 57)  # millions of rows, and their seconds
BUDGET_GROWTH = 12  # seconds for each million more
FEW_KINDS, KIND_SECONDS = 10, 2.5  # for each kind more
ALTERNATIVES = ("larger", "trade", "partitions")


@dataclass(frozen=True)
class Request:
    arguments: list[str]  # DATA and its options, as `rewrite` needs them
    default_workload: bool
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

    @property
    def code_path(self) -> Path:
        return self.plan_path.with_name(f"{self.plan_path.stem}-write.py")

    def alternative_path(self, name: str) -> Path:
        return self.plan_path.with_name(f"{self.plan_path.stem}-{name}.json")

    def budget_for(self, dataset: Dataset, kinds: int) -> float:
        millions = max(dataset.rows, dataset.memory_bytes() / WIDE_ROW_BYTES) / 1e6
        more = BUDGET_GROWTH * max(millions - BUDGETS[0][-1], 0) + KIND_SECONDS * max(
            kinds - FEW_KINDS, 0
        )
        return self.budget or float(np.interp(millions, *BUDGETS)) + more


def require_replaceable(request: Request, source: Source) -> None:
    """Before the search, which a bad name would waste. A plan replaces only a plan, and a page a page."""
    if request.plan_path.resolve() == request.page.resolve():
        raise UserError("The page would replace the plan. Give each a name of its own.")
    plans = request.plan_path, *map(request.alternative_path, ALTERNATIVES)
    for path, start, kind in (
        *((plan, rb'\s*{\s*"format"', "plan") for plan in plans),
        (request.code_path, re.escape(CODE_TITLE.encode()), "code of ours"),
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
