"""A fixed workload, timed throughout a run: if its time changes, the machine did."""

import statistics
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

TEXT = b",".join(b"%d" % (n * n % 9973) for n in range(8_000))
JOBS_A_THREAD = 2
TRIES = 3  # for a reading, which is their median
PARTS = 4
LEAST_READINGS_A_PART = 3


def control_seconds(threads: int) -> float:
    with ThreadPoolExecutor(threads) as pool:

        def once() -> float:
            started = time.perf_counter()
            list(pool.map(zlib.compress, [TEXT] * JOBS_A_THREAD * threads))
            return time.perf_counter() - started

        return statistics.median(once() for _ in range(TRIES))


def drift(readings: list[float]) -> float | None:
    """How much slower the run's slowest quarter was than its fastest: 0.1 is 10%."""
    if len(readings) < LEAST_READINGS_A_PART * PARTS:
        return None
    cuts = [len(readings) * part // PARTS for part in range(PARTS + 1)]
    medians = [statistics.median(readings[cuts[n] : cuts[n + 1]]) for n in range(PARTS)]
    return max(medians) / min(medians) - 1
