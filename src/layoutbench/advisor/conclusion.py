"""From the proof to advice, and the files that go with it."""

from collections.abc import Iterator
from dataclasses import replace

from ..data.sources import Source
from ..layouts.parquet import Parquet
from ..layouts.plan import as_json, save_plan
from ..libraries import display, library_versions
from ..measure.verdicts import ROUGHLY, direction
from ..storage.files import size_of, write_text
from ..units import format_ratio
from ..workload.kinds import Workload
from ..workload.scans import filtered_columns
from . import wording
from .advice import (
    AS_PLAIN_PARQUET,
    OUT,
    OUT_FOLDER,
    WRITERS,
    Advice,
    Alternative,
    Candidate,
    Contender,
    KindOfQuery,
    Measured,
    Recipe,
    Timing,
)
from .causes import cause, reasons
from .column_encodings import READERS
from .inputs import is_plain_parquet
from .proof import Proof
from .recipes import ENDINGS, default_script, scripts_for
from .recipes.script import Wanted
from .request import ALTERNATIVES, Request
from .search import Search
from .trials import Trial

# A rewrite is advised only for this much, since the search itself varies by nearly as much.
LEAST_SHRINKING, LEAST_SHRINKING_ALONE = 0.12, 0.03
SURE_SPEEDUP, SURE_SLOWDOWN = 1.15, 1.03  # for all of the interval
MOSTLY_FIXED_SECONDS = 0.004
NOTICED_OVERRUN = 5  # seconds


def conclude(
    source: Source, workload: Workload, proof: Proof, candidates: list[Candidate], overrun: float
) -> Advice:
    search, request, before = proof.search, proof.search.request, proof.search.before
    ours = [trial for trial in proof.files if trial.layout and not proof.moves(trial)]
    leader = proof.leader()
    keep = not (
        leader and _wins(request.goal, proof.speedup(leader), 1 - leader.bytes / before.bytes)
    )
    planned = (
        leader
        if leader and leader.layout
        else max(ours, key=lambda t: (proof.fits(t), proof.speedup(t).value))
    )
    after = planned if keep or not leader else leader
    assert planned.layout

    def contender(trial: Trial, label: str = "") -> Contender:
        return Contender(
            label or trial.label, trial.bytes, trial.write_seconds, proof.seconds(trial)
        )

    kinds = list(_kinds(proof, after))
    timings = sorted((t for kind in kinds for t in kind.timings), key=lambda t: t.query)
    own = [t for kind in kinds if kind.runs for t in kind.timings]
    scans = {
        k.query: search.kinds[k.query - 1].examples[0].scans(search.dataset.schema) for k in kinds
    }
    read = {name for found in scans.values() for scan in found for name in scan.columns}
    recipes = _saved_recipes(source, search, planned.layout, after.writer, read)
    out, plan = OUT_FOLDER if search.trials.folder.exists else OUT, _as_plan(proof, planned)
    data, *options = request.arguments
    if after.writer:
        command = ["python", str(recipes[0].path), data, out]
    else:
        command = ["layoutbench", "rewrite", data, out, "--plan", str(request.plan_path), *options]
    save_plan(plan, request.plan_path)
    hints = (
        f"Query {n}: {hint}" for n in sorted(scans) for scan in scans[n] for hint in scan.hints
    )
    return Advice(
        keep=keep,
        verdict=_verdict(proof, after, keep, own),
        cause="" if keep else cause(before, after, [(k.runs, scans[k.query]) for k in kinds]),
        command=[] if keep else command,
        dataset=source.origin.label,
        rows=search.dataset.rows,
        goal=request.goal,
        readers=request.readers,
        threads=request.threads,
        link=_link(request),
        in_bucket=bool(request.setup.storage),
        rounds=len(after.rounds),
        libraries={
            n: v for n, v in library_versions().items() if n in (*WRITERS, *request.engines)
        },
        workload=[kind.examples[0].sql for kind in search.kinds if kind.runs],
        kinds=sorted(kinds, key=lambda kind: (not kind.runs, kind.timings[0].speedup.value)),
        unusable=workload.unusable,
        default_workload=request.default_workload,
        before=contender(before),
        after=contender(after, "" if after.writer else "best layout"),
        defaults=[contender(trial) for trial in search.defaults if trial.rounds],
        speedup=proof.speedup(after),
        timings=timings,
        best=max(own, key=lambda timing: timing.speedup.value),
        worst=min(own, key=lambda timing: timing.speedup.value),
        alternatives=list(_alternatives(proof, before if keep else after)),
        layout=wording.describe(after.layout) if after.layout else f"The {after.label}.",
        why=list(reasons(before, after, scans)),
        notes=[
            *_rivals(proof, before if keep else after),
            *hints,
            *_notes(source, workload, proof, overrun),
        ],
        latest_saving=_latest_saving(search, planned) if request.readers == "common" else None,
        candidates=candidates,
        plan=as_json(plan),
        recipes=recipes,
        code=recipes[0].code,
        code_path=recipes[0].path,
        plan_path=request.plan_path,
        page=request.page,
    )


def _link(request: Request) -> str | None:
    return request.setup.link and str(request.link)


def _saved_recipes(
    source: Source, search: Search, layout: Parquet, default: str | None, read: set[str]
) -> list[Recipe]:
    folder, path_of = search.trials.folder, search.request.recipe_path
    layout = replace(
        layout, int96=search.trials.int96, partitions=() if folder.parts else layout.partitions
    )
    row_bytes = size_of(search.dataset.path) / search.dataset.rows
    wanted = Wanted(
        layout,
        search.unit().schema,
        is_plain_parquet(source, folder),
        folder.exists,
        read,
        row_bytes,
    )
    scripts = {"pyarrow": default_script(default, wanted)} if default else scripts_for(wanted)
    for name in ENDINGS:
        path_of(name).unlink(missing_ok=True)  # an earlier one would pass for this advice's
    for name, script in scripts.items():
        write_text(path_of(name), script.code)
    return [
        Recipe(default or name, display(default or name), *script, path_of(name))
        for name, script in scripts.items()
    ]


def _as_plan(proof: Proof, trial: Trial) -> Parquet:
    """Without partitions of its own, a plan also fits one partition's folder."""
    assert trial.layout
    return trial.layout if proof.moves(trial) else replace(trial.layout, partitions=None)


def _kinds(proof: Proof, after: Trial) -> Iterator[KindOfQuery]:
    changes, schema = proof.changes(after), proof.search.dataset.schema
    for number, kind in enumerate(proof.search.kinds):
        example = kind.examples[0]
        timings = [
            Timing(
                number + 1,
                engine,
                example.sql,
                Measured.of(change.before),
                Measured.of(change.after),
                change.speedup,
            )
            for (place, engine), change in changes.items()
            if place == number
        ]
        if timings := sorted(timings, key=lambda timing: timing.speedup.value):
            masked = example.without_values(schema)
            yield KindOfQuery(
                number + 1, example.sql, masked, kind.runs, bool(kind.unseen), timings
            )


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


def _verdict(proof: Proof, after: Trial, keep: bool, timings: list[Timing]) -> str:
    before, worst = proof.search.before, min(timings, key=lambda timing: timing.speedup.value)
    stand_in = before.label == AS_PLAIN_PARQUET
    request = proof.search.request
    where = wording.where(_link(request), bool(request.setup.storage))
    figures = f"Queries{where}: {wording.change(proof.speedup(after))}. File: {wording.resized(before.bytes, after.bytes)}."
    if keep:
        if not proof.fits(after):
            why = "every layout that was tried is larger"
        elif _wins(request.goal, proof.speedup(after), 1 - after.bytes / before.bytes):
            slows = "slows" if worst.speedup.high < 1 else "may slow"
            why = f"the best layout that was tried {slows} query {worst.query} in {display(worst.engine)}"
        else:
            why = "no layout that was tried gains enough, and surely enough, for this goal"
        return f"Keep {'to plain Parquet' if stand_in else 'your file'}: {why}. With that layout: {figures}"
    action = (
        f"Rewrite your file with {display(after.writer)}’s defaults."
        if after.writer
        else "Rewrite your file."
    )
    verdict = f"{action} {'Against plain Parquet: ' if stand_in else ''}{figures}"
    # Or any Parquet file's gain over CSV would pass for the layout's.
    if after.layout and (defaults := [trial for trial in proof.files if trial.writer]):
        rival = max(defaults, key=lambda trial: proof.speedup(trial).value)
        lead = wording.change(proof.speedup(after, rival))
        verdict += f" Against the fastest default, {display(str(rival.writer))}’s: {lead}."
    return verdict


def _faster_than(proof: Proof, chosen: Trial, by: float) -> list[Trial]:
    """The fastest first."""
    gains = {trial: proof.speedup(trial, chosen) for trial in proof.files if trial is not chosen}
    faster = [trial for trial, gain in gains.items() if gain.value >= by and gain.low > 1]
    return sorted(faster, key=lambda trial: -gains[trial].value)


def _lead(proof: Proof, trial: Trial, chosen: Trial) -> str:
    """And why it was passed over."""
    before, changes = proof.search.before, proof.changes(trial)
    words = (
        [f"it is {wording.resized(before.bytes, trial.bytes)}"]
        if trial.bytes > before.bytes
        else []
    )
    if proof.moves(trial):
        words.append(
            f"it is {wording.partitioned(trial.partitions)}, which changes the paths that other jobs use"
        )
    if harmed := proof.harmed(trial):
        number, engine = pair = min(harmed, key=lambda pair: changes[pair].speedup.value)
        loss = format_ratio(1 / changes[pair].speedup.value)
        words.append(f"query {number + 1} took {loss} as long as now in {display(engine)}")
    but = f", but {' and '.join(words)}" if words else ""
    other = "your file" if chosen is before else "the advised one"
    return f"is {wording.change(proof.speedup(trial, chosen))} than {other}{but}"


def _alternatives(proof: Proof, chosen: Trial) -> Iterator[Alternative]:
    request, (larger, trade, moved) = proof.search.request, ALTERNATIVES
    offers = [
        t for t in _faster_than(proof, chosen, SURE_SPEEDUP) if t.layout and request.goal != "size"
    ]
    offers = [trial for trial in offers if proof.harmed(trial) or not proof.fits(trial)]
    named = {
        moved if proof.moves(trial) else trade if proof.fits(trial) else larger: trial
        for trial in reversed(offers)
    }
    for name in ALTERNATIVES:
        path = request.alternative_path(name)
        path.unlink(missing_ok=True)  # an earlier one would pass for this advice's
        if (trial := named.get(name)) and trial.layout:
            save_plan(_as_plan(proof, trial), path)
            words = f"Another layout {_lead(proof, trial, chosen)}."
            yield Alternative(name, words, trial.bytes, proof.speedup(trial), path)


def _rivals(proof: Proof, chosen: Trial) -> Iterator[str]:
    for trial in _faster_than(proof, chosen, SURE_SLOWDOWN):
        if trial.writer and proof.search.request.goal != "size":
            yield f"The {trial.label} {_lead(proof, trial, chosen)}."


def _latest_saving(search: Search, after: Trial) -> float:
    assert after.layout
    # At a light level, as a strong one would take long.
    layout, rows = (
        replace(after.layout, codec="zstd-3", columns=()),
        search.sample(search.rows_of(after), 0.5),
    )
    common, latest = (
        replace(search.chooser, readers=r).encoded(layout, rows)[1] for r in READERS.values()
    )
    return 1 - latest / common


def _filtered_without_zone(search: Search) -> list[str]:
    filtered = filtered_columns(search.scans)
    without_zone = (f for f in search.dataset.schema if not getattr(f.type, "tz", True))
    return [field.name for field in without_zone if field.name in filtered]


def _notes(source: Source, workload: Workload, proof: Proof, overrun: float) -> Iterator[str]:
    search, timer = proof.search, proof.search.trials.timer
    if proof.busy_share:
        yield (
            f"The machine was busy: other programs, or its host, took {proof.busy_share:.0%} of the CPU. "
            "The times are too long, the shortest most of all. Advise again when it is quiet."
        )
    if search.untried:
        yield f"The budget ran out before trying {'; '.join(search.untried)}. Raise --budget to go on."
    if overrun > NOTICED_OVERRUN:
        yield f"Proving even one layout took {overrun:.0f} s more than the budget."
    if workload.dialect != "duckdb":
        yield f"The queries were read in the dialect {workload.dialect}, and are shown in DuckDB’s."
    if source.options.rows == search.dataset.rows:
        yield f"Only the table’s first {search.dataset.rows:,} rows were used (--rows)."
    timed = {number for number, _ in timer.pairs}
    for (number, _), problem in timer.problems.items():
        if number in timed:
            words = str(problem.reason).replace("the query", "it")
            yield f"Query {number + 1} was timed without an engine: {words}."
    for label, fault in timer.faults.items():
        yield f"The file “{label}” was left out: {fault}."
    if search.before.label == AS_PLAIN_PARQUET:
        yield (
            "Your files weren't timed as they are, which needs a whole table of Parquet or CSV that "
            "each engine reads rightly without settings. What `rewrite` makes without a plan stands in."
        )
    if search.trials.folder.has_log:
        yield "The table’s files were timed without its log, by which its own readers skip files too."
    if "spark" in timer.engines and (times := _filtered_without_zone(search)):
        yield f"Spark skips no rows by times without a zone, as in {', '.join(times)}. Write them with one."
    if search.request.link and search.kinds[0].examples[0].others:
        yield "The tables given with --with were read from the disk, so a join that fetches them too gains less."
    if search.trials.int96:
        yield "The table’s times stay INT96, which has no statistics. Write them as INT64 if you filter on them."
    if search.trials.score(search.before) < MOSTLY_FIXED_SECONDS:
        yield "Such quick queries are mostly the engines’ fixed costs. A larger table has more to gain."
