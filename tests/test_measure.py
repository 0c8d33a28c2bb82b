import random
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from support import invented_run

import layoutbench
from layoutbench import resources
from layoutbench.data.filters import bind_filter, one_day
from layoutbench.data.roles import Role
from layoutbench.errors import Unsupported
from layoutbench.layouts.order import Shuffled, SortedBy
from layoutbench.layouts.parquet import Parquet
from layoutbench.measure import memory, page_cache
from layoutbench.measure.control import drift
from layoutbench.measure.estimates import Estimate, pooled_variance
from layoutbench.measure.sampling import Stopwatch
from layoutbench.measure.verdicts import shows
from layoutbench.results.records import CaseRecord, Noise, estimates_of, pair_up_values

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's counters")


@linux_only
def test_bytes_read_agree_with_the_footer(tmp_path):
    data, only = (
        "synthetic:400000",
        r"time_one_day\('(by time|shuffled)', '(pyarrow|polars|duckdb|pandas)'",
    )
    result = layoutbench.run(data, suites=["sorting"], only=only, quick=True, workspace=tmp_path)
    dataset = layoutbench.fetch(data, workspace=tmp_path)
    start, end = (condition.value for condition in bind_filter(one_day(Role.TIME), dataset))
    assert len(result.cases) == 8
    for case in result.cases:
        order = Shuffled() if case.params["order"] == "shuffled" else SortedBy(Role.TIME)
        footer = pq.read_metadata(Parquet(groups=10, order=order).store(dataset).path)
        chunks = [(g.column(1), g.column(10)) for g in map(footer.row_group, range(10))]
        needed = sum(
            time.total_compressed_size + fare.total_compressed_size
            for time, fare in chunks
            if time.statistics.min < end and time.statistics.max >= start
        )
        assert (
            needed <= case.bytes_read <= needed + 65_536 + 8
        )  # readers fetch the footer with room to spare
        assert case.cpu_seconds > 0


@linux_only
def test_the_counters_leave_out_the_reset(tmp_path):
    (file := tmp_path / "file").write_bytes(bytes(1000))

    def counted():
        stopwatch = Stopwatch(file.read_bytes, reset=lambda: [file.read_bytes(), file.read_bytes()])
        stopwatch.timeit(3)
        return stopwatch.calls, stopwatch.bytes_read

    # The counter is the process's, and pytest's own threads read now and then.
    assert min(counted() for _ in range(5)) == (3, 3000)


@linux_only
def test_eviction_is_real(tmp_path):
    (file := tmp_path / "file").write_bytes(bytes(1 << 20))
    assert page_cache.cached_share(file) == 1
    try:
        page_cache.evict(file)
    except Unsupported as reason:
        pytest.skip(str(reason))
    assert page_cache.cached_share(file) == 0


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="needs a tmpfs")
def test_on_tmpfs_cold_cases_are_skipped_and_the_rest_runs():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        only = r"time_mean(_cold)?\('parquet', 'polars"
        warm, cold = layoutbench.run("synthetic:2000", only=only, workspace=folder).cases
    assert (warm.status, cold.status) == ("ok", "skipped")
    assert "tmpfs" in cold.reason


def test_other_platforms_skip_what_they_cannot_measure(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(Unsupported, match="Only Linux"):
        page_cache.evict(tmp_path)
    monkeypatch.setattr(memory, "Path", lambda _: tmp_path / "no" / "proc")
    with pytest.raises(Unsupported, match="Only Linux"):
        memory.peak_memory(list)
    monkeypatch.setattr(resources, "IO_COUNTERS", tmp_path / "no")
    stopwatch = Stopwatch(Path(__file__).read_bytes, None)
    assert stopwatch.timeit(1) > 0 == stopwatch.bytes_read


@linux_only
def test_peak_memory_is_that_of_the_call_alone():
    len(b"x" * 400_000_000)
    assert memory.peak_memory(lambda: len(b"x" * 100_000_000))[1] == pytest.approx(1e8, rel=0.1)


@linux_only
def test_peak_memory_of_a_read_is_near_the_size_of_the_table(tmp_path):
    only = r"everything_memory\('parquet', 'polars"
    (case,) = layoutbench.run("synthetic:300000", only=only, workspace=tmp_path).cases
    assert (
        0.7
        < case.value / layoutbench.fetch("synthetic:300000", workspace=tmp_path).table().nbytes
        < 2
    )


def test_drift_is_named_with_its_figure(workspace):
    assert drift([1.0, 1.02, 0.98] * 8) == pytest.approx(0)
    assert drift([1.0] * 18 + [1.3] * 6) == pytest.approx(0.3)
    run = replace(invented_run(workspace), noise={"formats": Noise(other_cores=0.0, drift=0.3)})
    (warning,) = run.warnings()
    assert "30% longer" in warning


@pytest.mark.parametrize("rounds", [3, 5, 7])
@pytest.mark.parametrize("outliers", [0, 0.08])
def test_intervals_cover_the_true_ratio(rounds, outliers):
    rng = random.Random(rounds)

    def measure(spread):
        return [
            rng.lognormvariate(0, spread) * (1.8 if rng.random() < outliers else 1)
            for _ in range(rounds)
        ]

    spreads = [0.05 * rng.lognormvariate(0, 0.4) for _ in range(1500)]
    pairs = [(measure(spread), measure(spread)) for spread in spreads]
    usual = pooled_variance(a for a, _ in pairs)
    intervals = [(Estimate.of(a, usual) / Estimate.of(b, usual)).interval() for a, b in pairs]
    assert 0.93 < sum(low < 1 < high for low, high in intervals) / len(intervals) < 0.99


@pytest.mark.parametrize("rounds", [2, 4, 8])
def test_paired_intervals_cover_the_true_ratio_however_the_machine_drifts(rounds):
    rng, cases = random.Random(rounds), []
    for number in range(1000):
        drift = [rng.choice([1, 1, 1.7]) for _ in range(rounds)]
        for true in (1, 1.1):
            figures = [true * slowness * rng.lognormvariate(0, 0.02) for slowness in drift]
            cases.append(
                CaseRecord("s.C.b", {}, "seconds", "ok", rounds=figures, together=str(number))
            )
    pair_up_values(cases)
    found = estimates_of(cases)
    ratios = [b / a for a, b in zip(found[::2], found[1::2], strict=True)]
    assert 0.93 < statistics.fmean(r.interval()[0] < 1.1 < r.interval()[1] for r in ratios) < 0.999
    assert statistics.median(r.margin for r in ratios) < 0.06


def test_same_rules_out_the_stated_change_and_a_verdict_turns_round_with_its_ratio():
    rng, opposite = random.Random(0), {"more": "less", "less": "more"}
    seen = set()
    for _ in range(2000):
        low, high = sorted(rng.lognormvariate(0, 0.1) for _ in range(2))
        seen.add(shown := shows(low, high, within := rng.choice([1.01, 1.05, 1.1])))
        assert shows(1 / high, 1 / low, within) == opposite.get(shown, shown)
        assert shown != "same" or 1 / within < low < high < within
        assert shown != "more" or low > 1
    assert seen == {"more", "less", "same", "unsure"}
    assert shows(0.86, 0.96) == "less"
    assert shows(0.91, 0.975) == "less"
    assert shows(0.8, 1.2) == shows(1.03, 1.3) == "unsure"
