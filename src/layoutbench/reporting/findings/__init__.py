"""Findings: questions answered from saved results, a module for each suite."""

from collections.abc import Iterator, Sequence

from ...measure.estimates import Estimate
from ...results.records import Run
from ..charts import Gains
from ..grid import NotRun, NoValue, SuiteResults
from . import (
    cluster,
    codecs,
    databases,
    encodings,
    formats,
    loader,
    nested,
    pages,
    queries,
    remote,
    row_groups,
    small_files,
    sorting,
    spark,
    table_formats,
    type_inference,
    updates,
    writers,
)
from .answered import Answered
from .default import default_finding
from .finding import Answer, Finding

# In the order of the report.
MODULES = (
    queries, formats, codecs, sorting, row_groups, small_files, databases, encodings, pages,
    writers, type_inference, nested, updates, table_formats, loader, cluster, spark, remote,
)  # fmt: skip
FINDINGS = [f for module in MODULES for f in vars(module).values() if isinstance(f, Finding)]


def answer_all(runs: Sequence[Run]) -> Iterator[Answered]:
    """Each finding rests on one run: the first that holds its cases."""
    own = {case.suite for run in runs for case in run.cases} - {found.suite for found in FINDINGS}
    for finding in (*map(default_finding, sorted(own)), *FINDINGS):
        for run in runs:
            results = SuiteResults(run, finding.suite)
            try:
                answer = finding.answer(results)
            except NotRun:
                continue
            except NoValue as cause:
                answer = Answer(f"No answer: {cause}", [], [])
            yield Answered(finding, run, answer, results.used)
            break


def overview(answers: Sequence[Answered]) -> Gains | None:
    """Every choice that gains something, in one picture."""
    gains = {}
    for answered in answers:
        choice = answered.answer.choice
        if choice and choice.rival:
            words = f"{answered.finding.chooses}\n{choice.best[0]} over {choice.rival}"
            # A quick run's interval is assumed and not measured, so it isn't drawn.
            gains[words] = Estimate(choice.gain.value) if choice.rough else choice.gain
    if not gains:
        return None
    return Gains("What each choice gains: in size for the codec, else in speed", gains)
