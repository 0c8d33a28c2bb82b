"""A Spark session, which lasts as long as the process. Its JVM ends when that does."""

import os
import re
import socket
from contextlib import chdir
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import UserError
from .client import CONNECT_SECONDS

SETTINGS: dict[str, Any] = {
    "spark.ui.enabled": False,
    "spark.ui.showConsoleProgress": False,
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.runSQLOnFiles": False,
    # What a killed JVM leaves is then in the folder that it was started in.
    "spark.driver.extraJavaOptions": "-Djava.io.tmpdir=. -XX:-UsePerfData",
}


@cache
def session(master: str | None, threads: int, scratch: Path) -> Any:
    from pyspark.sql import SparkSession

    if not master or master.startswith("local"):
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.builder.appName("layoutbench").master(master or f"local[{threads}]")
    if not master:
        builder = builder.config("spark.sql.shuffle.partitions", threads)
    with chdir(scratch):
        spark = builder.config(map=SETTINGS).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def reader(spark: Any) -> Any:
    """It takes a path as it is, and not for a pattern."""
    return spark.read.option("__globPaths__", False)


def file_url(path: Path) -> str:
    """Without a scheme, a cluster would look in its default file system. Hadoop takes no escapes."""
    return f"file:///{path.absolute().as_posix().lstrip('/')}"


def require_master(master: str | None) -> None:
    """Spark itself would try for a minute."""
    if found := re.fullmatch(r"spark://([^,/]+):(\d{1,5})", master or ""):
        try:
            socket.create_connection((found[1].strip("[]"), int(found[2])), CONNECT_SECONDS).close()
        except OSError, OverflowError:
            raise UserError(
                f"Can't reach a Spark master at {master}. Check the address, and that it runs."
            ) from None


@cache
def require_executors_see(spark: Any, path: Path) -> None:
    try:
        reader(spark).text(file_url(path)).limit(1).collect()
    except Exception as error:  # Spark's errors come in several families
        raise UserError(
            "Spark's executors can't read this workspace. Put it on a file system that all of "
            "them mount at the same path."
        ) from error
