import itertools
import json
import math
import shlex
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as encryption
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import command

import layoutbench
from layoutbench import UserError
from layoutbench.cases.facts import GroupsToRead
from layoutbench.data.dataset import Dataset
from layoutbench.inspection.remarks import remarks
from layoutbench.layouts.parquet import Parquet
from layoutbench.parquet.predicates import Predicate
from layoutbench.storage.location import Location


def written(folder, columns, **options):
    pq.write_table(pa.table(columns), folder / "file.parquet", **options)
    return folder / "file.parquet"


def test_the_terminal_view_and_json(dataset, tmp_path):
    path = Parquet(groups=10, page_index=True, bloom_filters=("PULocationID",)).store(dataset).path
    day = "tpep_pickup_datetime >= '2024-02-13' AND tpep_pickup_datetime < DATE '2024-02-14'"
    text = command(tmp_path, "inspect", path, "--where", day).stdout
    assert "200,000 rows, 19 columns, 10 row groups" in text
    assert "rule out 7 of 10 row groups" in text
    assert "suspiciously wide range of tpep_pickup_datetime: 8" in text
    found = json.loads(command(tmp_path, "inspect", path, "--json", "--pages").stdout)
    assert (found["rows"], len(found["row_groups"]), found["page_versions"]) == (200_000, 10, [1])
    assert found["footer_bytes"] == int.from_bytes(path.read_bytes()[-8:-4], "little")
    zone = found["columns"][7]
    assert (zone["least"], zone["page_index"], zone["bloom_filter"], zone["codecs"]) == (
        "1",
        True,
        True,
        ["ZSTD"],
    )
    assert [(p["type"], p["encoding"]) for p in found["row_groups"][0]["pages"][7]] == [
        ("dictionary", "PLAIN"),
        ("data v1", "RLE_DICTIONARY"),
    ]


def test_pages_add_up_in_the_formats_own_test_files(shared):
    opened = 0
    for path in sorted((shared / "inputs/parquet-testing").glob("*.parquet")):
        try:
            pq.ParquetFile(path)
        except pa.ArrowException, OSError:
            with pytest.raises(UserError):
                layoutbench.inspect(path)
            continue
        opened += 1
        for group in layoutbench.inspect(path, pages=True).row_groups:
            assert [
                sum(page.bytes for page in chunk) for chunk in group.pages
            ] == group.column_bytes, path
    assert opened > 30


VALUES = {
    "i": (pa.int8(), st.integers(-3, 3)),
    "u": (pa.uint64(), st.sampled_from([0, 1, 2**63 - 1, 2**63, 2**63 + 1])),
    "f": (pa.float64(), st.sampled_from([-1.5, -0.0, 0.0, 0.1, 2.5, math.inf, math.nan])),
    "h": (pa.float32(), st.sampled_from([0.1, 0.7, 3.0, math.nan])),
    "d": (
        pa.decimal128(9, 2),
        st.sampled_from([Decimal("-1.25"), Decimal("0.10"), Decimal("7.00")]),
    ),
    "s": (pa.string(), st.sampled_from(["", "a", "it's", "z", "é", "B"])),
    "t": (
        pa.timestamp("ms"),
        st.sampled_from([datetime(1969, 12, 31), datetime(2024, 1, 1, 12), datetime(3019, 1, 1)]),
    ),
    "day": (pa.date32(), st.sampled_from([date(1960, 1, 1), date(2024, 1, 1), date(2024, 1, 2)])),
    "b": (pa.bool_(), st.booleans()),
    "raw": (pa.binary(), st.sampled_from([b"", b"a", b"\xaa", b"\xaa\x00"])),
}
# As they are written in SQL: those that DuckDB reads otherwise than their text suggests.
ODD_LITERALS = {
    "i": ["'1.4'", "'-2.5'", "1.5"],
    "u": ["9223372036854775808e0"],
    "f": ["'NaN'", "'inf'"],
    "h": ["'NaN'"],
    "d": ["'0.104'", "1e-1"],
    "t": [
        "'2024-01-01 12:00:00+02:00'",
        "TIMESTAMP '2024-01-01 12:00:00-02:00'",
        "'2024-01-01 12:00:00.0000004'",
    ],
    "day": ["'2024-01-01 12:00'", "'2024-01-01 23:00:00-05:00'", "TIMESTAMP '2024-01-01 12:00'"],
    "raw": [r"'\xAA'", "'a'"],
}


@st.composite
def comparisons(draw):
    name = draw(st.sampled_from(list(VALUES)))
    finite = VALUES[name][1].filter(
        lambda value: not isinstance(value, float) or math.isfinite(value)
    )
    a, b = (draw(finite) for _ in range(2))
    a, b = (
        "'" + str(v).replace("'", "''") + "'" if isinstance(v, str | date) else v for v in (a, b)
    )
    if name == "raw" or (name in ODD_LITERALS and draw(st.booleans())):
        a = b = draw(st.sampled_from(ODD_LITERALS[name]))
    sign = draw(st.sampled_from(["=", "!=", "<", "<=", ">", ">="]))
    forms = [
        f"{name} {sign} {a}",
        f"{a} {sign} {name}",
        f"{name} BETWEEN {a} AND {b}",
        f"{name} NOT IN ({a}, {b})",
    ]
    return draw(st.sampled_from([*forms, f"{name} IS NULL", f"{name} IS NOT NULL"]))


FILTERS = st.recursive(
    comparisons(),
    lambda inner: (
        inner.map("NOT ({})".format)
        | st.builds("({} {} {})".format, inner, st.sampled_from(["AND", "OR"]), inner)
    ),
    max_leaves=4,
)
ROWS = st.lists(
    st.fixed_dictionaries({name: st.none() | values for name, (_, values) in VALUES.items()}),
    min_size=1,
    max_size=8,
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(rows=ROWS, where=FILTERS)
def test_where_never_rules_out_a_match(tmp_path_factory, rows, where):
    table = pa.Table.from_pylist(
        rows, pa.schema({name: kind for name, (kind, _) in VALUES.items()})
    )
    path = written(tmp_path_factory.getbasetemp(), table, row_group_size=2)
    matches = duckdb.from_arrow(table).select(where).fetchall()
    assert {n // 2 for n, (match,) in enumerate(matches) if match} <= set(
        layoutbench.inspect(path, where=where).where.kept
    )


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("n > 2", [1]),
        ("NOT N >= 2", [0]),
        ("n IN (1, 9) OR n IS NULL", [0]),
        ("x > 2", [0, 1]),
        ("x > 2 AND x < 9", [1]),
        ("\"a b\" < '2024-01-01 03:00'", [0]),
        ("\"a b\" < '2024-01-01 03:00+00:00'", [0, 1]),
    ],
)
def test_where_rules_out_what_it_can(tmp_path, where, kept):
    times = pa.array(
        [datetime(2024, 1, 1, hour) for hour in range(4)], pa.timestamp("ns", "Europe/Paris")
    )
    path = written(
        tmp_path, {"n": [1, 2, 3, 4], "x": [1.0, 2, 3, 4], "a b": times}, row_group_size=2
    )
    assert layoutbench.inspect(path, where=where).where.kept == kept


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("m = 1", "No column is called m"),
        ("n >", "Can't read"),
        ("", "Can't read"),
        ("n + 1 > 2", "can't answer"),
        ("n = 'x'", "no value for n"),
    ],
)
def test_a_bad_filter_is_explained(tmp_path, where, cause):
    with pytest.raises(UserError, match=cause):
        layoutbench.inspect(written(tmp_path, {"n": [1]}), where=where)


@pytest.mark.parametrize(
    ("rows", "options", "remark"),
    [
        (100, {}, None),
        (100, {"write_statistics": False}, "Statistics are missing for n"),
        (100, {"row_group_size": 10}, "tiny"),
        (3000, {"row_group_size": 1}, "outsized"),
        (2_100_000, {"row_group_size": 3_000_000, "use_dictionary": False}, "huge"),
        (200_000, {}, "overflowed in n"),
    ],
)
def test_remarks(tmp_path, rows, options, remark):
    path = written(tmp_path, {"n": range(rows)}, **options)
    found = list(remarks(layoutbench.inspect(path), path))
    assert remark in found[-1].text if remark else not found


@pytest.mark.parametrize("options", [{"write_statistics": False}, {"row_group_size": 10}])
def test_a_remarks_command_mends_it(tmp_path, options):
    path = written(tmp_path, {"n": range(100)}, **options).rename(tmp_path / "it's mine.parquet")
    (remark,) = remarks(layoutbench.inspect(path), path)
    command(tmp_path, *shlex.split(remark.command)[1:])
    mended = tmp_path / "it's mine-2.parquet"
    assert not list(remarks(layoutbench.inspect(mended), mended))


@pytest.mark.parametrize("name", ODD_LITERALS)
def test_where_reads_a_literal_as_duckdb_does(tmp_path, name):
    values = {
        "i": [1, -3, 2],
        "u": [2**63 + 1],
        "f": [math.nan, 1.0],
        "h": [math.nan, 1.0],
        "d": [Decimal("0.10")],
        "t": [datetime(2024, 1, 1, 12)],
        "day": [date(2024, 1, 1)],
        "raw": [b"\xaa", b"a"],
    }
    table = pa.table({name: pa.array(values[name], VALUES[name][0])})
    path = written(tmp_path, table, row_group_size=1)
    for literal, sign in itertools.product(ODD_LITERALS[name], ["=", "!=", "<", "<=", ">", ">="]):
        where = f"{name} {sign} {literal}"
        matches = duckdb.from_arrow(table).select(where).fetchall()
        kept = layoutbench.inspect(path, where=where).where.kept
        assert {n for n, (match,) in enumerate(matches) if match} <= set(kept), where


def test_a_folders_summary_is_no_damaged_file(tmp_path):
    table, footers = pa.table({"n": range(100), "part": [1, 2] * 50}), []
    pq.write_to_dataset(table, tmp_path, ["part"], metadata_collector=footers)
    pq.write_metadata(table.schema.remove(1), tmp_path / "_metadata", footers)
    printed = command(tmp_path, "inspect", "_metadata", "--pages").stdout
    assert "100 rows" in printed
    assert "its rows are in other files (2)" in printed


def test_a_filter_on_a_folder_names_the_column_that_no_file_has(tmp_path):
    pq.write_table(pa.table({"n": [1], "old": [1]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"n": [2]}), tmp_path / "b.parquet")
    assert layoutbench.inspect(tmp_path, where="old = 1").where.files == 1
    with pytest.raises(UserError, match="No column is called nope"):
        layoutbench.inspect(tmp_path, where="old = 1 AND nope = 1")


def test_a_time_without_an_offset_is_in_its_columns_zone(tmp_path):
    hours = pa.array([0, 9 * 3_600_000], pa.timestamp("ms", "+09:00"))
    path = written(tmp_path, {"sold": hours}, row_group_size=1)
    assert layoutbench.inspect(path, where="sold = '1970-01-01 09:00'").where.kept == [0]


class KeepsNoSecrets(encryption.KmsClient):
    def __init__(self, config):
        super().__init__()

    def wrap_key(self, key, name):
        return key.hex()


@pytest.mark.parametrize("readable_footer", [False, True])
def test_an_encrypted_file_is_named(tmp_path, readable_footer):
    config = encryption.EncryptionConfiguration(
        footer_key="k", column_keys={"k": ["n"]}, plaintext_footer=readable_footer
    )
    properties = encryption.CryptoFactory(KeepsNoSecrets).file_encryption_properties(
        encryption.KmsConnectionConfig(), config
    )
    path = written(tmp_path, {"n": [1]}, encryption_properties=properties)
    assert "is encrypted" in command(tmp_path, "inspect", path, status=2).stderr


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-20], "cut off"),
        (lambda data: b"a,b\n1,2\n", "not a Parquet file"),
        (lambda data: b"", "it is empty"),
        (lambda data: data[:-300] + bytes(292) + data[-8:], "footer .* is damaged"),
        (lambda data: data[:4] + b"\xff" * 20 + data[24:], "page header at byte 4"),
    ],
)
def test_a_broken_file_is_named(tmp_path, spoil, cause):
    path = written(tmp_path, {"n": range(9)})
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(UserError, match=cause):
        layoutbench.inspect(path)


def test_names_stay_text_on_the_page_and_in_the_terminal(tmp_path):
    path = written(tmp_path, {"<script>$a$": [1], "\x1b[2J{0}": ["\x1b[2J"]})
    assert "\x1b" not in command(tmp_path, "inspect", path).stdout
    command(tmp_path, "inspect", path, "--html", "out.html")
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert ("<script>" in page, "&lt;script&gt;$a$" in page, "<svg" in page) == (False, True, True)
    assert "would replace" in command(tmp_path, "inspect", path, "--html", path, status=2).stderr


@pytest.mark.parametrize(
    ("operator", "value", "kept"),
    [
        ("=", 1.5, [0, 1, 2]),
        ("=", 9.0, [2]),
        ("<", 1.0, [2]),
        ("<=", 1.0, [0, 2]),
        (">=", 9.0, [0, 1, 2, 4]),  # any group of numbers may hold a NaN, which is greater
    ],
)
def test_facts_and_where_agree_on_nan_and_on_groups_of_nulls(tmp_path, operator, value, kept):
    groups = [[1.0, 2.0], [1.5, math.nan], [math.nan, math.nan], [None, None], [None, 5.0]]
    path = written(tmp_path, {"x": list(itertools.chain(*groups))}, row_group_size=2)
    assert layoutbench.inspect(path, where=f"x {operator} {value}").where.kept == kept
    fact, stored = GroupsToRead((Predicate("x", operator, value),)), Parquet().at(Location.of(path))
    assert fact.read(stored, Parquet(), Dataset(path, {}))[0] == len(kept)
