from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from support import command, exported

import layoutbench
from layoutbench import UserError
from layoutbench.data.roles import Role


@pytest.fixture
def fetch_months(tmp_path, monkeypatch):
    monkeypatch.setenv("LAYOUTBENCH_TLC_MIRROR", str(tmp_path))
    (tmp_path / "trip-data").mkdir()

    def fetch(kind, *months):
        for number, columns in enumerate(months, 1):
            name = f"{kind}_tripdata_2020-0{number}.parquet"
            pq.write_table(pa.table(columns), tmp_path / "trip-data" / name)
        return layoutbench.fetch(f"tlc:{kind}:2020-01..2020-0{len(months)}", workspace=tmp_path)

    return fetch


def test_months_with_different_schemas_keep_every_value(fetch_months):
    dataset = fetch_months(
        "yellow",
        {"VendorID": [2**40], "airport_fee": [1.25], "count": [1.5], "toll": [None], "no": [None]},
        {
            "Airport_fee": [-1.0],
            "VendorID": pa.array([1], "int32"),
            "count": [2],
            "toll": [3.5],
            "new": ["x"],
        },
    )
    assert dataset.table().to_pydict() == {
        "VendorID": [2**40, 1],
        "Airport_fee": [1.25, -1.0],
        "count": [1.5, 2.0],
        "toll": [None, 3.5],
        "no": [None, None],
        "new": [None, "x"],
    }


def test_early_yellow_months_join_later_ones(fetch_months):
    dataset = fetch_months(
        "yellow",
        {
            "Trip_Pickup_DateTime": ["2009-01-04 02:52:00"],
            "Fare_Amt": [8.9],
            "Payment_Type": ["CASH"],
        },
        {"tpep_pickup_datetime": [datetime(3019, 1, 1)], "fare_amount": [3.0], "payment_type": [1]},
    )
    assert dataset.table().to_pydict() == {
        "tpep_pickup_datetime": [datetime(2009, 1, 4, 2, 52), datetime(3019, 1, 1)],
        "fare_amount": [8.9, 3.0],
        "payment_type": ["CASH", "1"],
    }
    assert dataset.roles[Role.MEASURE] == "fare_amount"


def test_a_value_that_widening_would_change_is_refused(fetch_months):
    with pytest.raises(UserError, match=r"every value of .*green_tripdata_2020-01"):
        fetch_months("green", {"id": [2**60 + 1]}, {"id": [0.5]})


@pytest.mark.slow
def test_the_suites_run_on_trips_without_fares(fetch_months, tmp_path):
    days = [datetime(2020, 1, 1 + n % 28) for n in range(499)] + [datetime(3019, 1, 1)]
    fetch_months(
        "fhv",
        {
            "dispatching_base_num": ["B1", "B,2", "", None, "NA"] * 100,
            "pickup_datetime": days,
            "PUlocationID": [None, 7.0, 8.0, 9.0] * 125,
            "DOlocationID": [1.0, None, 3.0, 4.0] * 125,
            "SR_Flag": [None] * 500,
        },
    )
    command(
        tmp_path, "run", "tlc:fhv:2020-01", "--quick", "--suite", "formats", "--suite", "databases"
    )
    assert {row["status"] for row in exported(tmp_path)} <= {"ok", "skipped"}


def test_the_real_green_months(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("LAYOUTBENCH_TLC_MIRROR", str(shared / "tlc"))
    table = layoutbench.fetch("tlc:green:2023-01..2025-07", workspace=tmp_path).table()
    assert len(table) == 1_798_890
    assert round(pc.sum(table["fare_amount"]).as_py(), 2) == 32_826_942.73
    assert pc.count(table["cbd_congestion_fee"]).as_py() == 347_788
    months = sorted((shared / "tlc/trip-data").iterdir())
    pickups = [chunk for m in months for chunk in pq.read_table(m)["lpep_pickup_datetime"].chunks]
    assert table["lpep_pickup_datetime"].equals(pa.chunked_array(pickups))
