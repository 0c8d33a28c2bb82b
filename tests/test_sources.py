import subprocess
import sys

import pytest
from support import command

from layoutbench import UserError
from layoutbench.data.sources import Synthetic, Tlc, parse_source


@pytest.mark.parametrize(
    ("data", "source"),
    [
        ("synthetic", Synthetic(1_000_000)),
        ("Synthetic:9,554,778", Synthetic(9_554_778)),
        ("synthetic:1_000", Synthetic(1000)),
        ("tlc", Tlc("yellow", "2024-01", "2024-03")),
        ("tlc:GREEN:2024-1", Tlc("green", "2024-01", "2024-01")),
        ("tlc:fhv:2023-11..2024-02", Tlc("fhv", "2023-11", "2024-02")),
    ],
)
def test_data_names_a_source_and_back(data, source):
    assert parse_source(data).origin == source == parse_source(source.data).origin


def test_months_run_over_the_new_year():
    assert Tlc("fhv", "2023-11", "2024-02").months == ["2023-11", "2023-12", "2024-01", "2024-02"]


def test_ids_follow_the_source():
    names = ["synthetic", "synthetic:5", "tlc", "tlc:green:2024-01..2024-03", "tlc:yellow:2024-01"]
    assert len({parse_source(name).id for name in names}) == len(names)
    assert parse_source("tlc").id == parse_source("tlc:yellow:2024-01..2024-03").id


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("synthetic:0", "no number of rows"),
        ("synthetic:1e6", "no number of rows"),
        ("synthetic:99999999999", "2,000,000,000"),
        ("tlc:blue:2024-01", "yellow, green"),
        ("tlc:green:2024-13", "no month"),
        ("tlc:green:2024-01..", "no month"),
        ("tlc:green:2024-03..2024-01", "2024-01..2024-03"),
        ("tlc:fhvhv:2018-01", "start in 2019-02"),
        ("tlc:green:2999-01", "isn't published"),
        ("tlc:green", "tlc:KIND:2024-01"),
    ],
)
def test_bad_data_is_refused_with_the_cause(data, cause):
    with pytest.raises(UserError, match=cause):
        parse_source(data)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "nonsense"], "synthetic"),
        (["run", "--suite", "nope"], "formats"),
        (["run", "--only", "("], "regular expression"),
        (["run", "--only", "nothing like it"], "No case matches"),
        (["run", "--threads", "0"], "from 1"),
        (["run", "--machine", "../up"], "letters"),
        (["report"], "layoutbench run"),
        (["export", "--format", "xml"], "csv"),
        (["compare", "a", "b"], "No results match"),
    ],
)
def test_bad_usage_exits_2(tmp_path, arguments, cause):
    done = command(tmp_path, *arguments, status=2)
    assert cause in done.stderr
    assert not done.stdout


def test_the_package_imports_only_the_standard_library():
    code = (
        "import sys; before = set(sys.modules); import layoutbench\n"
        "print({m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'layoutbench'}\n"
