"""CSV against Parquet."""

from contextlib import suppress

from ...libraries import display
from ..charts import Bars, Lines
from ..grid import Grid, NotRun, NoValue, SuiteResults
from .choices import fastest
from .claims import claim, not_comparable, uncalibrated
from .finding import Answer, finding
from .wording import across_engines, faster, listed, shown, size, smaller

PARQUETS = ("parquet", "raw parquet", "parquet 4k")
TASKS = {
    "take": "fetch ten scattered rows",
    "mean": "average one column",
    "everything": "read everything",
    "filter": "find one key’s rows",
    "write": "write",
}
# A new format's source, and its words for each task.
SCANS, RANDOM_ACCESS = "Scans are 10 to 20× faster", "Random access is 100× faster"
PROMISES = {
    "vortex": (
        "F",
        {
            "take": RANDOM_ACCESS,
            "mean": SCANS,
            "everything": SCANS,
            "write": "Writes are 5× faster",
        },
    ),
    "lance": ("G", {"take": RANDOM_ACCESS}),
}


@finding("Mean of a column: CSV or Parquet?", chooses="Format")
def mean(results: SuiteResults) -> Answer:
    times = results["time_mean"].only("csv", "parquet")
    on_disk = ""
    with suppress(NotRun, NoValue):
        sizes = results["track_file_bytes"]
        on_disk = f"The Parquet file was {smaller(sizes['parquet'], sizes['csv'])} the CSV."
    return Answer(
        f"Averaging one column from Parquet was {across_engines(times, 'parquet', 'csv', 'from CSV')}.",
        [Bars("Time to average one column", times)],
        [
            claim(
                "A",
                "Parquet takes 7 ms, and CSV under 0.2 s: 27× as long.",
                times,
                ("csv", "polars"),
                ("parquet", "polars"),
            )
        ],
        fastest(times, "average one column", aside=on_disk),
    )


@finding("Does the format or the library matter more?")
def format_or_library(results: SuiteResults) -> Answer:
    times = results["time_mean"].only("csv", "parquet").flipped()
    csv, parquet = times.of("csv"), times.of("parquet")
    best, worst, slowest_parquet = csv.least(), csv.greatest(), parquet.greatest()
    across = faster(parquet[slowest_parquet], csv[best])
    format_wins = shown(parquet[slowest_parquet] / csv[best]) == "less"
    return Answer(
        f"On CSV, {display(best)} was {faster(csv[best], csv[worst])} {display(worst)}. "
        f"{'Even in' if format_wins else 'In'} {display(slowest_parquet)}, where it took longest, "
        f"Parquet was {across} CSV in {display(best)}.",
        [Bars("Time to average one column", times)],
        [
            claim("A", "On CSV, DuckDB needs over 3× Polars’ time.", csv, "duckdb", "polars"),
            claim(
                "A",
                "On CSV, pandas needs over 10× Polars’ time.",
                csv,
                "pandas",
                "polars",
                note="pandas used its pyarrow parser.",
            ),
            claim(
                "A",
                "pandas on Parquet is 7× faster than Polars on CSV.",
                times,
                ("polars", "csv"),
                ("pandas", "parquet"),
            ),
        ],
    )


@finding("How much smaller is Parquet?")
def file_size(results: SuiteResults) -> Answer:
    sizes = results["track_file_bytes"].only("csv", "csv.zst", "parquet")
    csv, parquet = sizes["csv"], sizes["parquet"]
    return Answer(
        f"The Parquet file was {smaller(parquet, csv)} the CSV: {size(parquet)} against {size(csv)}.",
        [Bars("File size", sizes)],
        [
            uncalibrated(results, claim(source, text, sizes, "csv", "parquet"))
            for source, text in (
                ("A", "Parquet takes 158 MB, and CSV nearly 1 GB: about 6×."),
                ("B", "Parquet takes 79 MB, and CSV 493 MB: 6.3×."),
            )
        ],
    )


@finding("Would compressing the CSV do as well?")
def compressed_csv(results: SuiteResults) -> Answer:
    sizes = results["track_file_bytes"]
    times = results["time_mean"].only("csv", "csv.zst", "parquet")
    return Answer(
        f"With zstd, the CSV was {smaller(sizes['csv.zst'], sizes['parquet'])} Parquet. Averaging "
        f"a column from it was {across_engines(times, 'csv.zst', 'csv', 'from plain CSV')}.",
        [Bars("Time to average one column", times)],
        [
            uncalibrated(
                results,
                claim(
                    "A", "It takes 188 MB for Parquet’s 158 MB: 1.2×.", sizes, "csv.zst", "parquet"
                ),
            ),
            claim(
                "A",
                "It reads 5× slower than plain CSV.",
                times,
                ("csv.zst", "polars"),
                ("csv", "polars"),
            ),
        ],
    )


@finding("Formats of rows, or formats of columns?")
def rows_or_columns(results: SuiteResults) -> Answer:
    of_rows, of_columns = ("csv", "jsonl", "avro"), ("orc", "feather", "parquet")
    # Older runs have every format on the whole table.
    benchmark = "time_slice_mean" if "time_slice_mean" in results.benchmarks else "time_mean"
    times = results[benchmark].only(*of_rows, *of_columns).fastest()
    best_rows, worst_columns = times.only(*of_rows).least(), times.only(*of_columns).greatest()
    zstd, snappy = results["track_zstd_bytes"], results["track_snappy_bytes"]
    sizes = Grid.stack("codec", {"zstd-3": zstd, "snappy": snappy})
    return Answer(
        f"Each in its best engine, the format of columns that took longest ({display(worst_columns)}) "
        f"was {faster(times[worst_columns], times[best_rows])} the best format of rows "
        f"({display(best_rows)}). With zstd in both, ORC was {smaller(zstd['orc'], zstd['parquet'])} "
        f"Parquet; with snappy, it was {smaller(snappy['orc'], snappy['parquet'])} Parquet.",
        [
            Bars("Time to average one column, in the fastest engine", times, name_engines=True),
            Bars("File size with the same codec", sizes),
        ],
        [
            claim(
                "A", "Analysis is faster on formats of columns.", times, best_rows, worst_columns
            ),
            not_comparable(
                "D",
                "Compare ORC and Parquet only with one codec.",
                "Advice, which the chart follows.",
            ),
        ],
    )


@finding("How much does reading fewer columns save?")
def fewer_columns(results: SuiteResults) -> Answer:
    times, kinds = results["time_width"], results["time_one_column"].of("pyarrow")
    most = max(["2", *(key[0] for key in times.values)], key=int)
    few, first = ("1", "column") if most == "2" else ("2", "2 columns")  # a table may be narrow
    return Answer(
        f"Reading the first {first} of Parquet was "
        f"{across_engines(times, few, most, f'reading {most}')}. In pyarrow, a generated column of "
        f"short notes was {faster(kinds['text'], kinds['number'])} one of numbers.",
        [Lines("Time to read the first columns", times, "columns read (log scale)")],
        [
            claim(
                "E",
                "The more columns are skipped, the more is saved.",
                times,
                (most, "pyarrow"),
                (few, "pyarrow"),
            ),
            claim("E", "Skipping text saves the most.", kinds, "text", "number"),
        ],
    )


@finding("What does a read cost besides time in a warm cache?")
def other_costs(results: SuiteResults) -> Answer:
    cold, memory = results["time_mean_cold"], results["track_everything_memory"]
    read = results["time_mean"].only("csv", "parquet").bytes_read()
    return Answer(
        f"To average one column, pyarrow read {size(read['parquet', 'pyarrow'])} of Parquet and "
        f"{size(read['csv', 'pyarrow'])} of CSV. With the page cache emptied, Parquet was "
        f"{across_engines(cold, 'parquet', 'csv', 'CSV')}. Reading every column took pyarrow "
        f"{size(memory['parquet', 'pyarrow'])} of memory from Parquet and "
        f"{size(memory['csv', 'pyarrow'])} from CSV.",
        [
            Bars("Time to average one column from a cold cache", cold),
            Bars("Peak memory to read everything", memory),
        ],
        [],
    )


@finding("Do the new formats beat Parquet?")
def new_formats(results: SuiteResults) -> Answer:
    sizes = results["track_new_bytes"].only(*PARQUETS, *PROMISES)
    sizes.only(*PROMISES).require_value()  # none of them may be installed
    times = {
        task: results[f"time_new_{task}"].only(*PARQUETS, *PROMISES).fastest() for task in TASKS
    }
    best = {task: grid.only(*PARQUETS).least() for task, grid in times.items()}
    sentences, claims = [], []
    for name, (source, promises) in PROMISES.items():
        if (name,) not in sizes.values:
            continue
        pairs = {
            task: (grid[name], grid[best[task]])
            for task, grid in times.items()
            if (name,) in grid.values
        }
        speeds = [f"{faster(*pair)} Parquet to {TASKS[task]}" for task, pair in pairs.items()]
        speeds.append(f"{smaller(sizes[name], sizes['parquet'])} zstd Parquet on disk")
        sentences.append(f"{display(name)} was {listed(speeds)}.")
        claims += [
            claim(
                source,
                f"{promise} in {display(name)} than in Parquet.",
                times[task],
                best[task],
                name,
            )
            for task, promise in promises.items()
            if task in pairs
        ]
    return Answer(
        f"{' '.join(sentences)} Each time includes opening the file, and Parquet’s is that of its "
        "fastest engine and variant: with zstd, with no codec (raw), or raw in groups of 4,096 rows (4k).",
        [
            Bars("File size", sizes),
            *(Bars(f"Time to {TASKS[t]}", grid, name_engines=True) for t, grid in times.items()),
        ],
        claims,
    )
