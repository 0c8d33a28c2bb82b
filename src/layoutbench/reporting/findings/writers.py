"""What each library writes when it is told nothing."""

from ...libraries import display
from ..charts import Bars, Matrix
from ..grid import SuiteResults
from .claims import Claim, not_comparable, observed
from .finding import Answer, finding
from .wording import faster, shown, smaller


@finding("What do the writers’ defaults give?")
def defaults(results: SuiteResults) -> Answer:
    groups, sizes = results["track_groups"], results["track_file_bytes"]
    found = {writer: dict(groups.details(writer)) for writer in groups.labels()}
    rows = {
        "codec": "{codec}",
        "rows a group": "{group_rows:,}",
        "page version": "{page_version}",
        "format": "{format_version}",
    }
    cells = {name: {w: form.format(**found[w]) for w in found} for name, form in rows.items()}
    for writer in [w for w in found if found[w]["group_rows"] == found[w]["rows"]]:
        cells["rows a group"][writer] = "all"
    for name, key in (("page index", "page_index"), ("Bloom filters", "bloom_filter")):
        cells[name] = {writer: "yes" if found[writer][key] else "no" for writer in found}

    def published(writer: str, codec: str, group_rows: int) -> Claim:
        text = f"{display(writer)} writes {codec}, in groups of {group_rows:,} rows."
        seen = groups.details(writer)
        if seen["codec"] == codec and seen["group_rows"] == seen["rows"] < group_rows:
            return not_comparable(
                "A", text, "The codec is as published; fewer rows than a group were written."
            )
        return observed(
            "A",
            text,
            (seen["codec"], seen["group_rows"]) == (codec, group_rows),
            f"{seen['codec']}, in groups of {seen['group_rows']:,} rows",
        )

    smallest, largest = sizes.least(), sizes.greatest()
    return Answer(
        f"Given no options, {display(smallest)} wrote the smallest file, with {groups.details(smallest)['codec']}: "
        f"{smaller(sizes[smallest], sizes[largest])} that of {display(largest)}. The settings are "
        "read from the files.",
        [Matrix("Each writer’s defaults", groups, cells), Bars("File size", sizes)],
        [
            published("pyarrow", "snappy", 1_048_576),
            observed(
                "A",
                "pyarrow writes version-1 pages.",
                groups.details("pyarrow")["page_version"] == 1,
                f"version {groups.details('pyarrow')['page_version']}",
            ),
            published("duckdb", "snappy", 122_880),
            published("polars", "zstd", 262_144),
        ],
    )


@finding("Does it matter to a reader who wrote the file?")
def readers(results: SuiteResults) -> Answer:
    times = results["time_one_day"]
    spread = {e: (times.of(e).least(), times.of(e).greatest()) for e in times.labels(1)}
    engine = max(spread, key=lambda e: times[spread[e][1], e].value / times[spread[e][0], e].value)
    best, worst = spread[engine]
    return Answer(
        f"It can. For one day, {display(engine)} read the file written by {display(best)} "
        f"{faster(times[best, engine], times[worst, engine])} the one written by {display(worst)}."
        if shown(times[best, engine] / times[worst, engine]) == "less"
        else "For one day, the widest gap between two writers’ files was within the noise.",
        [
            Bars("Time to average one day", times),
            Bars(
                "Time to read three columns",
                results["time_columns"],
            ),
        ],
        [],
    )
