from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sequela.core.errors import InputError
from sequela.data.columns import Column
from sequela.data.declared import Declared
from sequela.data.dictionary import Dictionary, infer_columns
from sequela.data.encoding import encode
from sequela.data.mismatch import mismatches
from sequela.data.reading import Table, read_cells
from sequela.data.reading.cells import Cells

nan = np.nan


def table_of(**columns):
    return Table.of(
        list(columns), [Cells(cells) for cells in columns.values()], len(next(iter(columns.values())))
    )


def coded(cells, **declared):
    table = table_of(x=cells)
    column = Dictionary(table).column("x", Declared(**declared))
    return column, encode(table, [column]).x[:, 0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["1", "na", ".", "[Not Available]", ">50", "<0.1", "2", "3", "Unknown"],
            [1, nan, nan, nan, 50, 0.1, 2, 3, nan],
        ),
        (["1", "Blank(s)", "'--", "\\N", ".a", "not performed"], [1, nan, nan, nan, nan, nan]),
        (["12,5", "1,234", "3"], [12.5, 1.234, 3]),
        (["1,234", "12.5", "1,234,567.5"], [1234, 12.5, 1234567.5]),
        (["1.234", "987,5", "1.234,5"], [1234, 987.5, 1234.5]),
        (["1 234,5", "１２", "−3", "1e3", " 4 "], [1234.5, 12, -3, 1000, 4]),
        ([f"{n} kg" for n in range(60, 72)], range(60, 72)),
    ],
)
def test_numbers_are_read_as_people_write_them(cells, expected):
    column, values = coded(cells)
    assert column.type == "number"
    assert_array_equal(values, expected)


@pytest.mark.parametrize(
    ("cells", "levels", "codes"),
    [
        (["Male", "male", "Male ", "Female", "NA"], ("Female", "Male"), [1, 1, 1, 0, nan]),
        ([3, 3.0, "3", "3.0", "4a", 10], ("3", "10", "4a"), [0, 0, 0, 0, 2, 1]),
        (["None", "cisplatin", "Unknown", ""], ("cisplatin", "None", "Unknown"), [1, 0, 2, nan]),
        (["+", "-", "'-", "'+"], ("+", "-"), [0, 1, 1, 0]),
        (["<50", ">=50"], ("<50", ">=50"), [0, 1]),
    ],
)
def test_spellings_of_one_label_are_one_level(cells, levels, codes):
    column, values = coded(cells)
    assert column.levels == levels
    assert_array_equal(values, codes)


def test_declared_levels_keep_genotypes_apart():
    assert_array_equal(coded(["aa", "Aa", "AA", "NA"], levels=["AA", "Aa", "aa", "NA"])[1], [2, 1, 0, 3])


def test_declarations_apply_to_every_spelling_of_a_cell():
    cells = [999, "999.0", "999,0", ">50", "", "none", 20, 1]
    _, values = coded(cells, missing=[999], recode={">50": 60, "None": 0, "1": 2}, blank=5)
    assert_array_equal(values, [nan, nan, nan, 60, 5, 0, 20, 2])


@pytest.mark.parametrize(
    "spelling",
    ["2020-07-02", "2020/7/2", "2 Jul 2020", "July 2, 2020", "02JUL2020", "02.07.2020",
     "2020-07-02T09:30:00Z", "2020年7月2日", "2-Jul-20", "20200702", "44014",
     pd.Timestamp("2020-07-02 08:00")],
)  # fmt: skip
def test_every_spelling_of_a_date_is_one_date(spelling):
    assert_allclose(coded([spelling], type="date")[1], [2020.5])


def test_day_and_month_are_settled_by_the_file_and_never_guessed():
    for other, expected in (("31/01/2020", "2020-02-01"), ("01/31/2020", "2020-01-02")):
        table = table_of(x=["01/02/2020"], other=[other])
        assert encode(table, infer_columns(table, ["x"])).x == coded([expected])[1]
    table = table_of(x=["01/02/2020", "03/04/2020"])
    assert "day or the month first" in encode(table, infer_columns(table, ["x"])).notes[0]


def test_a_value_label_outranks_its_code_and_a_bare_code_still_works():
    trained = Table.of(["x"], [Cells([1, 2], {"1": "yes", "2": "no"})], 2)
    renumbered = Table.of(["x"], [Cells([2, 1], {"1": "no", "2": "yes"})], 2)
    columns = infer_columns(trained, ["x"])
    for table in (trained, renumbered, table_of(x=[1, 2]), table_of(x=["Yes", "No"])):
        assert_array_equal(encode(table, columns).x[:, 0], [1, 0])


def test_a_pandas_categorical_stays_a_category_and_keeps_its_order():
    grade = pd.Categorical(["low", "high", None], ["low", "high"], ordered=True)
    table = read_cells(pd.DataFrame({"site": pd.Categorical([3, 1, 3]), "grade": grade}))
    columns = infer_columns(table, table.names)
    assert [(c.type, c.levels) for c in columns] == [("category", ("1", "3")), ("ordered", ("low", "high"))]
    assert_array_equal(encode(table, columns).x, [[1, 0], [0, 1], [1, nan]])


def test_too_many_levels_are_refused():
    with pytest.raises(InputError, match="more than 1,000 different labels"):
        coded([f"label {n}" for n in range(1001)])


BMI = Column("bmi", usual=(17.0, 42.0), had_blanks=False)
SITE = Column("site", "category", ("larynx", "mouth"))


def test_each_row_notes_what_was_done_to_it():
    table = table_of(
        site=["mouth", "ear", "", "Mouth", "mouth"], extra=[0] * 5, BMI=[25, 25, "", 270, "tall"]
    )
    encoded = encode(table, [BMI, SITE])
    assert_array_equal(encoded.x, [[25, 1], [25, 2], [nan, nan], [270, 1], [nan, 1]])
    assert encoded.notes == [
        "",
        "site: 'ear' is a new or rare level, and was treated as any other label.",
        "Blank, and treated as unknown: bmi (never blank in training), site.",
        "bmi: 270 is far outside the usual range of 17 to 42; check it.",
        "No prediction. bmi: 'tall' is not a number.",
    ]
    assert encoded.refused.tolist() == [False, False, False, False, True]


def test_a_value_outside_the_declared_range_is_refused():
    encoded = encode(table_of(bmi=[70, 270]), [replace(BMI, range=(10.0, 70.0))])
    assert encoded.problems == {1: {"bmi": "bmi: 270 is outside the declared range of 10 to 70."}}


def test_separators_that_training_never_met_are_settled_by_the_usual_range_or_refused():
    encoded = encode(table_of(dose=["2,834", "2.834"]), [Column("dose", usual=(900.0, 4000.0))])
    assert_array_equal(encoded.x[:, 0], [2834, nan])
    assert "thousands separator" in encoded.problems[1]["dose"]


def test_points_are_thousands_separators_in_a_new_file_with_decimal_commas():
    table = table_of(days=["2.834", "15", "1.000"], bmi=["24,5", "31,2", "19,9"])
    assert_array_equal(encode(table, [Column("days", usual=(0.0, 4000.0))]).x[:, 0], [2834, 15, 1000])


def test_a_measurement_that_is_mostly_one_word_is_still_a_number():
    assert coded(["negative"] * 40 + list(range(20)))[0].type == "number"


def test_an_absent_column_is_refused_by_name():
    with pytest.raises(InputError, match="no column 'site'"):
        encode(table_of(bmi=[20]), [BMI, SITE])


CELLS = ["", "na", "1", "1.0", "-2.5", "1,5", "1,234", "1.234", "1.234,5", ">5", "a", "A ", "inf",
         "1e999", " 7", "+3", "0x10", "01/02/2020", "31/01/2020", "2020-01-31", "True"]  # fmt: skip
cells = st.lists(st.sampled_from(CELLS), min_size=1, max_size=8)


@given(cells, st.sampled_from([None, "number", "date"]))
def test_a_row_is_coded_alike_in_its_file_in_a_frame_and_alone(cells, kind):
    table = table_of(x=cells)
    columns = [Dictionary(table).column("x", Declared(type=kind))]
    whole = encode(table, columns)
    assert_array_equal(encode(read_cells(pd.DataFrame({"x": cells})), columns).x, whole.x)
    for row, cell in enumerate(cells):
        alone = encode(Table.from_records([{"x": cell}]), columns)
        assert_array_equal(alone.x[0], whole.x[row])
        assert alone.notes[0] == whole.notes[row]


@given(cells)
def test_the_dictionary_does_not_depend_on_the_order_of_rows(cells):
    assert coded(cells)[0] == coded(cells[::-1])[0]


@pytest.mark.parametrize(
    ("style", "usual", "cells", "expected"),
    [
        ("1.234,5", (0.9, 1.7), ["1.391"], [1.391]),
        ("1.234,5", (0.9, 170), ["1,391"], [1.391]),
        ("1.234,5", (900, 1700), ["1.391"], [1391]),
        ("1.234,5", (0, 1700), ["1.391", "13.2"], [1.391, 13.2]),
        ("1,234.5", (0, 1700), ["1,391", "13,2"], [1.391, 13.2]),
        ("1,234.5", (0.9, 1.7), ["1,391"], [1.391]),
        ("1234,5", (0, 1700), ["1,391", "13.2"], [1391, 13.2]),
    ],
)
def test_a_new_files_own_numbers_outrank_the_style_of_the_training_file(style, usual, cells, expected):
    column = Column("x", number_style=style, usual=usual)
    assert_array_equal(encode(table_of(x=cells), [column]).x[:, 0], expected)


@pytest.mark.parametrize(("style", "cell"), [("1.234,5", "1.250"), ("1,234.5", "1,250")])
def test_a_rare_value_in_the_thousands_is_read_as_the_training_file_wrote_it(style, cell):
    encoded = encode(table_of(x=["35", cell]), [Column("x", number_style=style, usual=(2, 80))])
    assert_array_equal(encoded.x[:, 0], [35, 1250])
    assert "far outside" in encoded.notes[1]


@pytest.mark.parametrize(
    ("counts", "warns"),
    [
        ({"a": 150, "b": 100, "c": 50, "rare": 100}, False),
        ({"a": 12, "b": 11, "rare": 7}, False),
        ({"a": 150, "b": 150, "c, renamed": 100}, True),
        ({"a": 10, "b": 10, "c": 10, "renamed": 370}, True),
        ({"renamed": 5}, True),
    ],
)
def test_levels_that_a_small_cohort_pooled_are_not_taken_for_another_spelling(counts, warns):
    columns = [Column("x", "category", levels=("a", "b", "c"))]
    table = table_of(x=[label for label, count in counts.items() for _ in range(count)])
    assert bool(mismatches(encode(table, columns).x, columns)) == warns


def test_a_new_files_own_dates_outrank_the_order_of_the_training_file():
    column = Column("x", "date", date_order="dmy")
    american, iso = table_of(x=["03/04/2020", "12/25/2020"]), table_of(x=["2020-03-04", "2020-12-25"])
    assert_array_equal(encode(american, [column]).x, encode(iso, [column]).x)


@pytest.mark.parametrize(
    ("column", "cells", "slip"),
    [
        (Column("x", "date", date_order="dmy"), [f"0{day}/11/2020" for day in range(1, 8)], "12/25/2020"),
        (Column("x", number_style="1,234.5", usual=(0, 5000)), [f"{k},250" for k in range(1, 8)], "13,2"),
    ],
)
def test_one_slip_in_another_convention_leaves_the_other_rows_alone(column, cells, slip):
    alone, beside = (encode(table_of(x=given), [column]).x for given in (cells, [*cells, slip]))
    assert_array_equal(alone, beside[:-1])
