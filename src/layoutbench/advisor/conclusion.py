"""From the fresh measurement to advice."""

import statistics
from collections.abc import Iterator
from dataclasses import replace

from ..data.sources import Source, UserTable
from ..layouts.plan import as_json
from ..libraries import library_versions
from ..measure.estimates import Estimate, geometric_mean, pooled_variance
from ..measure.verdicts import ROUGHLY, direction
from ..units import format_ratio
from . import wording
from .advice import AS_PLAIN_PARQUET, WRITERS, Advice, Candidate, Contender, Measured, Timing
from .code import pyarrow_code
from .column_encodings import READERS
from .search import Search
from .trials import Trial

# A rewrite is advised only for this much, since the search itself varies by nearly as much.
LEAST_SHRINKING, LEAST_SHRINKING_ALONE = 0.12, 0.03
SURE_SPEEDUP, SURE_SLOWDOWN = 1.15, 1.03  # for all of the interval
WORTH_MENTIONING = 1.3  # times the winner's speed, for a larger file
MOSTLY_FIXED_SECONDS = 0.004


def conclude(source: Source, search: Search, field: list[Trial]) -> Advice:
    """`field` holds the winner, the input and the defaults."""
    (after, before, *_), request = field, search.request
    assert after.layout
    workload = [query.text for query in search.trials.timer.queries]
    overall = _overall(field)
    speedup = Measured.of(overall[before.label] / overall[after.label])
    keep = not _wins(request.goal, speedup, 1 - after.bytes / before.bytes)
    timings = list(_timings(field, workload))
    new, old, *others = (
        Contender(t.label, t.bytes, t.write_seconds, Measured.of(overall[t.label])) for t in field
    )
    verdict = wording.verdict(keep, speedup, old, new)
    if others and not keep:  # or any Parquet file's gain over CSV would pass for the layout's
        rival = min(others, key=lambda default: default.seconds.value).label
        lead = Measured.of(overall[rival] / overall[after.label])
        verdict += f" Against the fastest default, {rival.removesuffix(' default')}’s: {wording.change(lead)}."
    return Advice(
        keep=keep,
        verdict=verdict,
        dataset=source.origin.label,
        rows=search.dataset.rows,
        goal=request.goal,
        readers=request.readers,
        threads=request.threads,
        rounds=len(after.rounds),
        libraries={
            name: v
            for name, v in library_versions().items()
            if name in (*WRITERS, *request.engines)
        },
        workload=workload,
        masked_workload=[query.masked for query in search.trials.timer.queries],
        default_workload=not request.workload,
        before=old,
        after=new,
        defaults=others,
        speedup=speedup,
        timings=timings,
        best=max(timings, key=lambda timing: timing.speedup.value),
        worst=min(timings, key=lambda timing: timing.speedup.value),
        layout=wording.describe(after.layout),
        why=list(wording.reasons(before, after, search.scans)),
        notes=list(_notes(source, search, after)),
        latest_saving=_latest_saving(search, after) if request.readers == "common" else None,
        candidates=[Candidate(trial.label, trial.bytes, trial.score) for trial in search.tried],
        plan=as_json(after.layout),
        code=pyarrow_code(replace(after.layout, int96=search.trials.int96), search.dataset.schema),
        plan_path=request.plan_path,
        page=request.page,
    )


def _timings(field: list[Trial], workload: list[str]) -> Iterator[Timing]:
    pairs = sorted(field[0].rounds[0])
    usual = pooled_variance(trial.seconds(pair) for trial in field for pair in pairs)
    for query, engine in pairs:
        new, old = (Estimate.of(trial.seconds((query, engine)), usual) for trial in field[:2])
        yield Timing(query + 1, engine, workload[query], *map(Measured.of, (old, new, old / new)))


def _overall(field: list[Trial]) -> dict[str, Estimate]:
    """Queries that share a process vary together, so each process gives one figure."""

    def by_round(trial: Trial, engine: str) -> list[float]:
        return [
            statistics.geometric_mean(s for (_, e), s in times.items() if e == engine)
            for times in trial.rounds
        ]

    engines = {engine for _, engine in field[0].rounds[0]}
    usual = pooled_variance(by_round(trial, engine) for trial in field for engine in engines)
    return {
        trial.label: replace(
            geometric_mean([Estimate.of(by_round(trial, e), usual) for e in engines]),
            value=trial.score,
        )
        for trial in field
    }


def _wins(goal: str, speedup: Measured, shrinking: float) -> bool:
    faster = (
        speedup.value >= ROUGHLY and direction(speedup.low, speedup.high, SURE_SPEEDUP) == "more"
    )
    if goal == "balanced":
        return (faster and shrinking >= 0) or (
            shrinking >= LEAST_SHRINKING
            and direction(speedup.low, speedup.high, SURE_SLOWDOWN) != "less"
        )
    return faster if goal == "speed" else shrinking >= LEAST_SHRINKING_ALONE


def _latest_saving(search: Search, after: Trial) -> float:
    assert after.layout
    # At a light level, as a strong one would take long.
    layout, rows = replace(after.layout, codec="zstd-3", columns=()), search.sample(after)
    common, latest = (
        replace(search.chooser, readers=r).encoded(layout, rows)[1] for r in READERS.values()
    )
    return 1 - latest / common


def _notes(source: Source, search: Search, after: Trial) -> Iterator[str]:
    timer = search.trials.timer
    if source.options.rows == search.dataset.rows:
        yield f"Only the table’s first {search.dataset.rows:,} rows were used (--rows)."
    yield from timer.notes
    for label, fault in timer.faults.items():
        yield f"The file “{label}” was left out: {fault} on it."
    if search.before.label == AS_PLAIN_PARQUET:
        yield (
            "Your files weren't timed as they are, which needs a whole table of Parquet or CSV that "
            "each engine reads rightly without settings. What `rewrite` makes without a plan stands in."
        )
    if isinstance(source.origin, UserTable) and len(source.origin.files) > 1:
        yield "The layout was timed as one file. A folder that keeps the partitions may gain less."
    if search.trials.int96:
        yield "The table’s times stay INT96, which has no statistics. Write them as INT64 if you filter on them."
    if search.before.score < MOSTLY_FIXED_SECONDS:
        yield "Such quick queries are mostly the engines’ fixed costs. A larger table has more to gain."
    chosen = next((trial for trial in search.tried if trial.layout == after.layout), None)
    if chosen and search.request.goal == "balanced":
        fastest = min(search.tried, key=lambda trial: trial.score)
        if chosen.score > WORTH_MENTIONING * fastest.score:
            yield (
                f"For --goal speed: in the search, a file that is {wording.resized(after.bytes, fastest.bytes)} "
                f"was about {format_ratio(chosen.score / fastest.score)} faster."
            )
    if after.order:
        yield "The rows change their order, which can slow a query that isn't in the workload."
