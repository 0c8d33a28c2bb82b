"""JSON's numbers keep every digit, at any depth, or the file is refused."""

import json
import random
from datetime import date

import pytest

from layoutbench import UserError


@pytest.mark.parametrize("form", ["%s", "[2.5, %s]", '{"b": [{"c": 2.5}, {"c":\t%s}]}'])
@pytest.mark.parametrize(
    "number", ["1.000000000000000001", "73E5120", "-1e-999", "9007199254740993", "1" * 25]
)
def test_a_number_that_a_double_would_change_is_refused_until_quoted(take, form, number):
    rows = f'{{"a": {form % 1.5}}}\n{{"a": {form}}}\n'
    with pytest.raises(UserError, match=f"{number}, which has more digits.* quotes"):
        take(rows % number, "t.jsonl")
    assert number in str(take(rows % f'"{number}"', "t.jsonl").table()["a"][1].as_py())


def test_doubles_need_not_be_printed_with_the_closest_digits(take):
    numbers = ["2.7570166786964966E25", "9095840.355890243", "61834711741471907.0"] * 2
    rows = "\n".join(f'{{"id": {2**60 + 1}, "a": {n}, "b": [{n}]}}' for n in numbers)
    assert take(rows, "t.jsonl").table().to_pylist() == list(map(json.loads, rows.splitlines()))


@pytest.mark.parametrize("other", ["0.3", "0.30000000000000000", "0.29999999999999998"])
def test_two_numbers_do_not_become_one(take, other):
    with pytest.raises(UserError, match="more digits"):
        take(f'{{"a": {other}}}\n{{"a": 0.30000000000000001}}', "t.jsonl")


def test_an_array_of_objects_is_checked_too(take):
    with pytest.raises(UserError, match="more digits"):
        take('[\n {\n  "a": [\n   0.12345678901234567890123\n  ]\n }\n]', "t.json")


def test_long_ids_hide_no_long_fraction(take):
    with pytest.raises(UserError, match=r"1\.000000000000000001"):
        take('{"id": 9007199254740993, "a": "x"}\n{"a": 1.000000000000000001}', "t.jsonl")


def test_ordinary_numbers_and_text_come_back(take):
    chance = random.Random(0)
    rows = [
        {
            "id": 2**60 + n,
            "x": chance.random() * 10.0 ** chance.randint(-300, 300),
            "inner": {"id": 2**60 + n, "DOUBLE": [1e300, 2.0**60], "wide": [2**64 - 1, -1]},
            "note": 'say ": 1.000000000000000001, 73E5120 \\',
            "version": "3.10",
        }
        for n in range(300)
    ]
    assert take("\n".join(map(json.dumps, rows)), "t.jsonl").table().to_pylist() == rows


def test_a_wide_file_keeps_each_value_in_its_column(take):
    kinds = [int, lambda n: n / 4, "text {}".format, date.fromordinal]
    row = {f"c{n}": kinds[n % 4](730_000 + n) for n in range(1_200)}
    assert take(json.dumps(row, default=str), "t.jsonl").table().to_pylist() == [row]
