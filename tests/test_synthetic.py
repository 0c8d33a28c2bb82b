"""The generated trips against the facts of yellow taxis in January 2024."""

import hashlib

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from layoutbench.data.sources import GENERATOR_VERSION
from layoutbench.data.synthetic import SCHEMA, generate


def table(rows, seed=2024):
    return pa.Table.from_batches(generate(rows, seed))


@pytest.fixture(scope="module")
def quarter():
    return table(2_000_000).to_pandas()


@pytest.fixture(scope="module")
def january(quarter):
    return quarter[: len(quarter) * 2_964_624 // 9_554_778]


def test_the_rows_never_change_under_one_version():
    digest = hashlib.sha256(repr(table(3000).to_pylist()).encode()).hexdigest()
    assert (GENERATOR_VERSION, digest[:16]) == (1, "d9cc1a452bca49c6")
    assert table(3000, seed=1) != table(3000)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(1, 5000))
def test_any_number_of_rows(rows):
    generated = table(rows)
    assert (len(generated), generated.schema) == (rows, SCHEMA)


@pytest.mark.parametrize(
    ("column", "counts"),
    [
        ("VendorID", {1: 729_732, 2: 2_234_632}),
        ("payment_type", {0: 140_162, 1: 2_319_046, 2: 439_191, 3: 19_597, 4: 46_628}),
        ("passenger_count", {0: 31_465, 1: 2_188_739, 2: 405_103, 3: 91_262, 6: 22_353}),
        ("RatecodeID", {1: 2_663_350, 2: 98_713, 3: 7_954, 4: 6_365, 5: 19_410, 99: 28_663}),
        ("store_and_fwd_flag", {"N": 2_813_126, "Y": 11_336}),
    ],
)
def test_counts(january, column, counts):
    scaled = january[column].value_counts() * 2_964_624 / len(january)
    assert {value: scaled[value] for value in counts} == pytest.approx(counts, rel=0.08)


def test_means_and_medians(january):
    minutes = (january.tpep_dropoff_datetime - january.tpep_pickup_datetime).dt.total_seconds() / 60
    means = [january[column].mean() for column in ("fare_amount", "tip_amount", "total_amount")]
    found = [*means, january.trip_distance.median(), minutes.median()]
    assert found == pytest.approx([18.18, 3.34, 26.80, 1.68, 11.6], rel=0.03)


def test_zones(january):
    shares = january.PULocationID.value_counts(normalize=True).to_numpy()
    found = [len(shares), shares[:10].sum(), shares[:50].sum()]
    assert found == pytest.approx([260, 0.38, 0.94], rel=0.04)


def test_order(january):
    trips = january[january.payment_type != 0]
    seconds = trips.tpep_pickup_datetime.to_numpy().astype("datetime64[s]").astype(int)
    steps, hours = np.diff(seconds), (trips.tpep_pickup_datetime.dt.floor("h"))
    found = [
        (steps < 0).mean(),
        np.median(abs(steps)),
        (trips.VendorID == trips.VendorID.shift()).mean(),
        (trips.PULocationID == trips.DOLocationID.shift()).mean(),
    ]
    assert found == pytest.approx([0.43, 1175, 0.78, 0.23], rel=0.05)
    hours = hours.astype("int64")
    assert (hours == hours.rolling(21, center=True).median()).mean() == pytest.approx(
        0.992, abs=0.002
    )


def test_each_month_ends_with_a_second_pass_of_nulls(quarter):
    flex = quarter.payment_type == 0
    assert (flex != flex.shift(fill_value=False)).sum() == 5
    assert quarter.RatecodeID.isna().equals(flex)
    assert quarter[flex].tpep_pickup_datetime.dt.date.nunique() >= 91
    assert flex.mean() == pytest.approx(0.0787, abs=0.001)


def test_dirt(quarter):
    assert (quarter.tpep_pickup_datetime.dt.year < 2010).sum() == 9
    negative = quarter.fare_amount < 0
    assert negative.mean() == pytest.approx(0.013, abs=0.001)
    assert (quarter.fare_amount == -quarter.fare_amount.shift(-1))[negative].all()


def test_money(january):
    paid = january[january.fare_amount > 0]
    cents = (paid.fare_amount * 100).round()
    assert ((cents[paid.RatecodeID == 1] - 300) % 70 == 0).all()
    assert (cents[paid.RatecodeID == 2] == 7000).all()
    assert ((paid.trip_distance[paid.VendorID == 1] * 100).round() % 10 == 0).mean() > 0.999
    card = paid[paid.payment_type == 1]
    fifth = abs(card.tip_amount - 0.2 * (card.total_amount - card.tip_amount)) < 0.05
    assert fifth.mean() == pytest.approx(0.5, abs=0.05)
