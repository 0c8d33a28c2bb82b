"""Reading the input, and the one step that writes rows and verifies what it wrote."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from ..data.batches import Rows, cast
from ..data.intake.listing import File, hive_values
from ..data.intake.pandas_index import labels_to_store, range_rows, with_stored_index
from ..data.intake.parquet_file import keeps_int96
from ..data.intake.table import joined, joint_schema, open_files
from ..data.options import CsvOptions
from ..errors import UserError
from ..layouts.parquet import Parquet
from ..progress import Progress, silent
from ..storage.files import sync
from ..storage.location import Location
from .declarations import with_geometries
from .fitting import layout_for
from .spark_calendars import require_one_calendar
from .verify import fingerprint, require_keepable, require_one_type, verify_footer, verify_rows

Sources = list[tuple[pq.FileMetaData, pa.Schema]]  # each Parquet input's footer, and its columns
UNSUPPORTED_TYPE = (
    pa.ArrowNotImplementedError,
    pa.ArrowInvalid,
    duckdb.NotImplementedException,
    duckdb.InvalidInputException,
)


class Written(NamedTuple):
    rows: int
    paths: list[Path]


@dataclass(frozen=True)
class Job:
    """It travels to a cluster's workers."""

    data: Path
    plan: Parquet | None
    csv: CsvOptions
    scratch: Path
    one_file: bool

    def open(self, files: list[File]) -> list[Rows]:
        parts = open_files(files, self.csv, self.scratch)
        require_keepable(files, [part.schema for part in parts])
        return parts

    def whole(self, files: list[File]) -> tuple[Rows, Sources]:
        """The files as one table."""
        parts, plan = self.open(files), self.plan
        moves_rows = plan and (plan.order or plan.partitions or plan.file_rows)
        if moves_rows or len(files) > 1:
            labels = labels_to_store([part.schema for part in parts], list(map(range_rows, parts)))
            parts = list(map(with_stored_index, parts, labels, strict=True))
        schemas = [part.schema for part in parts]
        schema = joint_schema(files, schemas, self.csv)
        require_one_type(files, schemas, schema)
        return joined(files, parts, schema), sources_of(files, parts)

    def write(
        self,
        rows: Rows,
        sources: Sources,
        target: Path,
        progress: Progress = silent,
        constant: frozenset[str] = frozenset(),
    ) -> Written:
        """`target` is the one file, or a folder. `constant` columns are in the names of folders."""
        footers = [footer for footer, _ in sources]
        in_names = {*constant, *hive_values(self.data.absolute())}
        try:
            require_one_calendar(rows, footers, self.data)
            layout = layout_for(rows, self.plan, footers, in_names)
            layout = replace(layout, int96=any(keeps_int96(*source) for source in sources))
            with ThreadPoolExecutor(1) as pool:
                expected = pool.submit(fingerprint, rows)
                progress("Sorting and writing" if layout.order else "Writing", 0)
                declared = cast(rows, with_geometries(rows.schema, footers))
                if self.one_file:
                    layout.write(declared, Location.of(target))
                    paths = [target]
                else:
                    paths = layout.write_folder(declared, target)
            progress("Verifying", 0)
            verify_rows(paths, rows, expected.result(), self.data)
            for path in paths:
                verify_footer(path, sources, self.data)
                sync(path)
        except UNSUPPORTED_TYPE as error:
            raise UserError(
                f"Can't write and verify every column of {self.data} ({error}). Write a copy "
                "without that one first."
            ) from error
        return Written(expected.result()["rows"], paths)


def sources_of(files: list[File], parts: list[Rows]) -> Sources:
    return [
        (pq.read_metadata(file.path), part.schema)
        for file, part in zip(files, parts, strict=True)
        if file.format == "parquet"
    ]
