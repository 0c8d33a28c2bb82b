"""Delta Lake and Iceberg against a plain folder."""

from ..charts import Bars
from ..grid import SuiteResults
from .claims import claim, not_comparable
from .finding import Answer, finding
from .wording import faster, seconds


@finding("What do Delta Lake and Iceberg add to a folder of files?")
def skipping_and_appending(results: SuiteResults) -> Answer:
    files = results["track_one_day_files"]
    times, append = results["time_one_day"], results["time_append"]
    delta, iceberg, folder = (files[name] for name in ("delta lake", "iceberg", "folder"))
    return Answer(
        f"For one day, Delta Lake opened {delta.value:.0f} of the {folder.value:.0f} files and Iceberg "
        f"{iceberg.value:.0f}. Delta Lake was {faster(times['delta lake'], times['folder'])} the plain "
        f"folder, and Iceberg {faster(times['iceberg'], times['folder'])} it. Appending 1,000 rows "
        f"took {seconds(append['delta lake'])} and {seconds(append['iceberg'])}, against "
        f"{seconds(append['folder'])} to drop a file into the folder.",
        [Bars("Time to average one day", times), Bars("Time to append 1,000 rows", append)],
        [
            not_comparable(
                "A",
                "They exist because a Parquet file can’t be appended to.",
                "A reason, not a figure; the updates suite times the rewrite.",
            ),
            claim(
                "D",
                "Whole files are skipped before any footer is opened.",
                files,
                "folder",
                files.only("delta lake", "iceberg").greatest(),
            ),
        ],
    )
