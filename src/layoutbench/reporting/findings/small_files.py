"""Many small files."""

import math

from ..charts import Bars
from ..grid import SuiteResults
from .choices import fastest
from .claims import claim
from .finding import Answer, finding
from .wording import across_engines, seconds, shown, smaller


@finding("What do many small files cost, and what does merging them win back?", chooses="Files")
def many_files(results: SuiteResults) -> Answer:
    times, sizes = results["time_mean"], results["track_file_bytes"]
    many, one = times["2000 files", "duckdb"], times["1 file", "duckdb"]
    merging = results["time_compact"]["2000 files", "duckdb"]
    saved = many.value - one.value
    payback = (
        f", which {math.ceil(merging.value / saved)} such queries win back"
        if shown(many / one) == "more"
        else ""
    )
    return Answer(
        f"Averaging a column of {sizes.details('2000 files')['files']:,} files was "
        f"{across_engines(times, '2000 files', '1 file', 'of one file')}. "
        f"Together they were {smaller(sizes['2000 files'], sizes['1 file'])} it. DuckDB merged them in "
        f"{seconds(merging)}{payback}.",
        [
            Bars("Time to average one column", times),
            Bars("Time to average one day", results["time_one_day"]),
        ],
        [
            claim("C", "Each small file adds a footer to store.", sizes, "2000 files", "1 file"),
            claim(
                "D",
                "Many small files are slow to query, and merging mends that.",
                times.of("duckdb"),
                "2000 files",
                "1 file",
            ),
        ],
        fastest(times, "average one column"),
    )
