"""Records with a list of items and exact decimals."""

from ..charts import Bars
from ..grid import SuiteResults
from .claims import claim, not_comparable
from .finding import Answer, finding
from .wording import across_engines, size, smaller


@finding("Do nested records with exact decimals gain from Parquet?")
def orders(results: SuiteResults) -> Answer:
    sizes, totals = results["track_file_bytes"], results["time_totals"]
    groups, footer = results["track_groups"], results["track_footer_bytes"]["parquet"]
    chunks = groups.details("parquet")["chunks"]
    return Answer(
        f"The orders in Parquet were {smaller(sizes['parquet'], sizes['jsonl'])} in JSON Lines, in "
        f"{groups['parquet'].value:.0f} row groups of {chunks} column chunks with a footer of "
        f"{size(footer)}. Reading their totals was "
        f"{across_engines(totals, 'parquet', 'jsonl', 'from JSON Lines')}.",
        [Bars("File size", sizes), Bars("Time to read the totals", totals)],
        [
            claim(
                "C",
                "23.6 MB of JSON Lines become 0.8 MB of Parquet: about 30×.",
                sizes,
                "jsonl",
                "parquet",
                note="The published orders aren’t these.",
            ),
            not_comparable(
                "C",
                "4 row groups of 12 column chunks, and a footer of 7 kB.",
                "The orders were made in that shape.",
            ),
        ],
    )
