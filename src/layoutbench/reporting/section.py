"""All that the report shows of one view."""

from dataclasses import dataclass

from ..results import export
from .charts import Gains, Trend
from .findings import answer_all, overview
from .findings.answered import Answered
from .history import History, history_of
from .views import View


@dataclass(frozen=True)
class Section:
    view: View
    findings: list[Answered]
    history: History
    rows: list[export.Row]

    @classmethod
    def of(cls, view: View) -> Section:
        return cls(view, list(answer_all(view.by_merit)), history_of(view), _rows(view))

    @property
    def overview(self) -> Gains | None:
        return overview(self.findings)

    @property
    def trend(self) -> Trend:
        history = self.history
        return Trend(
            "Each engine’s time over that of the first run (geometric mean); dotted lines mark steps",
            [run.revision for run in history.runs],
            history.index,
            [step.position for step in sorted(history.steps, key=lambda step: -step.size)],
        )


def _rows(view: View) -> list[export.Row]:
    """Each case's row names the run that it really came from."""
    missing = {case.key for case in view.current.cases}
    rows = []
    for run in view.by_merit:
        if keys := missing & {case.key for case in run.cases}:
            pairs = zip(run.cases, export.rows_of(run), strict=True)
            rows += [row for case, row in pairs if case.key in keys]
            missing -= keys
    return rows
