"""What advice is asked for."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..cluster.setup import Setup
from ..cluster.spark import require_master
from ..data.dataset import Dataset
from ..data.sources import Source
from ..errors import UserError
from ..libraries import ENGINES, require_installed
from ..resources import require_threads
from ..storage.files import partial_in
from ..storage.link import LIKE_S3, Link
from .column_encodings import READERS
from .recipes import ENDINGS, TITLE

GOALS = ("balanced", "speed", "size")
SQL_ENGINES = tuple(name for name, engine in ENGINES.items() if engine.sql)
WIDE_ROW_BYTES = 600  # for the budget, a row that is wider counts as several
BUDGETS = (0, 1.5, 2), (20, 57, 57)  # millions of rows, and their seconds
BUDGET_GROWTH, MOST_GROWTH = 12, 260  # seconds for each million more, and for all of them
FEW_KINDS, KIND_SECONDS = 10, 2.5  # for each kind more
# For each kind: in each engine over a link like S3's, and in Spark, which also starts slowly.
LINK_SECONDS, SPARK_SECONDS, SPARK_START_SECONDS = 16, 25, 120
SEARCH_VALUES = 2  # of each kind, that a candidate is timed on
NO_LINK = "none"
ALTERNATIVES = ("larger", "trade", "partitions")


@dataclass(frozen=True)
class Request:
    arguments: list[str]  # DATA and its options, as `rewrite` needs them
    default_workload: bool
    engines: list[str]
    setup: Setup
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
                hint = " pandas reads Parquet through pyarrow." if value == "pandas" else ""
                raise UserError(
                    f"--{option} can't be {value!r}. Choose from {', '.join(known)}.{hint}"
                )
        if self.budget is not None and not 0 < self.budget < 1e6:
            raise UserError("--budget must be a number of seconds above 0 and below a million.")
        require_threads(self.threads)
        for name in self.engines:
            require_installed(name, UserError)
        if self.setup.master and "spark" not in self.engines:
            raise UserError("--master is for Spark. Add --engine spark, or leave it out.")
        require_master(self.setup.master)

    @property
    def link(self) -> Link | None:
        """That is simulated, or that a real bucket's is taken to be until it has been timed."""
        return self.setup.simulated if self.setup.link or self.setup.storage else None

    @property
    def search_values(self) -> int:
        """Slow queries get fewer."""
        return 1 if self.link or "spark" in self.engines else SEARCH_VALUES

    def recipe_path(self, name: str) -> Path:
        return self.plan_path.with_name(f"{self.plan_path.stem}-write{ENDINGS[name]}")

    def alternative_path(self, name: str) -> Path:
        return self.plan_path.with_name(f"{self.plan_path.stem}-{name}.json")

    def budget_for(self, dataset: Dataset, kinds: int) -> float:
        millions = max(dataset.rows, dataset.memory_bytes() / WIDE_ROW_BYTES) / 1e6
        more = min(BUDGET_GROWTH * max(millions - BUDGETS[0][-1], 0), MOST_GROWTH)
        more += KIND_SECONDS * max(kinds - FEW_KINDS, 0)
        if self.link:
            slowness = max(self.link.delay / LIKE_S3.delay, LIKE_S3.rate / self.link.rate)
            more += LINK_SECONDS * slowness * kinds * len(self.engines)
        elif "spark" in self.engines:
            more += SPARK_START_SECONDS + SPARK_SECONDS * kinds
        return self.budget or float(np.interp(millions, *BUDGETS)) + more


def usual_engines(setup: Setup) -> list[str]:
    """DuckDB may have no S3 client, and one engine alone would be a narrow proof."""
    if setup.master:
        return ["spark"]
    return ["duckdb", "polars", *(["pyarrow"] if setup.link or setup.storage else [])]


def require_replaceable(request: Request, source: Source) -> None:
    """Before the search, which a bad name would waste. A plan replaces only a plan, and a page a page."""
    if request.plan_path.resolve() == request.page.resolve():
        raise UserError("The page would replace the plan. Give each a name of its own.")
    plans = request.plan_path, *map(request.alternative_path, ALTERNATIVES)
    for path, start, kind in (
        *((plan, rb'\s*{\s*"format"', "plan") for plan in plans),
        *(
            (path, rb'("""|-- )' + TITLE.encode(), "code of ours")
            for path in map(request.recipe_path, ENDINGS)
        ),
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
