"""What each kind of query would take on a file: counts of the work, times this machine's rates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from ..data.kinds import is_inside
from ..storage.link import Link
from ..workload.scans import TableScan
from .s3_clients import CLIENTS, Client, Requests
from .sketch import ColumnSketch, Sketch
from .skipping import Skipping
from .tilings import Arrangement

Amount = float | np.ndarray


class Work(NamedTuple):
    """What a scan does, or the seconds for one of each."""

    scans: Amount
    matches: Amount
    listed_files: Amount  # past the first
    opened_files: Amount  # likewise
    footer_entries: Amount
    statistics: Amount
    bloom_filters: Amount
    page_indexes: Amount
    chunks: Amount
    pages: Amount
    stored_bytes: Amount
    dictionary_bytes: Amount
    snappy_bytes: Amount
    zstd_bytes: Amount
    tested_indices: Amount  # into a dictionary, of the columns that are filtered
    tested_bytes: Amount  # likewise, of plain numbers
    tested_texts: Amount  # and plain values of other types
    fetched_indices: Amount  # of the other columns, near a match
    fetched_bytes: Amount
    fetched_texts: Amount
    # Over a link: requests that wait for one another, and bytes that come one after the other.
    opening_trips: Amount = 0
    reading_trips: Amount = 0
    link_bytes: Amount = 0


class Habits(NamedTuple):
    """What an engine skips by, besides plain comparisons with a group's statistics."""

    indirect: bool
    bloom_filters: bool
    page_index: bool
    rates: Work  # from one machine. Calibration starts from them
    client: Client | None = None
    filters_first: bool = True  # and decodes the other columns only near a match


# Fitted on 2 cores to three tables in twelve layouts each, but for those of files, which are
# estimates. Only their proportions matter much.
RATES = {  # DuckDB, Polars
    "scans": (2.5e-3, 2e-3),
    "matches": (6e-9, 1.9e-8),
    "listed_files": (2e-5, 2e-5),
    "opened_files": (1.5e-4, 1e-4),
    "footer_entries": (2.5e-6, 4.5e-7),
    "statistics": (8.5e-7, 3.6e-7),
    "bloom_filters": (1.3e-5, 0),
    "page_indexes": (1.2e-5, 0),
    "chunks": (7.4e-6, 4.2e-5),
    "pages": (1.3e-6, 6.1e-6),
    "stored_bytes": (1.2e-10, 4e-11),
    "dictionary_bytes": (9.5e-10, 1.8e-10),
    "snappy_bytes": (8.4e-10, 8.7e-10),
    "zstd_bytes": (2.5e-9, 2.2e-9),
    "tested_indices": (1.7e-9, 1.2e-9),
    "tested_bytes": (4.2e-10, 2.3e-10),
    "tested_texts": (1.5e-8, 6.9e-9),
    "fetched_indices": (4.1e-9, 9.5e-10),
    "fetched_bytes": (3.8e-10, 2.3e-10),
    "fetched_texts": (5.8e-9, 1.9e-9),
}
DUCKDB_RATES, POLARS_RATES = (
    Work(**{name: pair[n] for name, pair in RATES.items()}) for n in (0, 1)
)
PYARROW_RATES = Work(*(2 * rate for rate in POLARS_RATES))
SPARK_RATES = Work(*(3 * rate for rate in DUCKDB_RATES))._replace(scans=0.07, opened_files=9e-4)
HABITS = {
    "duckdb": Habits(True, True, True, DUCKDB_RATES, CLIENTS["duckdb"]),
    "datafusion": Habits(True, True, True, DUCKDB_RATES, CLIENTS["datafusion"]),
    "polars": Habits(False, False, False, POLARS_RATES, CLIENTS["polars"]),
    "pyarrow": Habits(False, False, False, PYARROW_RATES, CLIENTS["pyarrow"], False),
    "spark": Habits(False, True, True, SPARK_RATES),
}
# How far, as a share, a timing may be from the model; a rate from the machine's general speed;
# and a kind's own fixed cost, such as a join's, from nothing.
TIMING_DOUBT, RATE_DOUBT, FIXED_DOUBT = 0.15, 0.5, 0.3
DECODED_TOGETHER = 2_048  # rows, of which an engine decodes all or none
DECODING_BYTES = 16  # delta and split values take about as long as so many plain bytes


class CostModel:
    """Times are arrays with a row for each engine and a column for each kind."""

    def __init__(
        self,
        skipping: Skipping,
        scans: Sequence[TableScan],
        shares: np.ndarray,
        paths: Sequence[str],
        engines: Sequence[str],
        threads: int,
        link: Link | None,
    ) -> None:
        """`shares` says how much each scan counts in each kind's mean."""
        self._skipping, self._shares, self._paths, self._threads = skipping, shares, paths, threads
        self._habits = [_over(link, HABITS[engine]) for engine in engines]
        self._rates = np.array([habits.rates for habits in self._habits])
        self._fixed = np.zeros((len(engines), len(shares)))
        self._misses: dict[Arrangement | None, np.ndarray] = {}
        reads = cache(lambda names: [any(is_inside(p, name) for name in names) for p in paths])
        self._tested = np.array([reads(tuple(skipping.filtered(scan))) for scan in scans])
        self._fetched = np.array([reads(scan.columns) for scan in scans]) & ~self._tested
        self._column_work = cache(_column_work)
        self._requests = Requests(self._tested | self._fetched, threads)

    def predict(self, sketch: Sketch) -> np.ndarray:
        """Where the model missed on a file in the same order, or else on most files, it is
        taken to miss alike."""
        misses = self._misses.get(Arrangement.of(sketch.layout), self._misses.get(None, 1))
        return self._modelled(sketch) * misses

    def calibrate(self, timed: Sequence[tuple[Sketch, np.ndarray]]) -> None:
        """From files' times, which are NaN where an engine sat a kind out."""
        for engine, habits in enumerate(self._habits):
            work = np.array([self._work(sketch, habits) for sketch, _ in timed]) * habits.rates
            factors, self._fixed[engine] = _fit(work, np.array([t[engine] for _, t in timed]))
            self._rates[engine] = factors * habits.rates
        misses = [np.nan_to_num(times / self._modelled(sketch), nan=1) for sketch, times in timed]
        self._misses = {
            Arrangement.of(s.layout): found
            for (s, _), found in zip(timed, misses, strict=True)
            if s.layout.columns
        }
        self._misses[None] = np.median(misses, axis=0)

    def _modelled(self, sketch: Sketch) -> np.ndarray:
        work = np.array([self._work(sketch, habits) for habits in self._habits])
        return self._fixed + np.einsum("ekw,ew->ek", work, self._rates)

    def _work(self, sketch: Sketch, habits: Habits) -> np.ndarray:
        """For each kind."""
        layout, skipping = sketch.layout, self._skipping
        cut = Arrangement.of(layout)
        paged = replace(cut, group_rows=min(layout.page_rows, layout.group_rows))
        group_rows, page_rows = (sketch.rows / skipping.units(found) for found in (cut, paged))
        left = skipping.left(cut, habits.indirect)
        opened, probed = left, np.zeros(len(left))
        if habits.bloom_filters and layout.bloom_filters:
            every = skipping.holding(cut)
            shares = [[found[c] for c in layout.bloom_filters if c in found] for found in every]
            opened, probed = (
                left * [min(s, default=1) for s in shares],
                left * list(map(len, shares)),
            )
        pages_left = skipping.left(paged, habits.indirect)
        pages = opened * np.minimum(group_rows / page_rows, pages_left / left)
        indexed = habits.page_index and layout.page_index
        tested_rows = pages * page_rows if indexed else opened * group_rows
        fetched_rows = _hit(pages, skipping.matches) * page_rows
        fetched_groups = _hit(opened, skipping.matches)
        decoded_rows = (
            _hit(pages * page_rows / DECODED_TOGETHER, skipping.matches) * DECODED_TOGETHER
        )
        if not habits.filters_first:
            fetched_rows, fetched_groups, decoded_rows = tested_rows, opened, tested_rows

        # A partition's key is in no file, and costs nothing to read.
        stored = {column.layout.path: self._column_work(column) for column in sketch.columns}
        columns = np.array([stored.get(path, NO_WORK) for path in self._paths])
        tested, fetched = (
            _ColumnWork(*(mask @ columns).T) for mask in (self._tested, self._fetched)
        )
        # Threads share whole groups, so the last one keeps a thread to itself.
        spread = 1 / self._threads + (1 - 1 / self._threads) / np.maximum(opened, 1)

        def unpacking(tested_amount: np.ndarray, fetched_amount: np.ndarray) -> np.ndarray:
            return spread * (tested_amount * tested_rows + fetched_amount * fetched_rows)

        files_left = skipping.files_left(cut.partitions)
        described = skipping.units(cut) * files_left
        dictionaries = tested.dictionary * opened + fetched.dictionary * fetched_groups
        work = Work(
            scans=1,
            matches=skipping.matches * spread,
            listed_files=sketch.files - 1,
            opened_files=np.maximum(sketch.files * files_left - 1, 0),
            footer_entries=described * len(sketch.columns),
            statistics=described * (len(sketch.columns) - len(layout.no_statistics)),
            bloom_filters=spread * probed,
            page_indexes=spread * opened * tested.chunks * indexed,
            chunks=spread * opened * (tested.chunks + fetched.chunks),
            pages=spread * opened * (tested.chunks + fetched.chunks) * group_rows / page_rows,
            stored_bytes=spread * (tested.stored + fetched.stored) * tested_rows,
            dictionary_bytes=spread * dictionaries * group_rows,
            snappy_bytes=unpacking(tested.snappy, fetched.snappy),
            zstd_bytes=unpacking(tested.zstd, fetched.zstd),
            tested_indices=spread * tested.indices * tested_rows,
            tested_bytes=spread * tested.plain * tested_rows,
            tested_texts=spread * tested.texts * tested_rows,
            fetched_indices=spread * fetched.indices * decoded_rows,
            fetched_bytes=spread * fetched.plain * decoded_rows,
            fetched_texts=spread * fetched.texts * decoded_rows,
        )
        if habits.client:
            chunks = _ColumnWork(*columns.T).stored * group_rows
            opening, reading, fetched_bytes = self._requests.of(
                habits.client,
                sketch,
                chunks,
                work.opened_files + 1,
                described,
                opened,
                probed,
                indexed,
            )
            work = work._replace(
                opening_trips=opening, reading_trips=reading, link_bytes=fetched_bytes
            )
        return self._shares @ np.array(np.broadcast_arrays(*work)).T


class _ColumnWork(NamedTuple):
    """For each row."""

    chunks: np.ndarray
    stored: np.ndarray
    dictionary: np.ndarray
    snappy: np.ndarray
    zstd: np.ndarray
    indices: np.ndarray
    plain: np.ndarray
    texts: np.ndarray


NO_WORK = (0,) * len(_ColumnWork._fields)


def _over(link: Link | None, habits: Habits) -> Habits:
    if not link:
        return habits._replace(client=None)
    return habits._replace(
        rates=habits.rates._replace(
            opening_trips=link.delay, reading_trips=link.delay, link_bytes=1 / link.rate
        )
    )


def _hit(units: np.ndarray, matches: np.ndarray) -> np.ndarray:
    """How many of them hold a match, if matches fall at random."""
    return -np.expm1(-matches / units) * units


def _column_work(column: ColumnSketch) -> tuple[float, ...]:
    encoding, codec = column.layout.encoding, column.layout.codec
    light = codec in ("snappy", "lz4")
    # A codec passes quickly over what it couldn't shrink, and over long runs.
    packed = 0 if codec == "none" else (column.unpacked * column.stored) ** 0.5
    plain = {"dictionary": 0, "plain": column.unpacked}.get(encoding, DECODING_BYTES)
    snappy, zstd = (packed, 0.0) if light else (0.0, packed)
    indices, texts = encoding == "dictionary", encoding != "dictionary" and column.is_bytes
    return 1, column.stored, column.dictionary, snappy, zstd, indices, plain, texts


def _fit(work: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least squares on relative errors, for a factor on each rate and a fixed cost for each kind.
    `work` is in seconds at the usual rates, by file, kind and rate."""
    files, kinds, rates = work.shape
    known = ~np.isnan(times)
    least = np.where(known, times, np.inf).min(axis=0).clip(max=1)
    fixed = np.broadcast_to(np.diag(least), (files, kinds, kinds))
    timings = np.concatenate([work, fixed, np.zeros((files, kinds, 1))], 2)[known]
    # The last unknown is the machine's general speed.
    rows = [
        timings / times[known][:, None] / TIMING_DOUBT,
        np.hstack([np.eye(rates), np.zeros((rates, kinds)), -np.ones((rates, 1))]) / RATE_DOUBT,
        np.eye(kinds, rates + kinds + 1, rates) / FIXED_DOUBT,
        np.eye(1, rates + kinds + 1, rates + kinds),
    ]
    wanted = [np.full(len(timings), 1 / TIMING_DOUBT), np.zeros(rates + kinds), np.ones(1)]
    found, _ = nnls(np.vstack(rows), np.concatenate(wanted))
    return found[:rates].clip(found[-1] / 10), found[rates:-1] * least
