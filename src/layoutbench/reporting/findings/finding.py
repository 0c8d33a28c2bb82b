"""What a finding is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..charts import Chart
from ..grid import SuiteResults
from .choices import Choice
from .claims import Claim


@dataclass(frozen=True)
class Answer:
    text: str
    charts: Sequence[Chart]
    claims: Sequence[Claim]
    choice: Choice | None = None


@dataclass(frozen=True)
class Finding:
    question: str
    answer: Callable[[SuiteResults], Answer]
    suite: str
    chooses: str = ""  # its row in the table of choices

    @property
    def name(self) -> str:
        return f"{self.suite}-{self.answer.__name__}".replace("_", "-")


def finding(
    question: str, *, chooses: str = ""
) -> Callable[[Callable[[SuiteResults], Answer]], Finding]:
    """A finding belongs to the suite that its module is named after."""
    return lambda answer: Finding(question, answer, answer.__module__.rpartition(".")[2], chooses)
