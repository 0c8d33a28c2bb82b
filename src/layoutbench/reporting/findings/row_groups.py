"""How large a row group should be."""

from ...units import format_ratio
from ..charts import Bars
from ..grid import SuiteResults
from .finding import Answer, claim, faster, finding, not_comparable, size


@finding("What is the right size for a row group?", headline=True)
def group_size(results: SuiteResults) -> Answer:
    times, footers = results["time_one_day"], results["track_footer_bytes"]
    opening, groups = results["time_open"].of("pyarrow"), results["track_groups"]
    many, few, one = (groups[label].value for label in ("10k rows", "DuckDB default", "one group"))
    duckdb = times.of("duckdb")
    # On a short table several sizes give the same file, and only noise could rank those.
    distinct = duckdb.only(*{groups[label].value: label for label in groups.labels()}.values())
    best, worst = distinct.least(), distinct.greatest()
    footer_text = "Tiny groups swell the footer: 2.2 MB against 26 kB."
    skip_text = "With one group a day’s query can skip nothing, and takes 55 ms."
    too_short = "The table is too short for these sizes to differ."
    return Answer(
        f"For a query on one day in DuckDB, the best size of row group ({best}) was "
        f"{faster(duckdb[best], duckdb[worst])} the worst ({worst}). "
        f"Groups of 10,000 rows, {many:,.0f} of them, took a footer of "
        f"{size(footers['10k rows'])}; pyarrow opened that file "
        f"{faster(opening['10k rows'], opening['one group'])} the one with a single group."
        if many > one
        else "The table fits in one row group of any of these sizes.",
        [Bars("Time to average one day", times), Bars("Footer size", footers)],
        [
            claim("A", footer_text, more=footers["10k rows"], less=footers["pyarrow default"])
            if many > one
            else not_comparable("A", footer_text, too_short),
            claim(
                "A",
                skip_text,
                more=duckdb["one group"],
                less=duckdb["DuckDB default"],
                here="in DuckDB, against its default",
            )
            if few > one
            else not_comparable("A", skip_text, too_short),
        ],
    )


@finding("Does a large row group keep cores idle?")
def parallelism(results: SuiteResults) -> Answer:
    one_thread = results["time_one_thread"]
    gain = one_thread.over(results["time_everything"])
    many, one = gain["DuckDB default", "duckdb"], gain["one group", "duckdb"]
    text = "Fewer, larger groups leave less to do in parallel."
    return Answer(
        f"Going from one thread to {results.run.threads}, DuckDB read a file of 122,880-row groups "
        f"at {format_ratio(many.value)} the speed, and a file of one group at "
        f"{format_ratio(one.value)}. For pyarrow, one group gave "
        f"{format_ratio(gain['one group', 'pyarrow'].value)}.",
        [
            Bars(
                f"Speed on {results.run.threads} threads over speed on one, reading everything",
                gain,
            )
        ],
        [
            claim("D", text, more=many, less=one, here="in DuckDB")
            if results.run.threads > 1 and results.run.dataset.rows > 122_880
            else not_comparable("D", text, "It takes several threads and several groups to tell."),
            not_comparable(
                "C", "For large data, use groups of 512 MB to 1 GB.", "No such size is measured."
            ),
        ],
    )
