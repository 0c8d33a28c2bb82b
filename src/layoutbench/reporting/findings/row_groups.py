"""How large a row group should be."""

from ..charts import Bars
from ..grid import SuiteResults
from .finding import Answer, across_engines, claim, faster, finding, size


@finding("What is the right size for a row group?", headline=True)
def group_size(results: SuiteResults) -> Answer:
    times, footers = results["time_one_day"], results["track_footer_bytes"]
    opening, groups = results["time_open"].of("pyarrow"), results["track_groups"]
    duckdb = times.of("duckdb")
    best, worst = duckdb.least(), duckdb.greatest()
    return Answer(
        f"For one day in DuckDB, “{best}” was {faster(duckdb[best], duckdb[worst])} “{worst}”. "
        f"Groups of 10,000 rows, {groups['10k rows'].value:,.0f} of them, took a footer of "
        f"{size(footers['10k rows'])}; pyarrow opened that file "
        f"{faster(opening['10k rows'], opening['one group'])} the one with a single group.",
        [Bars("Time to average one day", times), Bars("Footer size", footers)],
        [
            claim(
                "A",
                "Tiny groups swell the footer: 2.2 MB against 26 kB.",
                more=footers["10k rows"],
                less=footers["pyarrow default"],
            ),
            claim(
                "A",
                "One group makes a day’s query read everything: 27 MB, in 55 ms.",
                more=duckdb["one group"],
                less=duckdb["DuckDB default"],
            ),
        ],
    )


@finding("Does a large row group keep cores idle?")
def parallelism(results: SuiteResults) -> Answer:
    times = results["time_everything"].only("DuckDB default", "one group")
    return Answer(
        "Reading everything from one row group was "
        f"{across_engines(times, 'one group', 'DuckDB default', 'from groups of 122,880 rows')}.",
        [Bars("Time to read everything", times)],
        [
            claim(
                "C",
                "Fewer, larger groups leave less to do in parallel.",
                more=times["one group", "duckdb"],
                less=times["DuckDB default", "duckdb"],
            )
        ],
    )
