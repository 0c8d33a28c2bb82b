"""Months of NYC TLC trip records as one dataset."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import UserError
from ..naming import short_hash
from ..progress import Progress
from ..storage.files import require_space, size_of, write_text
from ..storage.workspace import Workspace
from .batches import BATCH_ROWS
from .cache import derived
from .dataset import Dataset, write_table
from .kinds import by_lower_name, is_text
from .roles import Role
from .sources import Tlc
from .unify import conform, unify_schemas

# For each role, the columns that can play it, best first.
ROLE_COLUMNS = {
    Role.TIME: ("tpep_pickup_datetime", "lpep_pickup_datetime", "pickup_datetime"),
    # fhv trips have no fare, and a zone's number takes as long to average.
    Role.MEASURE: ("fare_amount", "base_passenger_fare", "dolocationid"),
    # Before 2011 there are coordinates for zones.
    Role.KEY: ("pulocationid", "pickup_longitude"),
    Role.CATEGORY: ("payment_type", "hvfhs_license_num", "dispatching_base_num"),
}
# Yellow 2009 and 2010 have their own names for columns that later years have too.
EARLY_YELLOW_NAMES = {
    "Trip_Pickup_DateTime": "tpep_pickup_datetime",
    "pickup_datetime": "tpep_pickup_datetime",
    "Trip_Dropoff_DateTime": "tpep_dropoff_datetime",
    "dropoff_datetime": "tpep_dropoff_datetime",
    "vendor_name": "vendor_id",
    "Start_Lon": "pickup_longitude",
    "Start_Lat": "pickup_latitude",
    "End_Lon": "dropoff_longitude",
    "End_Lat": "dropoff_latitude",
    "store_and_forward": "store_and_fwd_flag",
    "Fare_Amt": "fare_amount",
    "Tip_Amt": "tip_amount",
    "Tolls_Amt": "tolls_amount",
    "Total_Amt": "total_amount",
}


def fetch_tlc(
    source: Tlc, workspace: Workspace, *, accept_changed: bool, progress: Progress
) -> Dataset:
    from .download import download  # late: its HTTP client takes a while to import

    names = [f"{source.kind}_tripdata_{month}.parquet" for month in source.months]
    write_text(workspace.downloads / ".gitignore", "*\n")
    checksums = []
    for number, name in enumerate(names):

        def report(done: float, before: int = number) -> None:
            progress("Downloading", (before + done) / len(names))

        checksums.append(
            download(name, workspace.downloads, accept_changed=accept_changed, progress=report)
        )
    months = [workspace.downloads / name for name in names]
    # Named by the checksums, so that accepting a changed month retires all that came from it.
    path = workspace.derived / source.id / f"trips-{short_hash(*checksums)}.parquet"
    derived(path, lambda path: _join(months, source.kind, path, progress), verify=True)
    return Dataset(path, trip_roles(pq.read_schema(path)))


def trip_roles(schema: pa.Schema) -> dict[Role, str]:
    fields = by_lower_name(schema)
    return {
        role: fields[best].name
        for role, candidates in ROLE_COLUMNS.items()
        if (best := next((name for name in candidates if name in fields), None))
    }


def _join(months: list[Path], kind: str, path: Path, progress: Progress) -> None:
    require_space(path.parent, 2 * sum(map(size_of, months)), "the prepared table")
    renames = EARLY_YELLOW_NAMES if kind == "yellow" else {}

    def modern(schema: pa.Schema) -> pa.Schema:
        return pa.schema(_typed(renames.get(f.name, f.name), f.type) for f in schema)

    unified = unify_schemas(modern(pq.read_schema(month)) for month in months)
    # A column that is empty in every month has no type. In other months these hold numbers.
    schema = pa.schema(f.with_type(pa.float64()) if f.type == pa.null() else f for f in unified)

    def batches() -> Iterator[pa.RecordBatch]:
        for number, month in enumerate(months):
            progress("Joining months", number / len(months))
            try:
                for batch in pq.ParquetFile(month).iter_batches(BATCH_ROWS):
                    yield conform(batch.rename_columns(modern(batch.schema).names), schema, month)
            except (pa.ArrowException, OSError) as error:
                raise UserError(
                    f"Can't read every value of {month.name} ({error}). Leave that month out, or "
                    f"delete {month} and its .sha256 file to download it again."
                ) from error

    if not any(pq.read_metadata(month).num_rows for month in months):
        raise UserError("These months hold no trips. Choose others.")
    write_table(path, schema, batches())


def _typed(name: str, kind: pa.DataType) -> pa.Field:
    """The earliest months hold their times as text."""
    return pa.field(
        name, pa.timestamp("us") if is_text(kind) and name.endswith("_datetime") else kind
    )
