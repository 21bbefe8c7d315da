from math import nan

import numpy as np
import pandas as pd
import pytest

from voxage.analysis.tables import BadRows, parse_numbers, parse_sexes


def column(*cells):
    return pd.Series(cells, index=range(2, len(cells) + 2), name="age", dtype="str")


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["34", "+34.5", "34,5", ",5", "3e1", "−2", "34 years"], [34, 34.5, 34.5, 0.5, 30, -2, 34]),
        (["", "NA", "n/a", "null", "NaN", "-"], [nan] * 6),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1.234", "7"], [1.234, 7]),
        (["1,234.5", "1.234,5", "1\u00a0234", "1,234,567"], [1234.5, 1234.5, 1234, 1234567]),
        ([], []),
    ],
)
def test_numbers(cells, numbers):
    np.testing.assert_array_equal(parse_numbers(column(*cells)), numbers)


def test_an_ambiguous_number_is_settled_by_the_range_or_reported():
    assert parse_numbers(column("34,125"), high=120).tolist() == [34.125]
    with pytest.raises(BadRows, match=r"line 2: age '34,125' could mean 34\.125 or 34125"):
        parse_numbers(column("34,125"))


def test_faults_can_be_gathered():
    problems = []
    cells = column("30", "old", "inf", "1e999", "121", "1_0", "old")
    assert parse_numbers(cells, low=0, high=120, problems=problems).dropna().tolist() == [30]
    assert [row.where for row in problems] == [f"line {n}" for n in range(3, 9)]


def test_sexes():
    cells = column("M", "f", "FEMALE", "Männlich", "male_masculine", "Prefer not to say", "NA", "")
    expected = ["male", "female", "female", "male", "male", "", "", ""]
    assert parse_sexes(cells).fillna("").tolist() == expected


@pytest.mark.parametrize("code", ["1", "0", "H", "mael"])
def test_a_code_for_sex_is_not_guessed(code):
    with pytest.raises(BadRows, match=f"line 3: .*'{code}' is not understood"):
        parse_sexes(column("m", code))
