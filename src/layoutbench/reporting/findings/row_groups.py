"""How large a row group should be."""

from dataclasses import replace

from ..charts import Bars
from ..grid import SuiteResults
from .choices import fastest
from .claims import claim, not_comparable
from .finding import Answer, finding
from .wording import faster, size

DUCKDB_GROUP_ROWS = 122_880
TOO_SHORT = "The table is too short for these sizes to differ."


@finding("What is the right size for a row group?", chooses="Rows in a group")
def group_size(results: SuiteResults) -> Answer:
    times, footers = results["time_one_day"], results["track_footer_bytes"]
    opening, groups = results["time_open"].of("pyarrow"), results["track_groups"]
    many, few = (groups[label].value for label in ("10k rows", "DuckDB default"))
    # On a short table several sizes give the same file, and only noise could rank those.
    files = {groups.details(label)["group_rows"]: label for label in groups.labels()}
    usual = files[groups.details("pyarrow default")["group_rows"]]
    distinct = times.only(*files.values())
    choice = fastest(distinct, "average one day", usual)
    footer_text = "Tiny groups swell the footer from 26 kB to 2.2 MB: about 85×."
    skip_text = "With one group, a day’s query can skip nothing and is slower."
    if choice:
        text = (
            f"The best size was {choice.pick}: {choice.words}. DuckDB’s default is 122,880 rows, Polars’ "
            f"131,072 and pyarrow’s 1,048,576. Groups of 10,000 rows, {many:,.0f} of them, took a footer of "
            f"{size(footers['10k rows'])}; pyarrow opened that file "
            f"{faster(opening['10k rows'], opening['one group'])} the one with a single group."
        )
    elif many == 1:
        text = "The table fits in one row group of any of these sizes."
    else:
        text = "No engine timed every size."
    return Answer(
        text,
        [Bars("Time to average one day", distinct), Bars("Footer size", footers)],
        [
            claim("A", footer_text, footers, "10k rows", "pyarrow default")
            if many > 1
            else not_comparable("A", footer_text, TOO_SHORT),
            claim("A", skip_text, times.of("duckdb"), "one group", "DuckDB default")
            if few > 1
            else not_comparable("A", skip_text, TOO_SHORT),
        ],
        choice,
    )


@finding("Does a large row group keep cores idle?")
def parallelism(results: SuiteResults) -> Answer:
    one, every = results["time_one_thread"], results["time_everything"]
    threads = results.run.threads
    text = "Fewer, larger groups leave less to do in parallel."
    untold = not_comparable("D", text, "It takes several threads and several groups to tell.")
    unmeasured = not_comparable(
        "C", "For large data, use groups of 512 MB to 1 GB.", "No such size is measured."
    )
    if threads == 1:  # both benchmarks then did the same, and only noise could part them
        return Answer(
            "This run had one thread, and it takes several to tell.",
            [Bars(every.title, every)],
            [untold, unmeasured],
        )
    gain = replace(one.over(every), title=f"Speed on {threads} threads over speed on one")
    many, single = ("DuckDB default", "duckdb"), ("one group", "duckdb")
    arrow = "one group", "pyarrow"
    several_groups = results.run.dataset.rows > DUCKDB_GROUP_ROWS
    return Answer(
        f"On {threads} threads, DuckDB read groups of 122,880 rows {faster(every[many], one[many])} "
        f"on one, and a single group {faster(every[single], one[single])} on one. pyarrow read the "
        f"single group {faster(every[arrow], one[arrow])} on one.",
        [Bars(f"{gain.title}, reading everything", gain)],
        [claim("D", text, gain, many, single) if several_groups else untold, unmeasured],
    )
