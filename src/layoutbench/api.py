"""The verbs. Each imports what it needs when it is called, so that no command pays for another."""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from .cluster.setup import Setup
from .data.options import CsvOptions, Options
from .data.sources import DEFAULT_DATA, Source, UserTable, find_source, parse_source
from .errors import UserError, explained_disk_errors
from .measure.verdicts import ROUGHLY
from .naming import require_name, short_hash
from .progress import Progress, silent
from .resources import usable_cores
from .storage.s3 import is_url, require_apart
from .storage.workspace import Workspace

if TYPE_CHECKING:
    from .advisor.advice import Advice
    from .data.dataset import Dataset
    from .inspection.folder import FolderInspection
    from .inspection.structure import Inspection
    from .results.comparison import Comparison
    from .results.export import Row
    from .results.records import CaseRecord, Run
    from .results.saved import Saved
    from .rewriting.rewrite import Rewritten

Folder = str | Path
PAIRED_DATA = "synthetic:262144"  # small changes show in many short rounds, not in a few long ones
log = logging.getLogger("layoutbench")


@dataclass(frozen=True)
class RunResult:
    run: Run  # as saved, with what earlier runs of the same identity measured
    cases: list[CaseRecord]  # those measured now
    messages: dict[str, str]  # what engines said, by the title of the case that failed
    report: Path

    @property
    def broken(self) -> list[CaseRecord]:
        return [case for case in self.cases if case.status in ("failed", "wrong")]


def fetch(
    data: str | Path = DEFAULT_DATA,
    *,
    rows: int | None = None,
    roles: Mapping[str, str] | None = None,
    csv: Sequence[str] = (),
    workspace: Folder = ".",
    accept_changed: bool = False,
    progress: Progress = silent,
) -> Dataset:
    """Download, generate or read DATA, and return its prepared table."""
    place = Workspace.at(workspace)
    source = find_source(data, Options(rows, roles or {}, csv), place, progress)
    from .data.fetch import fetch_dataset

    with place.exclusive():
        return fetch_dataset(source, place, progress, accept_changed=accept_changed)


def run(
    data: str | Path = DEFAULT_DATA,
    *,
    rows: int | None = None,
    roles: Mapping[str, str] | None = None,
    csv: Sequence[str] = (),
    suites: Sequence[str] = (),
    queries: Sequence[str] = (),
    workload: str | Path | None = None,
    only: str | None = None,
    quick: bool = False,
    precision: float | None = None,
    threads: int | None = None,
    machine: str | None = None,
    name: str = "",
    isolate: bool = False,
    resume: bool = False,
    timeout: float | None = None,
    scheduler: str | None = None,
    master: str | None = None,
    storage: str | None = None,
    link: str | None = None,
    workspace: Folder = ".",
    progress: Progress = silent,
) -> RunResult:
    """Run the suites, save the results and rebuild the report."""
    from .harness.launch import launch
    from .harness.request import Request

    threads = usable_cores() if threads is None else threads
    place = Workspace.at(workspace)
    cluster = Setup(scheduler, storage, master=master, link=link)
    source = find_source(data, Options(rows, roles or {}, csv), place, progress)
    request = Request(
        source,
        place,
        threads,
        quick=quick,
        isolate=isolate,
        resume=resume,
        progress=progress,
        cluster=cluster,
        precision=precision,
        name=name,
    )
    labelled = _labelled(queries, workload, source) if queries or workload else {}
    results = launch(request, suites, labelled, only, machine, timeout)
    assert results.run
    progress("Building the report", 0)
    return RunResult(results.run, results.measured, results.messages, report(workspace=workspace))


def report(*, workspace: Folder = ".") -> Path:
    """Rebuild reports/index.html from the saved results, and return its path."""
    from .reporting.page import write_report

    place = Workspace.at(workspace)
    with explained_disk_errors():
        write_report(_saved(place), place.report)
    return place.report


def export(*, workspace: Folder = ".") -> list[Row]:
    """Every saved result, one row a case."""
    from .results.export import rows_of

    return [row for run in _saved(Workspace.at(workspace)).every_run for row in rows_of(run)]


def compare(
    a: Folder,
    b: Folder,
    *,
    threshold: float = ROUGHLY,
    run: bool = False,
    data: str | Path | None = None,
    suites: Sequence[str] = (),
    only: str | None = None,
    precision: float | None = None,
    threads: int | None = None,
    machine: str | None = None,
    name: str = "",
    rows: int | None = None,
    roles: Mapping[str, str] | None = None,
    csv: Sequence[str] = (),
    workspace: Folder = ".",
    progress: Progress = silent,
) -> list[Comparison]:
    """B against A: one comparison for each dataset, and machine, that both have saved. With `run`,
    both are built and timed in turn now, and the result is saved."""
    from .results.comparison import compare_runs
    from .results.selection import pair_up, select

    if not threshold >= 1:
        raise UserError("The threshold is a ratio of at least 1: give 1.25 for 25% slower.")
    place = Workspace.at(workspace)
    if not run:
        if any((data, suites, only, precision, threads, machine, name, rows, roles, csv)):
            raise UserError("Those options say what to time. Add --run, or leave them out.")
        pairs = pair_up(select(str(a), place), select(str(b), place))
        return [compare_runs(x, y, threshold) for x, y in pairs]
    from .harness.paired import run_paired
    from .harness.request import Request

    source = find_source(data or PAIRED_DATA, Options(rows, roles or {}, csv), place, progress)
    threads = usable_cores() if threads is None else threads
    request = Request(source, place, threads, progress=progress, precision=precision, name=name)
    pair = run_paired(str(a), str(b), request, suites, only, machine, threshold)
    progress("Building the report", 0)
    report(workspace=workspace)
    return [compare_runs(pair.a, pair.b, threshold)]


def inspect(
    file: str | Path,
    *,
    where: str | None = None,
    pages: bool = False,
    html: str | Path | None = None,
) -> Inspection | FolderInspection:
    """Explain a Parquet file or a folder of them without reading the data. A file can be a page too."""
    if Path(file).is_dir():
        from .inspection.folder import inspect_folder

        if pages or html:
            raise UserError(
                f"--pages and --html are for one file, and {file} is a folder. Name one of its files."
            )
        return inspect_folder(Path(file), where)
    from .inspection.structure import inspect_file

    inspection = inspect_file(Path(file), where, pages)
    if html:
        from .reporting.inspection_page import write_page

        if Path(html).exists() and Path(html).samefile(file):
            raise UserError(f"The page would replace {file}. Give it another name.")
        with explained_disk_errors():
            write_page(inspection, Path(html))
    return inspection


def advise(
    data: str | Path,
    *,
    queries: Sequence[str] = (),
    workload: str | Path | None = None,
    table: str | None = None,
    with_: Mapping[str, str | Path] | None = None,
    dialect: str | None = None,
    engines: Sequence[str] = (),
    link: str | None = None,
    storage: str | None = None,
    master: str | None = None,
    goal: str = "balanced",
    readers: str = "common",
    keep_order: bool = False,
    budget: float | None = None,
    plan: str | Path | None = None,
    html: str | Path | None = None,
    name: str = "",
    threads: int | None = None,
    rows: int | None = None,
    roles: Mapping[str, str] | None = None,
    csv: Sequence[str] = (),
    workspace: Folder = ".",
    progress: Progress = silent,
) -> Advice:
    """Find the best layout for a workload by timing, and save it as a plan and as a page."""
    started = time.monotonic()
    from .advisor.advise import advise
    from .advisor.request import NO_LINK, Request, require_replaceable, usual_engines
    from .data.fetch import fetch_dataset
    from .reporting.advice_page import write_page
    from .workload.kinds import default_workload, read_kinds, require_dialect, require_names
    from .workload.logs import read_log

    place = Workspace.at(workspace)
    if not link and not storage and is_url(data):
        link = "s3"  # its local copy is timed as if it were still in the bucket
    setup = Setup(storage=storage, master=master, link=None if link == NO_LINK else link)
    source = find_source(data, Options(rows, roles or {}, csv), place, progress)
    require_name(name)
    dialect, with_ = dialect and dialect.lower(), with_ or {}
    require_dialect(dialect)
    require_names(with_)
    joined = {name: find_source(path, Options(), place, progress) for name, path in with_.items()}
    asked = read_log(queries, workload)
    engines = list(dict.fromkeys(map(str.lower, engines))) or usual_engines(setup)
    # So that advice on another question replaces no earlier plan or page.
    tables = sorted((name, found.id) for name, found in joined.items())
    question = asked, table, tables, dialect, sorted(engines), setup, goal, readers, keep_order
    stem = f"{source.id}-{short_hash(*question)}"
    request = Request(
        arguments=[str(data), *(word for setting in csv for word in ("--csv", setting))],
        default_workload=not asked,
        engines=engines,
        setup=setup,
        goal=goal,
        readers=readers,
        keep_order=keep_order,
        threads=usable_cores() if threads is None else threads,
        budget=budget,
        started=started,
        plan_path=Path(plan) if plan else place.report.with_name(f"plan-{stem}.json"),
        page=Path(html) if html else place.report.with_name(f"advice-{stem}.html"),
    )
    with place.exclusive():
        require_replaceable(request, source)
        dataset = fetch_dataset(source, place, progress)
        others = {name: fetch_dataset(s, place, progress).path for name, s in joined.items()}
        progress("Reading the queries", 0)
        kinds = (
            read_kinds(asked, dataset.schema, others, table, dialect)
            if asked
            else default_workload(dataset)
        )
        with place.temporary() as scratch:
            advice = advise(source, dataset, kinds, request, scratch, progress)
        advice = replace(advice, dataset=name or advice.dataset)
        write_page(advice)
    return advice


def rewrite(
    data: str | Path,
    out: str | Path,
    *,
    plan: str | Path | None = None,
    force: bool = False,
    scheduler: str | None = None,
    csv: Sequence[str] = (),
    workspace: Folder = ".",
    progress: Progress = silent,
) -> Rewritten:
    """Write DATA as Parquet, in a plan's layout or with sound settings, and verify every row."""
    from .layouts.plan import load_plan
    from .rewriting.rewrite import rewrite

    layout = load_plan(Path(plan)) if plan else None
    cluster, place = Setup(scheduler), Workspace.at(workspace)
    to = _destination(out, data)
    # Files that are here already need no workspace.
    source = find_source(data, Options(), place, progress) if is_url(data) else parse_source(data)
    if isinstance(to, Path):
        source.require_outside(to, "Choose another name")
    else:
        source.require_outside(place.root, "Choose a --workspace outside it")
    table = source.origin
    if not isinstance(table, UserTable):
        table = UserTable(fetch(data, workspace=workspace, progress=progress).path)
    with explained_disk_errors():
        return rewrite(
            table,
            to,
            layout,
            CsvOptions.parse(csv),
            cluster,
            force=force,
            workspace=place,
            progress=progress,
        )


def clean(*, workspace: Folder = ".") -> int:
    """Delete derived files, keep downloads and results, and return the bytes freed."""
    return Workspace.at(workspace).clean()


def _destination(out: str | Path, data: str | Path) -> str | Path:
    """Text for a place in a bucket, and a path for one on disk."""
    if is_url(out):
        if is_url(data):
            require_apart(str(data), str(out))
        return str(out)
    if re.match(r"\w{2,}:/", str(out)):  # another scheme, or a URL made into a Path; not a drive
        raise UserError("OUT must be a path, or s3://BUCKET/KEY as text.")
    return Path(out)


def _labelled(
    queries: Sequence[str], workload: str | Path | None, source: Source
) -> dict[str, object]:
    """A label is a query's identity in published results. It is salted with what only those who
    have the table know, so that nobody else can find the query's values by trying them."""
    from .workload.statement import read_statements

    salt = source.origin.checksum if isinstance(source.origin, UserTable) else ""
    statements = read_statements(queries, workload)
    return {
        f"query {short_hash(salt, found.sql)}": {"sql": found.sql, "asked": found.asked}
        for found in statements
    }


def _saved(place: Workspace) -> Saved:
    from .results.saved import read_results

    saved = read_results(place.results)
    for sentence in saved.unreadable:
        log.warning(sentence)
    if not (saved.every_run or saved.unreadable):
        raise UserError(f"There are no results in {place.results}. Start with `layoutbench run`.")
    return saved
