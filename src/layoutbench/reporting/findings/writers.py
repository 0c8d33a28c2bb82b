"""What each library writes when it is told nothing."""

import itertools

from ...libraries import display
from ..charts import Bars, Matrix
from ..grid import Grid, SuiteResults
from .claims import Claim, not_comparable, observed
from .finding import Answer, finding
from .wording import faster, shown, smaller


@finding("What do the writers’ defaults give?")
def defaults(results: SuiteResults) -> Answer:
    groups, sizes = results["track_groups"], results["track_file_bytes"]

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
        [Matrix("Each writer’s defaults", groups, _settings(groups)), Bars("File size", sizes)],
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
    times.require_value()
    # Only clear gaps are ranked: the widest of all is often just the noisiest.
    gaps = {
        (engine, quick, slow): ratio.value
        for (quick, engine), (slow, other) in itertools.permutations(times.values, 2)
        if engine == other and shown(ratio := times[slow, engine] / times[quick, engine]) == "more"
    }
    if gaps:
        engine, quick, slow = max(gaps, key=gaps.__getitem__)
        text = (
            f"It can. For one day, {display(engine)} read the file written by {display(quick)} "
            f"{faster(times[quick, engine], times[slow, engine])} the one written by {display(slow)}."
        )
    else:
        text = "For one day, no engine read one writer’s file clearly faster than another’s."
    charts = [
        Bars("Time to average one day", times),
        Bars("Time to read three columns", results["time_columns"]),
    ]
    return Answer(text, charts, [])


def _settings(groups: Grid) -> dict[str, dict[str, str]]:
    """Each setting in words, for each writer."""
    cells: dict[str, dict[str, str]] = {}
    for writer in groups.labels():
        seen = groups.details(writer)
        one_group = seen["group_rows"] == seen["rows"]
        settings = {
            "codec": seen["codec"],
            "rows a group": "all" if one_group else f"{seen['group_rows']:,}",
            "page version": str(seen["page_version"]),
            "format": seen["format_version"],
            "page index": "yes" if seen["page_index"] else "no",
            "Bloom filters": "yes" if seen["bloom_filter"] else "no",
        }
        for name, words in settings.items():
            cells.setdefault(name, {})[writer] = words
    return cells
