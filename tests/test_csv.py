"""CSV files as people save them: the clean file's table, or a refusal that says what to do."""

import bz2
import csv
import gzip
import io
import lzma
import random
import re
import shlex
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import layoutbench
from layoutbench import UserError

CLEAN = "id,when,amount,city\n1,2024-01-05 10:30:00,1234.5,Oslo\n2,2024-02-15 18:00:00,-2.25,Zürich\n3,2024-03-01 00:00:00,,Lima\n"
TABLE = pa.table(
    {
        "id": [1, 2, 3],
        "when": [datetime(2024, 1, 5, 10, 30), datetime(2024, 2, 15, 18), datetime(2024, 3, 1)],
        "amount": [1234.5, -2.25, None],
        "city": ["Oslo", "Zürich", "Lima"],
    }
)
HEADER, *ROWS = CLEAN.splitlines()
SEMICOLONS = CLEAN.replace(",", ";")


def with_times(form):
    text = CLEAN
    for time in TABLE["when"].to_pylist():
        text = text.replace(str(time), f'"{time:{form}}"')
    return text


SAME = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "points between thousands": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "commas between thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("Oslo\n", "Oslo\r\n"),
    "blank rows": "\n" + CLEAN.replace("Oslo\n", "Oslo\n\n  \n,,,\n") + "\n",
    "title": "Sales 2024\n\n" + CLEAN,
    "title from a spreadsheet": "Sales 2024,,,\r\n,,,\r\n" + CLEAN,
    "title, mark and decimal commas": "\ufeffSales, 2024\n" + SEMICOLONS.replace(".", ","),
    "separator after every line": CLEAN.replace("\n", ",\n"),
    "surplus separators": "\n".join([HEADER, *(row + ",," for row in ROWS)]),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "comments": "# from a logger, at 1,5 Hz, v2\n# units: none, time, EUR, none\n" + CLEAN,
    "NA": CLEAN.replace(",,", ",NA,"),
    "day first": with_times("%d/%m/%Y %H:%M"),
    "dots": with_times("%d.%m.%Y %H:%M:%S"),
    "month first": with_times("%m/%d/%Y %H:%M:%S"),
    "AM and PM": with_times("%m/%d/%Y %I:%M %p"),
    "month's name": with_times("%b %d, %Y %H:%M"),
    "year first": with_times("%Y/%m/%d %H:%M:%S"),
}


@pytest.mark.parametrize("form", SAME)
def test_an_ordinary_file_gives_the_clean_table(take, form):
    assert take(SAME[form]).table() == TABLE


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        ("gz", gzip.compress),
        ("zst", zstandard.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
    ],
)
def test_compressed_files_are_read_unless_cut_off(take, suffix, pack):
    packed = pack(CLEAN.encode())
    assert take(packed, f"whole.CSV.{suffix}").table() == TABLE
    with pytest.raises(UserError, match="Check that it is whole"):
        take(packed[:-12], f"cut.csv.{suffix}")


MANY = "a,b\n" + "1,2\n" * 30_000


@pytest.mark.parametrize(
    ("content", "cause", "settings", "last_row"),
    [
        (
            "d\n01/02/2024\n03/04/2024\n",
            "day or the month",
            ["date_format=%m/%d/%Y"],
            [date(2024, 3, 4)],
        ),
        (
            "d,n\n01/02/24,1\n13/04/24,2\n",
            "four-digit year",
            ["date_format=%d/%m/%y"],
            [date(2024, 4, 13), 2],
        ),
        ('a,b\n"1,234",x\n"5,678",y\n', "decimal mark", ["decimal=."], [5678, "y"]),
        ('a,b\n"1,5",x\n"2,5",y\n', "decimal mark", ["decimal=,"], [2.5, "y"]),
        ("a,b\n1,x\n2,y\n?,z\n", r"row 3 .* is '\?'", ["null=?"], [None, "z"]),
        ("a,b\n1,2\n3,4\nRest,6\n", "'Rest'", ["text=a"], ["Rest", 6]),
        ("a,b\nx,2\ny,4\nTotal,6\n", "looks like totals", ["footer=0"], ["Total", 6]),
        ('a;b;c\nx;y;2\n;"GRAND TOTAL:";2\r\n;;\n', "like totals", ["footer=1"], ["x", "y", 2]),
        ("a;b\nx;1.200\ny;950\nz;12.500\n", "decimal mark", ["decimal=,"], ["z", 12_500]),
        ("a,b\n5%,$3\n6%,$4\n", "'5%'", ["text=*"], ["6%", "$4"]),
        ("n,t\n1,2024-07-01 10:00:00 BST\n", "BST", ["text=t"], [1, "2024-07-01 10:00:00 BST"]),
        ("a,b,,,\nc,d,e,f,g\nh,i,j,k,l\n", "below a title", ["skip=0"], list("hijkl")),
        ("1,2.5\n3,4.5\n", "Line 1 .* not like a header", ["header=no"], [3, 4.5]),
        ("a,b,c\n1,2\n3,4,5\n6,7\n", "Line 2 .* 2 fields", ["pad=yes"], [6, 7, None]),
        (MANY + "3", "Line 30,002 .* 1 field,", ["pad=yes"], [3, None]),
        ('a,b\n1,"x\n2,y\n', "line 2 .* quote", ["quote=none"], [2, "y"]),
        (
            "a,b\n1,Zürich\n".encode("cp1252"),
            "not text in UTF-8",
            ["encoding=cp1252"],
            [1, "Zürich"],
        ),
        (
            "a\tb\n1\tZürich\n".encode("utf-16"),
            "not text in UTF-8",
            ["encoding=utf-16"],
            [1, "Zürich"],
        ),
        ("name\nSmith, J\nDoe, K\n", "below a title", ["delimiter=;"], ["Doe, K"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_ambiguous_file_is_refused_until_an_option_settles_it(
    take, content, cause, settings, last_row
):
    with pytest.raises(UserError, match=cause):
        take(content)
    assert list(take(content, csv=settings).table().to_pylist()[-1].values()) == last_row


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (MANY + "3,4,5\n6,7\n", "Line 30,002 .* 3 fields"),
        ("a,b\nx,y\nz,w,v\n", "Line 3 .* 3 fields"),
        ("a,b\nr1,1,2\nr2,3,4\n", "Line 2 .* 3 fields"),
        ("a,a\n1,2\n", "two columns named 'a'"),
        ("d,n\n2024-01-01,1\n2024-01-02,2\n2024-02-30,3\n", "2024-02-30"),
        ("", "empty"),
        ("\n\n", "no header"),
        (b"PK\x03\x04 a workbook", "save it as CSV"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_file_is_refused_with_the_cause(take, content, cause):
    with pytest.raises(UserError, match=cause):
        take(content)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["7"] * 25_000 + ["007"], ["7", "007"]),
        (["1"] * 25_000 + ["0.3"], [1.0, 0.3]),
        (["1" * 25, "2" * 25], [Decimal("1" * 25), Decimal("2" * 25)]),
        (["1"] * 3_000 + ["0x11"], ["1", "0x11"]),
        (
            ["2024-01-01 10:00:00"] * 3_000 + ["2024-01-01 10:00:00 PM"],
            [datetime(2024, 1, 1, 10), datetime(2024, 1, 1, 22)],
        ),
        (
            [""] * 3_000 + ["2024-01-01 10:00:00+02:00"],
            [None, datetime(2024, 1, 1, 8, tzinfo=UTC)],
        ),
        (["+4912345", "+4954321"], ["+4912345", "+4954321"]),
        (["192.168.100.200", "172.160.100.100"], ["192.168.100.200", "172.160.100.100"]),
        (["536365", "536366", "C536379"], ["536366", "C536379"]),
        (["DE", "FR", "NA"], ["FR", "NA"]),
        (["1.5"] * 25_000 + ["1_0.5", "x1"], ["1_0.5", "x1"]),
        (["1"] * 25_000 + [str(2**63)], [Decimal(1), Decimal(2**63)]),
        (
            ["2024-01-01"] * 25_000 + ["2024-01-01 10:00"],
            [datetime(2024, 1, 1), datetime(2024, 1, 1, 10)],
        ),
        (["1.5", "1e300"], [1.5, 1e300]),
        (["true", "FALSE"], [True, False]),
        (['""', ""], ["", None]),
        (['"top\nbottom"', '"say ""hi"""'], ["top\nbottom", 'say "hi"']),
        (
            ["2024-01-01", "2024-01-02 12:30:00"],
            [datetime(2024, 1, 1), datetime(2024, 1, 2, 12, 30)],
        ),
        (
            ["2024-01-01T02:00:00+02:00", "2024-01-01T00:00:00Z"],
            [datetime(2024, 1, 1, tzinfo=UTC)] * 2,
        ),
    ],
    ids=lambda value: str(value[-1])[:20],
)
def test_no_guess_changes_a_value(take, cells, values):
    table = take("n,x\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells))).table()
    assert table["x"].to_pylist()[-2:] == values


def one_column(*cells):
    return "n,x\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize("beside", [[], ["NA"]], ids=["alone", "with NA"])
@pytest.mark.parametrize(
    "cells",
    [
        ["41E0207", "41E0208", "7E12", "70E11", "5512"],
        ["7E12", "5512"],
        ["1.5", "41E0207"],
        ["1.5", "73E5120"],
        ["1.5", "1.0e999"],
        ["1.5", "1e-999"],
        ["1.5", "1.2345e-322"],
        ["1.5", "12345678901234567"],
        ["1.5", "9007199254740993"],
        ["12345678901.123456789012345678", "12345678901.123456789012345679"],
        ["1.5"] * 3_000 + ["1.000000000000000001"],
        ["1.5", "9007199254740993.0"],
        ["1.5", "1.0000000000000001"],
        ["0.30000000000000004", "0.30000000000000005"],
        ["0.3", "0.30000000000000001"],
        ["1", "1" * 39],
        ["-7", "-007"],
        ['"3.1"', '"3.10"', '"3.2"'],
        [""] * 300 + ['"3.10"'],
        ['"10115"', '"80331"'],
        ['"1,234.5"', '"1,234.000000000000000001"'],
    ],
    ids=lambda cells: cells[-1],
)
def test_text_that_a_number_would_change_stays_text(take, cells, beside):
    found = take(one_column(*cells, *beside)).table()["x"].to_pylist()
    assert found == [cell.strip('"') or None for cell in cells + beside]


@pytest.mark.parametrize("form", ["{!r}", "{:.17g}", "{:.18e}", "{:.6E}", "{:.25f}", "{:g}"])
def test_doubles_stay_doubles_however_they_are_printed(take, form):
    chance = random.Random(0)
    numbers = [chance.uniform(-1, 1) * 10.0 ** chance.randint(-300, 300) for _ in range(500)]
    cells = list(map(form.format, [*numbers, 0.0, 0.1, 1e-5, 1e23, 5e-324, 2.0**-44, 2.0**63]))
    assert take(one_column(*cells)).table()["x"].to_pylist() == list(map(float, cells))


@pytest.mark.parametrize(
    "cells",
    [
        ["2.7570166786964966E25", "1.9999999999999998E23", "2.82879384806159008E17", "4.9E-324"],
        ["9095840.355890243", "4.1008081149220169e-17", "61834711741471907.0"],
        ["-7.549925052807255e-189"],
    ],
    ids=["Java 17", "RapidJSON", "nlohmann"],
)
def test_doubles_need_not_be_printed_with_the_closest_digits(take, cells):
    assert take(one_column(*cells * 2)).table()["x"].to_pylist() == list(map(float, cells * 2))


@pytest.mark.parametrize(
    ("content", "values"),
    [
        (
            one_column("1.50", "1.5", "1e-05", "1.5E+10", "inf"),
            [1.5, 1.5, 1e-5, 1.5e10, float("inf")],
        ),
        (one_column("1e-05", "1e16"), [1e-5, 1e16]),
        (one_column('"1,234.50"', "12.50"), [1234.5, 12.5]),
        (one_column('"12.50"', '"1,234.50"'), [12.5, 1234.5]),
        (one_column('"2024-01-31"'), [date(2024, 1, 31)]),
        ('"n","x"\n"1","1.50"\n"2","2.25"\n', [1.5, 2.25]),
        ('"n","x"\n"1","3.1"\n"2","3.10"\n', ["3.1", "3.10"]),
        ('n,t,x\n1,"a ""b"",\n7","3.10"\n', ["3.10"]),
        ("n;x\na;1,5\nb;1,000000000000000001\n", ["1,5", "1,000000000000000001"]),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_quotes_and_spellings_keep_their_meaning(take, content, values):
    assert take(content).table()["x"].to_pylist() == values


def test_rows_under_comments_may_start_with_a_hash(take):
    table = take("# from a logger\n# units: none, mostly\ncolour,count\n#A0B001,1\n").table()
    assert table.to_pydict() == {"colour": ["#A0B001"], "count": [1]}
    assert take("#,name\n1,Ann\n").table().to_pydict() == {"#": [1], "name": ["Ann"]}


SALES = "id,day,amount\n1,2024-01-01,10\n2,2024-01-02,10\n3,2024-01-03,10\n"
DAYS = [date(2024, 1, n) for n in (1, 2, 3)]
SOLD = {"id": [1, 2, 3], "day": DAYS, "amount": [10] * 3}
THREE = {"n": [0, 1, 2]}


@pytest.mark.parametrize(
    ("content", "table"),
    [
        (SALES + "Total,,30\n", SOLD),
        (SALES + ",Total,30\r\n,,\r\n\r\n", SOLD),
        (SALES + "3 rows exported", SOLD),
        ("a,b\nx,1\ny,2\nTotal,3\n2 rows exported\n", {"a": ["x", "y"], "b": [1, 2]}),
        (SALES + "Total,,30\nMean,,10\n\n3 rows exported\n", SOLD),
        (SALES + "Exported by Ann, Oslo, Norway, today\n", SOLD),
        ("Report,2024\n" + SALES, SOLD),
        ("Sales,by day,in EUR\n\nShop,Oslo,Norway\n" + SALES, SOLD),
        ("Report\nSales,by day,in EUR\n" + SALES, SOLD),
        ("Report\na,b\nx,y\n", {"a": ["x"], "b": ["y"]}),
        ("a,b,c\n1,2\n3,4,5\n", {"a": [1, 3], "b": [2, 4], "c": [None, 5]}),
        ("a,b\n1,2\n?,?\n3,4\n", {"a": [1, None, 3], "b": [2, None, 4]}),
        ("a, b\n1, 2\n2, ?\n3, 4\n", {"a": [1, 2, 3], "b": [2, None, 4]}),
        ("a\n1\n?\nno data\n2\n3\n", {"a": [1, None, None, 2, 3]}),
        (one_column(DAYS[0], "0000-00-00", DAYS[2]), THREE | {"x": [DAYS[0], None, DAYS[2]]}),
        (one_column("01.01.24", "02.01.24", "03.01.24"), THREE | {"x": DAYS}),
        (one_column("01-Jan-24", "02-Jan-24", "03-Jan-24"), THREE | {"x": DAYS}),
        (one_column("01-01-2024", "02-01-2024", "03-01-2024"), THREE | {"x": DAYS}),
        (one_column("1/13/24 8:05"), {"n": [0], "x": [datetime(2024, 1, 13, 8, 5)]}),
        (one_column('"1,5"', "2", "3"), THREE | {"x": [1.5, 2, 3]}),
        (one_column("1", "\uff12", "3"), THREE | {"x": ["1", "\uff12", "3"]}),
        (one_column("5%", "6%", "7%"), THREE | {"x": ["5%", "6%", "7%"]}),
        ('a,b\n1,"x\n2,y\n', {"a": [1, 2], "b": ['"x', "y"]}),
        ("a,b\n1,Zürich\n".encode("cp1252"), {"a": [1], "b": ["Zürich"]}),
        ("2023,2024\n1,2\n", {"2023": [1], "2024": [2]}),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_the_first_setting_that_a_refusal_names_gives_the_table(take, content, table):
    with pytest.raises(UserError) as refusal:
        take(content)
    first = re.search(r"( --csv ('[^']*'|\S+?(?=[,.;]?( |$))))+", str(refusal.value))[0]
    assert take(content, csv=shlex.split(first)[1::2]).table().to_pydict() == table


@pytest.mark.parametrize(
    ("content", "setting", "last_row"),
    [
        ('a,b\n1,"x \\"y\\" z"\n', "escape=\\", [1, 'x "y" z']),
        ("name\nSmith, J\nDoe, K\n", "delimiter=tab", ["Doe, K"]),
        ("#a,b\nc,d\n", "skip=0", ["c", "d"]),
        ("a,b\n1,x\n2\n", "pad=yes", [2, None]),
        ("d\n01/02/2024\n", "date_format=%m/%d/%Y", [date(2024, 1, 2)]),
    ],
)
def test_a_refusal_names_the_other_readings_too(take, content, setting, last_row):
    with pytest.raises(UserError, match=re.escape(setting)):
        take(content)
    assert list(take(content, csv=[setting]).table().to_pylist()[-1].values()) == last_row


def test_a_totals_row_is_not_offered_as_null(take):
    with pytest.raises(UserError, match="line 5, give --csv footer=1") as refusal:
        take(SALES + "Total,,30\n")
    assert "null=" not in str(refusal.value)
    with pytest.raises(UserError, match="footer=2"):
        take(SALES + "Total,,30\n3 rows\n", csv=["footer=1"])
    with pytest.raises(UserError, match="no header"):
        take(SALES, csv=["footer=9"])


@pytest.mark.parametrize(
    ("above", "unit", "below"),
    [
        ("", "x", "\n1\n"),
        ("a,b\n1,", "x", "\n2,y\n"),
        (MANY, "12345,", ""),
        (MANY + '1,"', "x" * 999 + "\n", '"\n'),
        (MANY + '1,"', "é" * 499 + "x\n", '"\n'),
    ],
    ids=["header", "field", "many fields", "quoted lines", "in bytes"],
)
def test_a_line_past_the_limit_is_refused(take, above, unit, below):
    with pytest.raises(UserError, match="16 MiB"):
        take(above + unit * ((17 << 20) // len(unit.encode())) + below)


def test_a_line_within_the_limit_is_read(take):
    assert take(one_column("x" * (15 << 20), "y")).table()["x"].to_pylist() == [
        "x" * (15 << 20),
        "y",
    ]


def test_a_wide_file_keeps_each_value_in_its_column(take):
    kinds = [int, lambda n: n / 4, "text {}".format, date.fromordinal]
    table = {f"c{n}": [kinds[n % 4](730_000 + n + row) for row in range(3)] for n in range(1_200)}
    rows = [table, *zip(*table.values(), strict=True)]
    assert take("\n".join(",".join(map(str, row)) for row in rows)).table().to_pydict() == table


def test_respelled_columns_keep_their_rows_in_order(take):
    rows = range(140_000)
    table = take("a;b\n" + "".join(f"{n}000000,5;{n % 7},5\n" for n in rows[1:])).table()
    assert table["a"].to_pylist() == [n * 1e6 + 0.5 for n in rows[1:]]
    assert table["b"].to_pylist() == [n % 7 + 0.5 for n in rows[1:]]


def test_commas_in_every_line_do_not_outvote_the_delimiter(take):
    assert take("Name;Preis, EUR\nTee;1,50\n").table().to_pydict() == {
        "Name": ["Tee"],
        "Preis, EUR": [1.5],
    }


def test_numbers_keep_their_spelling_where_another_file_has_words(take, tmp_path):
    take("n,code\n1,1.10\n", "a.csv")
    take("n,code\n2,abc\n", "b.csv")
    assert layoutbench.fetch(tmp_path / "in", workspace=tmp_path).table()["code"].to_pylist() == [
        "1.10",
        "abc",
    ]


def test_nanoseconds_are_kept(take):
    column = take("at,n\n2024-01-01 00:00:00.123456789,1\n").table()["at"]
    assert column.cast(pa.int64()).to_pylist() == [1_704_067_200_123_456_789]


def test_one_column_settles_what_the_others_leave_open(take):
    table = take("a;b;start;end\n1.234;1,5;01/02/2024;13/02/2024\n").table()
    assert list(table.to_pylist()[0].values()) == [1234, 1.5, date(2024, 2, 1), date(2024, 2, 13)]


@pytest.mark.parametrize(
    "setting", ["delimeter=;", "skip=two", "footer=-1", "encoding=klingon", "text=nope", "pad"]
)
def test_a_bad_setting_is_refused(take, setting):
    with pytest.raises(UserError, match="--csv"):
        take(CLEAN, csv=[setting])


@settings(
    max_examples=15,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(
        st.tuples(
            st.integers(-(2**63), 2**63 - 1), st.text('ab ,;\t"\né', max_size=8).map("x".__add__)
        ),
        min_size=1,
        max_size=20,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_python_writes_comes_back(take, rows, delimiter, line_end):
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter=delimiter, lineterminator=line_end, quoting=csv.QUOTE_NONNUMERIC
    )
    writer.writerows([("number", "text"), *rows])
    assert [tuple(row.values()) for row in take(text.getvalue()).table().to_pylist()] == rows


def test_real_files_keep_every_row_and_their_times(shared, take):
    sources = [
        line.split("\t")
        for line in (shared / "SOURCES.tsv").read_text(encoding="utf-8").splitlines()
    ]
    counts = {path: int(rows) for path, *_, rows in sources if path.startswith("inputs/csv/")}
    assert len(counts) == 9
    for path, rows in counts.items():
        dataset = take((shared / path).read_bytes(), path.rpartition("/")[2])
        times = [field.name for field in dataset.schema if field.type == pa.timestamp("us")]
        assert (dataset.rows, len(times)) == (rows, 2), path
        assert all(name.lower().endswith("datetime") for name in times)


def test_a_large_amount_keeps_its_cents(take):
    assert (
        take(one_column("99999999999999.99", "1.50")).table()["x"][0].as_py() == "99999999999999.99"
    )
