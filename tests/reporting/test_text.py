import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sequela.core.text import harmless, listed, slug
from sequela.reporting.document import Cell, Table, row
from sequela.reporting.numbers import estimate_cell, number
from sequela.reporting.spreadsheet import as_text_cell, table_csv
from sequela.reporting.widths import shortened, width


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "＝1", "-inf", "-1\n=2"])
def test_a_formula_becomes_text(text):
    assert as_text_cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1.5", "-.5", "+3", "-1e-07", "007", "", "stage = 3", "年齡"])
def test_numbers_and_ordinary_text_are_left_alone(text):
    assert as_text_cell(text) == text


def test_a_spreadsheet_has_every_row_with_unrounded_bounds_in_their_own_columns():
    estimate = estimate_cell({"value": -0.123456, "lower": -0.2, "upper": None})
    rows = [row("=a", estimate, Cell("12", "(3%)")), row("b", "Not estimable")]
    table = Table("name", "Caption", ["Group", "Slope", "Blank"], rows, most_rows=1)
    assert list(csv.reader(io.StringIO(table_csv(table)))) == [
        ["Group", "Slope", "Slope, lower", "Slope, upper", "Blank"],
        ["'=a", "-0.123456", "-0.2", "", "12 (3%)"],
        ["b", "Not estimable", "", "", ""],
    ]


@pytest.mark.parametrize(
    ("value", "rounding", "text"),
    [
        (1234.5678, "significant", "1,235"),
        (-0.0012345, "significant", "−0.00123"),
        (-0.0001, 2, "0.00"),
        (0.0985, "percent", "9.8%"),
        (3.21e-9, "significant", "3.21e−09"),
        (None, 2, "–"),
    ],
)
def test_numbers_are_rounded_for_reading(value, rounding, text):
    assert number(value, rounding) == text


def test_an_interval_is_rounded_like_its_estimate():
    cell = estimate_cell({"value": 0.00004, "lower": -0.01234, "upper": 0.01242})
    assert cell.full_text == "0.0000 (−0.0123 to 0.0124)"


def test_a_long_list_says_how_many_it_leaves_out():
    assert [listed("a"), listed("abc"), listed("abcde", 2)] == ["a", "a, b and c", "a, b and 3 more"]


@given(st.text(max_size=80), st.integers(4, 40))
def test_shortened_text_fits(text, most):
    assert width(shortened(text, most)) <= most
    assert (shortened(text, most) == text) == (width(text) <= most)


@given(st.text(st.characters()))
def test_any_text_is_safe_in_a_terminal_and_a_file_name(text):
    assert not any(ord(letter) < 32 or 127 <= ord(letter) < 160 for letter in harmless(text))
    assert not set(slug(text)) & set('/\\:*?"<>|.\0 ')
    assert len(slug(text).encode()) <= 160
