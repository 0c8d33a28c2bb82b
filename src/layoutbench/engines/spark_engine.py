"""Spark SQL. It is told the schema, as a catalogue would tell it, and lists the files at each call."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import sqlglot
from pyspark.sql import DataFrame, functions

from .. import sql
from ..cluster.spark import file_url, reader, require_executors_see, session
from ..errors import WrongAnswer
from ..layouts.text import has_line_breaks
from ..parquet.predicates import Filter
from ..resources import worker_folder
from .operation import Evidence, Operation, Target, cannot
from .queries import Count, Mean, Query, Sql


def operation(query: Query, target: Target) -> Operation:
    master = target.dataset.cluster.master
    shared = session(master, target.threads, worker_folder())
    if master:
        require_executors_see(shared, target.dataset.path)
    spark = shared.newSession()  # with settings and views of its own
    match query:
        case Sql():
            frame = _statement(spark, query, target)
            return Operation(lambda: frame().toArrow(), elsewhere=bool(master), compiles=True)
        case Mean((column,)):
            table = _source(spark, target, pushdown=True)
            # The mean of decimals would be rounded.
            figures = [functions.avg(_column(column).cast("double"))]
        case Count(distinct=None, workers=None):
            table = _source(spark, target, pushdown=query.skips_rows)
            # Spark reads only the columns that are used.
            used = [] if query.skips_columns else target.dataset.schema.names
            figures = [functions.count("*"), *(functions.count(_column(name)) for name in used)]
        case _:
            raise cannot(query, target)
    condition = _condition(query.where)

    def aggregated() -> DataFrame:
        return (table().where(condition) if condition else table()).agg(*figures)

    return Operation(
        lambda: aggregated().collect(),
        lambda rows: rows[0][0],
        evidence=lambda: _scanned(aggregated(), query, target),
        elsewhere=bool(master),
        compiles=True,
    )


def _statement(spark: Any, query: Sql, target: Target) -> Callable[[], DataFrame]:
    table, text = _source(spark, target, pushdown=query.statistics), _in_spark(query.text)
    for name, path in query.others:
        reader(spark).parquet(file_url(Path(path))).createOrReplaceTempView(sql.spark_name(name))

    def frame() -> DataFrame:
        table().createOrReplaceTempView("t")
        return spark.sql(text)

    return frame


def _source(spark: Any, target: Target, *, pushdown: bool) -> Callable[[], DataFrame]:
    stored, dataset = target.stored, target.dataset
    spark.conf.set("spark.sql.parquet.filterPushdown", pushdown)
    root = file_url(stored.location.path)
    # Given many paths, Spark would start a job to list them, which a folder's reader is spared.
    paths = [root] if stored.fills_its_folder((".", "_")) else list(map(file_url, stored.paths))
    options = {"basePath": root} if stored.partitioning else {"recursiveFileLookup": "true"}
    if stored.format == "csv":
        multiline = str(has_line_breaks(dataset))
        options |= {"header": "true", "escape": '"', "multiLine": multiline, "mode": "FAILFAST"}
    if stored.format == "csv" and stored.typed:
        schema = reader(spark).parquet(file_url(dataset.path)).schema
    else:
        schema = reader(spark).load(paths, stored.format, inferSchema=True, **options).schema
    return lambda: reader(spark).load(paths, stored.format, schema, **options)


def _scanned(frame: DataFrame, query: Query, target: Target) -> Evidence:
    """From Spark's own metrics of one more call."""

    def scans(plan: Any) -> Iterator[Any]:
        leaves = plan.collectLeaves()
        for leaf in map(leaves.apply, range(leaves.size())):
            if leaf.nodeName() == "AdaptiveSparkPlan":
                yield from scans(leaf.executedPlan())
            elif leaf.nodeName().endswith("QueryStage"):
                yield from scans(leaf.plan())
            elif leaf.metrics().contains("numFiles"):
                yield leaf

    frame.collect()
    found = list(scans(frame._jdf.queryExecution().executedPlan()))
    rows, files = (
        sum(scan.metrics().apply(metric).value() for scan in found)
        for metric in ("numOutputRows", "numFiles")
    )
    columns = sum(scan.requiredSchema().size() for scan in found)
    if isinstance(query, Count):
        wanted = len(query.inputs if query.skips_columns else target.dataset.schema)
        if columns != wanted or not (query.skips_rows or rows == target.dataset.rows):
            raise WrongAnswer(
                f"Spark read {rows:,} rows and {columns} columns, which isn't what the label says"
            )
    details = {"rows_read": rows, "files": files, "columns": columns}
    if target.dataset.cluster.master:  # the driver is listed too
        known = frame.sparkSession.sparkContext._jsc.sc().getExecutorMemoryStatus()
        details["executors"] = known.size() - 1
    return details, None


def _condition(where: Filter) -> str:
    return _in_spark(" AND ".join(predicate.sql for predicate in where)) if where else ""


def _in_spark(text: str) -> str:
    return sqlglot.transpile(text, "duckdb", "spark")[0]


def _column(name: str) -> Any:
    return functions.col(sql.spark_name(name))
