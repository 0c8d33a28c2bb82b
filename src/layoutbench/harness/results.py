"""asv's `Results`, which also keep a sidecar."""

import math
import statistics
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import asv.results
from asv.benchmarks import Benchmarks
from asv.runner import BenchmarkResult

from ..errors import UserError
from ..measure.control import drift
from ..measure.estimates import lower_quartile
from ..measure.outcomes import Outcome, other_cores
from ..naming import short_hash
from ..results.records import SUFFIX, CaseRecord, Machine, Noise, Run, pair_up_values
from ..storage.files import remove
from ..typed_json import decode
from .case_ids import index_of
from .installed import Revision
from .journal import Journal
from .messages import Prepared
from .request import Request

stock_filename = asv.results.get_filename
_saved_as: dict[tuple[str, ...], str] = {}
LEAST_LOAD_SECONDS = 1.0


def saved_filename(machine: str, commit: str, env_name: str) -> str:
    """`asv continuous` reads its runs back by their names, though one may have been set apart."""
    return _saved_as.get((machine, commit, env_name)) or _short_filename(machine, commit, env_name)


def _short_filename(machine: str, commit: str, env_name: str) -> str:
    return str(Path(machine, f"{commit[:8]}-{short_hash(env_name)}.json"))


class Results(asv.results.Results):
    run: Run | None = None
    journal: Journal | None = None
    measured: list[CaseRecord]  # by this run, where `run` also has what earlier ones left
    messages: dict[str, str]  # what engines said when cases failed; for the terminal only

    _filename: str
    _folder: str | None = None  # of the results, unless this run isn't to be saved

    @property
    def identity(self) -> tuple[str, ...]:
        return self.params["machine"], self.commit_hash, self.env_name

    def load_data(self, result_dir: str) -> None:
        self._folder = result_dir
        own, stock = _short_filename(*self.identity), stock_filename(*self.identity)
        is_older = Path(result_dir, stock).exists() and not Path(result_dir, own).exists()
        self._filename = stock if is_older else own
        super().load_data(result_dir)
        sidecar, self._filename = self._sidecar(result_dir), own
        if sidecar.exists():
            try:
                self.run = Run.load(sidecar)
            except ValueError as error:
                raise UserError(f"Can't add to {sidecar}: {error}. Move it away first.") from error
            self.run.keep_only(set(self.get_all_result_keys()))

    def save(self, result_dir: str) -> None:
        if not (self.run and self.journal):
            return  # the commit didn't build, which is no reason to touch its earlier results
        self.run.save(self._sidecar(result_dir))
        super().save(result_dir)
        superseded = Path(result_dir, stock_filename(*self.identity))
        remove(superseded)
        remove(superseded.with_suffix(SUFFIX))
        self.journal.finish()

    def begin(self, request: Request, prepared: Prepared, changes: str) -> None:
        run = blank_run(
            self.params, Revision(self.commit_hash, self.date, changes), request, prepared
        )
        asked_for = self.identity
        # Suites on another file system join each other, and only then is a cluster told apart.
        if self.run and _conditions(self.run) != _conditions(run):
            self._set_apart("conditions", _conditions(run))
        if self.run and self.run.cluster and run.cluster not in ({}, self.run.cluster):
            self._set_apart("cluster", run.cluster)
        if earlier := self.run:
            run.cases, run.noise = earlier.cases, earlier.noise
            run.cluster = run.cluster or earlier.cluster
            run.dataset.name = run.dataset.name or earlier.dataset.name
        else:  # they would stand under a description that isn't theirs
            for name in list(self.get_all_result_keys()):
                self.remove_result(name)
        self.run, _saved_as[asked_for] = run, self._filename

    def _set_apart(self, tag: str, difference: object) -> None:
        """Take another name: the saved run of this one was measured under other conditions."""
        assert self._folder
        mark, self.run = short_hash(difference), None
        super().__init__(
            self.params,
            self._requirements,
            self.commit_hash,
            self.date,
            self._python,
            f"{self.env_name}-{tag}_{mark}",
            self.env_vars | {f"{tag}_": mark},
        )
        self.load_data(self._folder)

    def has(self, case: CaseRecord) -> bool:
        assert self.run
        return any(c.key == case.key and c.status == "ok" for c in self.run.cases)

    def add(
        self,
        benchmarks: Benchmarks,
        cases: dict[str, CaseRecord],
        outcomes: dict[str, list[Outcome]],
        control: list[float],
        *,
        append: bool,
    ) -> None:
        assert self.run
        records = {case.key: case for case in self.run.cases}
        by_benchmark: dict[str, dict[int, tuple[CaseRecord, list[Outcome]]]] = defaultdict(dict)
        self.measured, self.messages = [], {}
        for case_id in [case_id for case_id in cases if case_id in outcomes]:
            record = record_of(cases[case_id], outcomes[case_id])
            if append and record.round_samples and record.key in records:
                record = _joined(records[record.key], record)
            records[record.key] = record
            self.measured.append(record)
            if detail := outcomes[case_id][-1].detail:
                self.messages[record.title] = detail
            by_benchmark[record.name][index_of(case_id)] = record, outcomes[case_id]
        pair_up_values(self.measured)
        for name, by_index in by_benchmark.items():
            self._add_benchmark(
                benchmarks[name] | {"version": str(self.run.method)}, by_index, append
            )
        self.run.cases = list(records.values())
        self._add_noise(noise_of(outcomes, control), append=append)
        self.run.finished = now()

    def _add_noise(self, noise: Noise, *, append: bool) -> None:
        """A suite keeps its earlier noise for as long as it keeps a time from then."""
        assert self.run
        renewed = set() if append else {record.key for record in self.measured}
        with_older_times = {
            c.suite for c in self.run.cases if c.round_samples and c.key not in renewed
        }
        for suite in {record.suite for record in self.measured}:
            earlier = self.run.noise.get(suite, noise) if suite in with_older_times else noise
            self.run.noise[suite] = Noise.worst([earlier, noise])

    def _add_benchmark(
        self,
        benchmark: dict[str, Any],
        cases: dict[int, tuple[CaseRecord, list[Outcome]]],
        append: bool,
    ) -> None:
        size = math.prod(map(len, benchmark["params"]))
        values: list[float | None] = [math.nan] * size  # asv's sign for skipped; None is failed
        samples: list[list[float] | None] = [None] * size
        numbers: list[int | None] = [None] * size
        notes = []
        for index, (record, outcomes) in cases.items():
            values[index] = math.nan if record.status == "skipped" else record.value
            if record.round_samples:
                samples[index] = [float(f"{s:.5g}") for o in outcomes for s in o.samples]
                numbers[index] = outcomes[-1].number
            if record.reason:
                notes.append(f"{record.title} {record.status}: {record.reason}")
                notes.append(self.messages.get(record.title, ""))
        failed = any(record.status in ("failed", "wrong") for record, _ in cases.values())
        self.add_result(
            benchmark,
            BenchmarkResult(
                values, samples, numbers, int(failed), "\n".join(filter(None, notes)), None
            ),
            duration=sum(o.cost for _, outcomes in cases.values() for o in outcomes),
            record_samples=True,
            append_samples=append,
            selected_idx=list(cases),
        )
        # asv takes the median of all samples. It is to show the same number as the report.
        for index, (record, _) in cases.items():
            if record.status == "ok":
                self._results[record.name][index] = record.value

    def _sidecar(self, result_dir: str) -> Path:
        return Path(result_dir, self._filename).with_suffix(SUFFIX)


def _conditions(run: Run) -> tuple[object, ...]:
    return run.dataset, run.hardware, run.libraries, run.method


def blank_run(
    machine: dict[str, Any], revision: Revision, request: Request, prepared: Prepared
) -> Run:
    return Run(
        machine=decode(Machine, machine),
        commit=revision.commit,
        changes=revision.changes,
        date=revision.date,
        finished="",
        dataset=replace(prepared.dataset, name=request.name),
        threads=request.threads,
        quick=request.quick,
        launcher=request.launcher,
        python=prepared.python,
        libraries=prepared.libraries,
        file_system=prepared.file_system,
        method=prepared.method,
        noise={},
        cases=[],
        cluster=prepared.cluster,
        precision=request.precision,
    )


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def noise_of(outcomes: dict[str, list[Outcome]], control: list[float]) -> Noise:
    every = (outcome for case in outcomes.values() for outcome in case)
    return Noise(other_cores(every, LEAST_LOAD_SECONDS), drift(control))


def record_of(case: CaseRecord, outcomes: list[Outcome]) -> CaseRecord:
    last = outcomes[-1]  # a case that goes wrong is not tried again
    if last.status != "ok":
        return replace(case, status=last.status, reason=last.reason)
    if last.value is not None:
        return replace(case, rounds=[last.value], exact=last.exact, details=last.details)
    read = [outcome.bytes_read for outcome in outcomes if outcome.bytes_read is not None]
    cpu = [outcome.cpu_seconds for outcome in outcomes if outcome.cpu_seconds is not None]
    return replace(
        case,
        rounds=[lower_quartile(outcome.samples) for outcome in outcomes],
        round_samples=[len(outcome.samples) for outcome in outcomes],
        together=short_hash(*(outcome.together for outcome in outcomes)),
        cpu_seconds=statistics.median(cpu) if len(cpu) == len(outcomes) else None,
        bytes_read=statistics.median_low(read) if len(read) == len(outcomes) else None,
        details=last.details,
    )


def _joined(earlier: CaseRecord, later: CaseRecord) -> CaseRecord:
    if earlier.status in ("failed", "wrong"):
        return earlier
    return replace(
        later,
        rounds=earlier.rounds + later.rounds,
        round_samples=earlier.round_samples + later.round_samples,
        together=earlier.together and short_hash(earlier.together, later.together),
    )
