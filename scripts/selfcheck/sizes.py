"""Figures that depend on no machine, at the published scale: `python scripts/selfcheck/sizes.py FOLDER`."""

import resource
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq

import layoutbench
from layoutbench.data.batches import regrouped
from layoutbench.data.dataset import Dataset
from layoutbench.data.generated import ClockReadings, ThreeNames
from layoutbench.data.roles import Role
from layoutbench.data.variants import Head, Only
from layoutbench.layouts.order import Shuffled, SortedBy
from layoutbench.layouts.parquet import Parquet
from layoutbench.layouts.sorting import ordered

FOLDER, DATA = Path(sys.argv[1]), "synthetic:9554778"
DEFAULT = Parquet("none", group_rows=1_048_576)
MIB = 1 << 20


class HundredMillionNames(ThreeNames):
    rows = 100_000_000


def show(what: str, found: float, published: float) -> None:
    print(
        f"{what}: {found:,.0f}, published {published:,.0f} ({found / published - 1:+.1%})",
        flush=True,
    )


def size(dataset: Dataset, layout: Parquet) -> int:
    return layout.store(dataset).path.stat().st_size


layoutbench.clean(workspace=FOLDER)
started = time.perf_counter()
subprocess.run(
    [sys.executable, "-m", "layoutbench", "fetch", DATA, "--workspace", FOLDER], check=True
)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
print(f"fetch: {time.perf_counter() - started:.1f} s, {peak:.0f} MB")
trips = layoutbench.fetch(DATA, workspace=FOLDER)

for order, published in ((None, 158e6), (SortedBy(Role.TIME), 144e6), (Shuffled(), 213e6)):
    path = FOLDER / "defaults.parquet"
    with pq.ParquetWriter(path, trips.schema, compression="zstd") as writer:
        for group in regrouped(
            ordered(trips, order and order.renamed(trips.column), FOLDER), DEFAULT.group_rows
        ):
            writer.write_table(group)
    show(f"zstd and pyarrow's defaults, order {order}", path.stat().st_size, published)
    path.unlink()

for rows, groups, footer_bytes in ((10_000, 956, 2.2e6), (1_048_576, 10, 26e3)):
    footer = pq.read_metadata(Parquet(order=SortedBy(Role.TIME), group_rows=rows).store(trips).path)
    show(f"groups of {rows:,} rows", footer.num_row_groups, groups)
    show("  their footer", footer.serialized_size, footer_bytes)

payment = Only((Role.CATEGORY,)).of(trips)
show("payment type, plain", size(payment, replace(DEFAULT, encoding="plain")), 76e6)
show("payment type, dictionary", size(payment, DEFAULT), 2.2e6)
show("payment type, dictionary and zstd", size(payment, replace(DEFAULT, codec="zstd-3")), 1.2e6)

clock = ClockReadings().of(Head(1_000_000).of(trips))
show("clock readings, plain", size(clock, replace(DEFAULT, encoding="plain")), 7.7 * MIB)
show("clock readings, delta", size(clock, replace(DEFAULT, encoding="delta")), 256 * 1024)

names, snappy = HundredMillionNames().of(trips), replace(DEFAULT, codec="snappy")
show("three names, plain", size(names, replace(snappy, encoding="plain")), 164 * MIB)
show("three names, dictionary", size(names, snappy), 25 * MIB)
show("three names, sorted", size(names, replace(snappy, order=SortedBy(Role.CATEGORY))), 20 * 1024)
one_page = replace(snappy, order=SortedBy(Role.CATEGORY), page_rows=DEFAULT.group_rows)
show("three names, sorted, a page a row group", size(names, one_page), 20 * 1024)
