"""Writing a user's table in a plan's layout. The output gets its name only once it is verified."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath

from ..cluster.client import all_see, connect, spread
from ..cluster.setup import Setup
from ..data.intake.listing import SUFFIXES, File
from ..data.intake.snapshots import snapshot_of
from ..data.options import CsvOptions
from ..data.sources import UserTable
from ..errors import UserError
from ..layouts.parquet import Parquet
from ..progress import Progress
from ..storage.files import files_in, require_space, size_of
from ..storage.workspace import Workspace
from .bucket_output import BucketOutput
from .job import Job
from .output import Output
from .partitions import Mapper, keep_partitions, repartition
from .table_formats import write_new_table


@dataclass(frozen=True)
class Rewritten:
    path: Path | str  # a URL on S3
    rows: int
    files: int
    bytes_before: int
    bytes: int


def rewrite(
    table: UserTable,
    out: Path | str,
    plan: Parquet | None,
    csv: CsvOptions,
    cluster: Setup,
    *,
    force: bool,
    workspace: Workspace,
    progress: Progress,
) -> Rewritten:
    """A folder becomes one file if `out` is named like one, and else keeps its partitions, unless
    the plan has its own. Text for `out` is a URL on S3."""
    data, files = table.path, table.files
    keys = plan.partitions if plan else None
    repartitions = keys is not None
    named_like_a_file = SUFFIXES.get(PurePath(out).suffix.lower()) == "parquet"
    one_file = named_like_a_file or (data.is_file() and not keys)
    if one_file and keys:
        raise UserError(
            f"The plan has partitions, and {out} is named like one file. Name a folder."
        )
    if repartitions and cluster.scheduler:
        raise UserError(
            "A cluster keeps the partitions, and the plan changes them. Leave out --scheduler."
        )
    if one_file and cluster.scheduler:
        raise UserError(
            "A cluster rewrites a folder into a folder, a partition at a time. Name two folders, "
            "or leave out --scheduler."
        )
    snapshot = snapshot_of(files)
    if snapshot and not one_file and (repartitions or cluster.scheduler):
        raise UserError(
            f"{data} is {snapshot.kind}, which is rewritten here and keeps its partitions. Leave out "
            "--scheduler, and the plan's partitions."
        )
    live_files = snapshot.files if snapshot else [file.path for file in files]
    before = sum(map(size_of, live_files))
    output = (
        Output(out, files, one_file, force, repartitions)
        if isinstance(out, Path)
        else BucketOutput(out, one_file, force, workspace, progress)
    )
    with output.staged(table.permissions) as (written, scratch):
        needed = sum(size_of(file.path) for file in files if file.format == "parquet")
        require_space(scratch, needed, "the output")
        job = Job(data, plan, csv, scratch, one_file)
        if one_file:
            progress("Reading the table", 0)
            rows = job.write(*job.whole(files), written, progress).rows
        elif snapshot:
            rows = write_new_table(job, snapshot, written, output.location, progress)
        elif keys is not None:
            rows = repartition(job, files, keys, written, progress)
        else:
            rows = keep_partitions(job, files, written, progress, _mapper(cluster, files, scratch))
        return Rewritten(out, rows, len(files_in(written)), before, size_of(written))


def _mapper(cluster: Setup, files: list[File], scratch: Path) -> Mapper:
    if not cluster.scheduler:
        return map
    client = connect(cluster)
    if not (all_see(client, files[0].path) and all_see(client, scratch)):
        raise UserError(
            "The workers can't see both folders. Put them on a file system that all of them mount at the same path."
        )
    return partial(spread, client)
