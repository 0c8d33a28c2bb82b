"""The words for a benchmark and its labels, in place of their names in the code."""

from collections.abc import Mapping
from functools import cache

from ..harness.installed import suites_folder
from ..libraries import display

CAPTIONS = {
    "time_append": "Time to append 1,000 rows",
    "time_change": "Time to make one change durably",
    "time_clock": "Time to read a clock’s readings",
    "time_codec": "Time for your query, by codec",
    "time_columns": "Time to read three columns",
    "time_compact": "Time to merge the files",
    "time_distinct": "Time to count distinct keys",
    "time_epoch": "Time for one shuffled epoch",
    "time_everything": "Time to read everything",
    "time_files_mean": "Time to average one column, by number of files",
    "time_filter": "Time to find one key’s rows",
    "time_format": "Time for your query, by format",
    "time_format_mean": "Time to average one column, by format",
    "time_group_by": "Time to average by category",
    "time_groups_day": "Time to average one day, by number of row groups",
    "time_groups_mean": "Time to average one column, by number of row groups",
    "time_insert": "Time to add one row durably",
    "time_load": "Time to load the table",
    "time_lookup": "Time to fetch one row by its primary key",
    "time_mean": "Time to average one column",
    "time_mean_by_month": "Time to average a column by month",
    "time_mean_cold": "Time to average one column from a cold cache",
    "time_names": "Time to read repeated names",
    "time_new_everything": "Time to read everything, among the new formats",
    "time_new_filter": "Time to find one key’s rows, among the new formats",
    "time_new_mean": "Time to average one column, among the new formats",
    "time_new_take": "Time to fetch ten scattered rows",
    "time_new_write": "Time to write, among the new formats",
    "time_one_column": "Time to read one column",
    "time_one_day": "Time to average one day",
    "time_one_day_cold": "Time to average one day from a cold cache",
    "time_one_id": "Time to find one row by a unique id",
    "time_one_key": "Time to average one key’s rows",
    "time_one_thread": "Time to read everything on one thread",
    "time_open": "Time to open the file and count its rows",
    "time_order": "Time for your query, by order",
    "time_order_day": "Time to average one day, by order",
    "time_order_key": "Time to average one key’s rows, by order",
    "time_partitions_day": "Time to average one day, with and without partitions",
    "time_read": "Time to read the file",
    "time_row_groups": "Time for your query, by size of row group",
    "time_scaling": "Time to count distinct keys in CSV",
    "time_selectivity": "Time to average a range of times",
    "time_slice_mean": "Time to average one column of a slice",
    "time_totals": "Time to read the orders’ totals",
    "time_width": "Time to read the first columns",
    "time_write": "Time to write",
    "track_clock_bytes": "Size of a clock’s readings",
    "track_codec_bytes": "File size, by codec",
    "track_epoch_memory": "Peak memory in an epoch",
    "track_everything_memory": "Peak memory to read everything",
    "track_file_bytes": "File size",
    "track_footer_bytes": "Footer size",
    "track_format_bytes": "File size, by format",
    "track_groups": "Number of row groups",
    "track_misreads": "Wrong guesses of a type",
    "track_names_bytes": "Size of repeated names",
    "track_new_bytes": "File size, among the new formats",
    "track_one_day_files": "Files to open for one day",
    "track_one_day_groups": "Row groups to read for one day",
    "track_one_key_groups": "Row groups to read for one key",
    "track_pages": "Number of pages",
    "track_rows_left": "Rows that statistics leave",
    "track_slice_bytes": "File size of a slice",
    "track_snappy_bytes": "File size with snappy",
    "track_zstd_bytes": "File size with zstd",
    "spark time_filter": "Time to count one key’s rows",
    "cluster time_filter": "Time to count one day’s rows",
}
LABELS = {
    ("size", "10k rows"): "10,000 rows",
    ("size", "DuckDB default"): "122,880 rows",
    ("size", "Polars default"): "131,072 rows",
    ("size", "pyarrow default"): "1,048,576 rows",
    ("size", "one group"): "all rows in one group",
    ("order", "published"): "input order",
    ("codec", "none"): "no codec",
    ("files", "2000 files"): "2,000 files",
    ("files", "by month"): "a file a month",
    ("read", "everything"): "every row and column",
    ("read", "columns"): "one column",
    ("read", "both"): "pushdown, one column",
    ("read", "automatic"): "left to Dask",
}
COUNTED = ("threads", "columns", "workers")


@cache
def suite_names() -> set[str]:
    return {path.stem for path in suites_folder().glob("*.py")}


def caption(suite: str, benchmark: str) -> str:
    """A user's suite keeps its own names, which may mean other things there."""
    known = CAPTIONS if suite in suite_names() else {}
    return known.get(f"{suite} {benchmark}") or known.get(benchmark, benchmark)


def label_name(axis: str, label: str, params: Mapping[str, str]) -> str:
    if axis in COUNTED and (label.isdecimal() or label == "all"):
        return f"{label} {axis.removesuffix('s') if label == '1' else axis}"
    if "writer" in params and axis in ("writer", "engine"):
        return f"{'written' if axis == 'writer' else 'read'} by {display(label)}"
    return LABELS.get((axis, label)) or display(label)


def label_names(params: Mapping[str, str]) -> list[str]:
    return [label_name(axis, label, params) for axis, label in params.items()]
