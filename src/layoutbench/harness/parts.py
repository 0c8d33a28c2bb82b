"""Having a worker prepare a run's cases, in as many parts as the disk needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from .launcher import Launcher
from .messages import Prepare, Prepared


class Part(NamedTuple):
    prepared: Prepared
    ready: list[str]  # the cases that need not wait for a later part


def prepared_parts(
    launcher: Launcher, cases: list[str], *, usual: bool, done: Sequence[str] = ()
) -> Iterator[Part]:
    """A part's files may be deleted to make room for the next one's."""
    while len(done) < len(cases):
        prepared = _ask(launcher, replace(_message(launcher, cases), done=list(done), usual=usual))
        not_now = {*done, *prepared.later}
        ready = [case_id for case_id in cases if case_id not in not_now]
        yield Part(prepared, ready)
        done = [*done, *ready]


def only_planned(launcher: Launcher, cases: list[str]) -> Prepared:
    """The table's description and the cases' plans, without building their files."""
    return _ask(launcher, replace(_message(launcher, cases), build=False))


def _message(launcher: Launcher, cases: list[str]) -> Prepare:
    request = launcher.request
    cluster = replace(request.cluster, local_workers=request.threads)
    return Prepare(
        suites=launcher.suites,
        cases=cases,
        data=request.source.argument,
        options=request.source.options,
        workspace=str(request.workspace.root),
        threads=request.threads,
        quick=request.quick,
        cluster=cluster.for_dask,
        clusters=cluster,
    )


def _ask(launcher: Launcher, message: Prepare) -> Prepared:
    try:
        return launcher.ask_untimed(message)
    finally:
        launcher.stop()  # or it would hold its memory while the cases are timed
