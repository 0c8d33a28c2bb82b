"""Generated trips with the schema, order, correlations and dirt of yellow taxis in early 2024.

The weights in this package summarise the NYC Taxi and Limousine Commission's trip records.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pyarrow as pa

from ..draws import Draws, Ints
from .money import charge
from .trips import drive

_MONEY = (
    *("fare_amount", "extra", "mta_tax", "tip_amount", "tolls_amount", "improvement_surcharge"),
    *("total_amount", "congestion_surcharge", "Airport_fee"),
)
SCHEMA = pa.schema(
    {
        "VendorID": pa.int32(),
        "tpep_pickup_datetime": pa.timestamp("us"),
        "tpep_dropoff_datetime": pa.timestamp("us"),
        "passenger_count": pa.int64(),
        "trip_distance": pa.float64(),
        "RatecodeID": pa.int64(),
        "store_and_fwd_flag": pa.large_string(),
        "PULocationID": pa.int32(),
        "DOLocationID": pa.int32(),
        "payment_type": pa.int64(),
    }
    | dict.fromkeys(_MONEY, pa.float64())
)
UNKNOWN_IN_FLEX_FARES = (
    *("passenger_count", "RatecodeID", "store_and_fwd_flag"),
    *("congestion_surcharge", "Airport_fee"),
)
BATCH_ROWS = 131_072
TRIPS_BY_HOUR = (
    *(288, 194, 135, 90, 57, 67, 137, 268, 369, 420, 458, 496),
    *(534, 563, 603, 620, 640, 699, 732, 633, 570, 574, 509, 392),
)
TRIPS_BY_WEEKDAY = (82, 95, 102, 109, 105, 108, 90)
REFUND_SHARE = 0.013


@dataclass(frozen=True)
class Month:
    start: date
    days: int
    trips: int
    flex_permille: int  # Flex Fare trips, payment type 0, come as a second pass through the month
    strays: dict[int, str]  # dates from wrong clocks, by their place in the month in thousandths


MONTHS = (
    Month(
        date(2024, 1, 1),
        31,
        2_964_624,
        47,
        {
            18: "2002-12-31",
            19: "2002-12-31",
            180: "2009-01-01",
            730: "2009-01-01",
            790: "2009-01-01",
        },
    ),
    Month(date(2024, 2, 1), 29, 3_007_526, 62, {270: "2008-12-31", 280: "2009-01-01"}),
    Month(date(2024, 3, 1), 31, 3_582_628, 119, {560: "2002-12-31", 570: "2002-12-31"}),
)


def generate(rows: int, seed: int) -> Iterator[pa.RecordBatch]:
    month_ends = _ends(rows, [month.trips for month in MONTHS])
    for month, month_rows in zip(MONTHS, np.diff(month_ends, prepend=0).tolist(), strict=True):
        flex_rows = month_rows * month.flex_permille // 1000
        for flex, pass_rows in ((False, month_rows - flex_rows), (True, flex_rows)):
            hour_ends = _ends(pass_rows, _hour_weights(month))
            strays = {} if flex or pass_rows < 1000 else month.strays
            for first in range(0, pass_rows, BATCH_ROWS):
                row = np.arange(first, min(first + BATCH_ROWS, pass_rows))
                hour = _hours_since_1970(month.start) + np.searchsorted(hour_ends, row, "right")
                wrong_hour = {
                    pass_rows * place // 1000 - first: _hours_since_1970(day) + 23
                    for place, day in strays.items()
                }
                draws = Draws(len(row), seed, month.start.month, flex, first)
                yield _batch(draws, hour, flex, wrong_hour)


def _batch(draws: Draws, hour: Ints, flex: bool, wrong_hour: dict[int, int]) -> pa.RecordBatch:
    trips = drive(draws, hour, flex)
    payment_type, cents = charge(draws, trips, flex)

    # A refund is a copy of the next trip with every amount negative.
    row = np.arange(draws.rows)
    refund = draws.chance(REFUND_SHARE / 0.75) & np.roll(trips.vendor == 2, -1) & (row < row[-1])
    refund &= ~np.roll(refund, -1)
    source = row + refund
    disputed = refund | np.roll(refund, 1)
    if not flex:
        payment_type = np.where(disputed, draws.choice({4: 58, 2: 26, 3: 16}), payment_type)
    cents["total_amount"] -= cents["tip_amount"] * disputed
    cents["tip_amount"] *= ~disputed

    pickup = trips.pickup[source]
    for stray, stray_hour in wrong_hour.items():
        if 0 <= stray < draws.rows:
            pickup[stray] = stray_hour * 3600 + pickup[stray] % 3600

    columns = {
        "VendorID": trips.vendor[source],
        "tpep_pickup_datetime": pickup * 1_000_000,
        "tpep_dropoff_datetime": (pickup + trips.seconds[source]) * 1_000_000,
        "passenger_count": trips.passengers[source],
        "trip_distance": trips.reported_distance[source] / 100,
        "RatecodeID": trips.rate_code[source],
        "store_and_fwd_flag": pa.array(["N", "Y"]).take(trips.forwarded[source].astype(np.int8)),
        "PULocationID": trips.origin[source],
        "DOLocationID": trips.destination[source],
        "payment_type": payment_type[source],
    } | {name: cents[name][source] * np.where(refund, -1, 1) / 100 for name in _MONEY}
    if flex:
        columns |= dict.fromkeys(UNKNOWN_IN_FLEX_FARES, pa.nulls(draws.rows))
    return pa.record_batch([pa.array(columns[f.name]).cast(f.type) for f in SCHEMA], SCHEMA)


def _hour_weights(month: Month) -> list[int]:
    days = (month.start + timedelta(day) for day in range(month.days))
    return [TRIPS_BY_WEEKDAY[day.weekday()] * trips for day in days for trips in TRIPS_BY_HOUR]


def _ends(rows: int, weights: list[int]) -> Ints:
    """Where each part ends when `rows` are shared out by weight."""
    totals = np.cumsum(weights, dtype=np.int64)
    return totals * rows // totals[-1]


def _hours_since_1970(day: date | str) -> int:
    return int(np.datetime64(day, "h").astype(np.int64))
