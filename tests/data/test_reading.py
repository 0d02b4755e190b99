import csv
import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sequela.core.errors import InputError
from sequela.data import limits
from sequela.data.reading import Table, read_cells, read_table
from sequela.data.reading.spelling import PLAIN_NUMBER, tidy

ROWS = [
    ["id", "age", "BMI, kg/m²", "site"],
    ["007", "61", "24.5", "Oral, floor"],
    ["7", "47", "", "Larynx"],
    ["12", "70", "31.25", "None"],
    ["13", "55", "19", "Larynx"],
    ["14", "58", "22", "Larynx"],
]


def as_csv(rows=ROWS, separator=",", end="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return text.getvalue()


def contents(table):
    return [table.names, *map(list, zip(*map(table.text, table.names), strict=True))]


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", **options):
        (tmp_path / "data.csv").write_bytes(text.encode(saved_as) if isinstance(text, str) else text)
        return read_cells(tmp_path / "data.csv", **options)

    return read


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


UNTIDY = {
    "semicolons": as_csv(separator=";", end="\r\n"),
    "tabs": as_csv(separator="\t", end="\r"),
    "bars": as_csv(separator="|", quoting=csv.QUOTE_ALL),
    "title": "Survivors, 2010 to 2020\n\n" + as_csv(),
    "export details": "Exported,2020-01-31\nRecords,5\n,,,\n" + as_csv(),
    "comments": "#Patient,Age,Body mass,Site\n#STRING,NUMBER,NUMBER,STRING\n#1,1,1,1\n" + as_csv(),
    "separator line": "sep=;\n" + as_csv(separator=";"),
    "two header rows": as_csv([["id", "Body", "", "Tumour"], ["", *ROWS[0][1:]], *ROWS[1:]]),
    "units": as_csv([ROWS[0], ["", "years", "kg/m²", ""], *ROWS[1:]]),
    "empty rows": as_csv([*ROWS[:2], [], ["  "], ["", "", "", ""], *ROWS[2:], [], ["", "", "", ""]]),
    "totals": as_csv([*ROWS, ["Total", "291", "96.75", ""], ["Source: the hospital registry"]]),
    "summaries": as_csv([*ROWS, ["Mean", "58", "24", ""], ["Max", "70", "31.25", ""]]) + "\x1a",
    "trailing separator": as_csv([[*row, ""] for row in ROWS]),
    "spaces": "\n".join(", ".join(f'"{cell}"' for cell in row) for row in ROWS),
}


@pytest.mark.parametrize("kind", UNTIDY)
def test_untidy_text_reads_as_the_clean_file(read, kind):
    assert contents(read(UNTIDY[kind])) == ROWS


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(
            (encoding, ["年齡", "é"])
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
        ),
        *(("cp1252", [word, "x"]) for word in ("Décès", "°C", "µg/L", "Größe", "it’s", "ÉTAT")),
        *(("cp950", words) for words in (["sex", "男"], ["年齡", "x"], ["是", "否"], ["許功蓋", "口腔癌"])),
    ],
)
def test_the_encoding_is_found_from_a_single_word(read, encoding, words):
    rows = [["id", words[0]], ["1", words[1]]]
    assert contents(read(as_csv(rows), encoding)) == rows


def test_a_stated_encoding_is_used_and_a_wrong_one_is_named(read):
    assert read("a,возраст\n1,2\n", "cp1251", encoding="cp1251").names == ["a", "возраст"]
    with pytest.raises(InputError, match="cannot be read as 'utf-8'"):
        read("a,b\n" + "1,2\n" * 500 + "1,é\n", "cp1252", encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells, but the header has 2"),
        ('a,b\n1,2\n3,"open\n4,x\n5,y\n', "Line 3 .* quotation mark"),
        ('a,b\n1,2\n3,"open\n4,x\n5,"again\n6,z\n', "Line 3 .* quotation mark"),
        ("%PDF-1.7", "not a table"),
        ("PK\x03\x04 cut short", "workbook"),
        ("PAR1 cut short", "Parquet"),
    ],
)
def test_a_broken_file_gets_a_message_that_names_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("separator", " \t,;")
def test_the_row_names_that_r_writes_shift_no_column(read, separator):
    saved_by_r = '"age"|"site"\n"1"|61|"Oral, floor"\n"2"|NA|"Larynx"\n"5"|47|"Base of tongue"\n'
    assert contents(read(saved_by_r.replace("|", separator))) == [
        ["column 1", "age", "site"],
        ["1", "61", "Oral, floor"],
        ["2", "NA", "Larynx"],
        ["5", "47", "Base of tongue"],
    ]


def test_other_rows_that_are_longer_than_their_header_are_not_taken_for_r_s(read):
    assert read('"id","age"\n"1","61",\n"2","47",\n').names == ["id", "age"]
    for text in ("id,name\n1,Doe, J\n2,Roe, R\n", '"sex","age"\n"F",61,3\n"F",47,2\n'):
        with pytest.raises(InputError, match=r"Line 2 has 3 cells.*row\.names = FALSE"):
            read(text)


def test_a_file_of_several_blocks_keeps_every_row_in_order(read):
    rows = [["n", "site"], *([str(n), f"Oral, floor {n % 7} " + "x" * 200] for n in range(25_000))]
    assert contents(read(as_csv(rows, end="\r\n"))) == rows


def test_a_last_row_that_only_resembles_a_total_is_kept(read):
    assert read("surgery,age\nTotal,50\nPartial,61\nPartial,40\nTotal,72\n").rows == 4


def test_totals_without_a_label_are_no_patient(read):
    rows = [["id", "score", "dose"], *([n, 3 * n, 0.5 * n] for n in range(20))]
    assert read(as_csv([*rows, ["", 570, 95]])).rows == 20
    assert read(as_csv([*rows, ["", 570, 9]])).rows == 21


def test_duplicate_and_empty_headers_are_told_apart_and_named(read):
    table = read(",age,age,sex\n1,50,51,F\n2,60,62,M\n")
    assert table.names == ["column 1", "age (1)", "age (2)", "sex"]
    assert "'age'" in table.notes[0]
    with pytest.raises(InputError, match=r"duplicate columns 'age \(1\)' and 'age \(2\)'"):
        table.text("age")


def test_a_name_matches_whatever_its_case_and_a_misspelt_one_gets_a_suggestion():
    table = Table.from_records([{"Patient ID": "a", "Smoking": "no"}])
    assert table.text("patient_id") == Table.from_records([{"'+age": "a"}]).text("+age") == ["a"]
    with pytest.raises(InputError, match=r"no column 'smokng'\. Did you mean 'Smoking'"):
        table.text("smokng")


def test_control_characters_never_reach_a_name_or_a_label():
    table = Table.from_records([{"\x1b[31mred\x1b[0m": "a\x1b]0;\x07\nb", "=1+1": "<script>"}])
    assert contents(table) == [["red", "=1+1"], ["a]0; b", "<script>"]]


def test_a_workbook_is_read_past_its_cover_sheet_and_title(tmp_path):
    rows = [["Cohort"], [], ["id", "seen", "stage"], ["007", datetime.date(2020, 1, 31), 3], [7, None, "4a"]]
    path = workbook(tmp_path / "data.xls", cover=[["Exported today"]], patients=rows)
    expected = [["id", "seen", "stage"], ["007", "2020-01-31", "3"], ["7", "", "4a"]]
    assert contents(read_cells(path)) == contents(read_cells(path, sheet=2)) == expected
    with pytest.raises(InputError, match="Its sheets are 'cover' and 'patients'"):
        read_cells(path, sheet="data")


def test_frames_and_parquet_hold_the_same_data_as_the_text(tmp_path, read):
    data = {"n": [1, 2, 3], "x": [1.5, None, 3.0], "site": ["a", None, "None"], "ok": [True, False, None]}
    pl.DataFrame(data).write_parquet(tmp_path / "data.parquet")
    text = read("n,x,site,ok\n1,1.5,a,True\n2,,,False\n3,3,None,\n")
    frame = pd.DataFrame(data)
    for source in (
        frame,
        frame.convert_dtypes(),
        frame.set_index("n"),
        pl.DataFrame(data),
        tmp_path / "data.parquet",
    ):
        table = read_cells(source)
        assert contents(table) == contents(text)
        assert table.fingerprint() == text.fingerprint()
    for changed in (frame.assign(x=[1.5, 0, 3]), frame.iloc[:, ::-1]):
        assert read_cells(changed).fingerprint() != text.fingerprint()


def test_a_frame_of_many_types_keeps_each_column_under_its_name():
    frame = pd.DataFrame(
        {
            "a": [1.5, np.nan],
            "id": [2**60 + 1, 7],
            "site": ["x", None],
            "b": [2.5, np.inf],
            "seen": pd.to_datetime(["2020-01-31 23:00", None]).tz_localize("America/New_York"),
            "n": pd.array([None, 3]),
            "k": [4, 5],
        }
    )
    assert contents(read_cells(frame)) == [
        list(frame.columns),
        ["1.5", str(2**60 + 1), "x", "2.5", "2020-01-31 23:00:00-05:00", "", "4"],
        ["", "7", "", "inf", "", "3", "5"],
    ]


def test_spss_value_labels_and_missing_codes_apply(tmp_path):
    frame = pd.DataFrame({"sex": [1, 2, 9, 1], "bmi": [20.5, 999, 30, 25], "pain": [0, 3, 7, 10]})
    labels = {"sex": {1: "male", 2: "female", 9: "refused"}, "pain": {0: "none", 10: "worst"}}
    path = tmp_path / "data.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges={"sex": [9], "bmi": [999]})
    expected = frame.assign(sex=["male", "female", None, "male"], bmi=[20.5, np.nan, 30, 25])
    pd.testing.assert_frame_equal(read_table(path), expected)


def test_sas_dates_are_dates_in_any_format_and_a_cut_transport_file_is_refused(tmp_path):
    formats, path = {"a": "DATE9.", "b": "MONYY7.", "c": "WORDDATE18."}, tmp_path / "data.xpt"
    pyreadstat.write_xport(
        pd.DataFrame(dict.fromkeys(formats, [20_000.0] * 50)), path, variable_format=formats
    )
    assert contents(read_cells(path))[1] == ["2014-10-04"] * 3
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(InputError, match="cut short"):
        read_cells(path)


def test_read_table_keeps_leading_zeros_and_types_the_rest(tmp_path):
    (tmp_path / "data.csv").write_text("id;dose;sex;seen\n007;1,5;Male;31/01/2020\n7;na;male ;01/02/2020\n")
    frame = read_table(tmp_path / "data.csv")
    assert frame["id"].tolist() == ["007", "7"]
    assert frame["dose"].fillna(-1).tolist() == [1.5, -1]
    assert frame["sex"].tolist() == ["Male", "Male"]
    assert frame["seen"].tolist() == [pd.Timestamp("2020-01-31"), pd.Timestamp("2020-02-01")]


@pytest.mark.parametrize(
    ("name", "shape", "column", "counts"),
    [
        ("RADCURE_Clinical_v04_20241219.xlsx", (3346, 34), "Status", {"Alive": 2288, "Dead": 1058}),
        ("Thyroid_Diff.csv", (383, 17), "Recurred", {"Yes": 108, "No": 275}),
        ("indo_rct_pep.dta", (602, 25), "outcome", {"yes": 79, "no": 523}),
        ("whas500.sas7bdat", (500, 19), "FSTAT", {1: 215, 0: 285}),
        ("oral_condition.sav", (25, 9), "TRT", {0: 14, 1: 11}),
        ("origimed_data_clinical_patient.txt", (10194, 5), "SEX", {"Male": 6154, "Female": 4040}),
    ],
)
def test_published_files_have_their_published_counts(shared, name, shape, column, counts):
    frame = read_table(shared / "files" / name)
    assert frame.shape == shape
    assert frame[column].value_counts().to_dict() == counts


def test_input_past_a_limit_is_refused(tmp_path, read):
    with pytest.raises(InputError, match="rows, and the limit is 2,000,000"):
        read("a\n" + "1\n" * (limits.MOST_ROWS + 1))
    with pytest.raises(InputError, match="columns, and the limit is 50,000"):
        read("a," * limits.MOST_COLUMNS + "a\n")
    with pytest.raises(InputError, match="cells, and the limit is 100,000,000"):
        read(",".join(f"c{j}" for j in range(1000)) + "\n" + "1,2\n" * 200_000)
    with pytest.raises(InputError, match=r"Line 202 .*limit \(131072\)"):
        read("a,b\n" + "1,2\n" * 200 + "1," + "x" * 200_000)
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(limits.MOST_BYTES + 1)
    with pytest.raises(InputError, match="limit is 1,000 MB"):
        read_cells(tmp_path / "large.csv")


def test_a_stray_cell_at_the_far_corner_of_a_sheet_is_refused_before_it_is_laid_out(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "id", 1
    book.save(tmp_path / "data.xlsx")
    assert zipfile.is_zipfile(tmp_path / "data.xlsx")
    with pytest.raises(InputError, match="cells, and the limit"):
        read_cells(tmp_path / "data.xlsx")


labels = st.text('abÉ男,;"=<|', min_size=1, max_size=6) | st.just("")
numbers = st.integers(-999, 999).map(str)


@given(
    rows=st.lists(st.tuples(numbers, labels, labels), min_size=1, max_size=12),
    separator=st.sampled_from(",;\t"),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from(["", "A title\n", "# comment\n\n"]),
)
def test_any_table_survives_being_saved_in_any_dialect(tmp_path, rows, separator, end, encoding, title):
    table = [["n", "first", "second"], *map(list, rows)]
    (tmp_path / "data.csv").write_bytes(
        (title.replace("\n", end) + as_csv(table, separator, end)).encode(encoding)
    )
    assert contents(read_cells(tmp_path / "data.csv")) == table


spellings = st.sampled_from(["", " ", "NA", "inf", "1e999", " 7", "é", "e\u0301"]) | st.text(
    "1.-e |a", max_size=4
)


@given(st.lists(numbers | spellings, min_size=1, max_size=90), st.sampled_from([1, 5, 300]))
def test_a_whole_column_splits_as_its_cells_do_one_by_one(texts, repeats):
    texts = texts * repeats
    cells = read_cells(pd.DataFrame({"x": texts})).cells("x")
    tidied = [tidy(text) for text in texts]
    plain = [float(text) if PLAIN_NUMBER.fullmatch(text) else np.inf for text in tidied]
    words = [text for text, number in zip(tidied, plain, strict=True) if np.isinf(number)]
    split = cells.split
    assert cells.text() == tidied
    assert split.plain().tolist() == list(filter(np.isfinite, plain))
    assert [split.words[place] for place in split.places if place >= 0] == words
    assert sorted(np.repeat(split.words, split.counts).tolist() if words else split.words) == sorted(words)


@given(st.binary(max_size=60) | st.text('a1.,;"\n\r\t #\0', max_size=60).map(str.encode))
def test_any_bytes_give_a_table_or_a_message(tmp_path, data):
    (tmp_path / "data.csv").write_bytes(data)
    try:
        frame = read_table(tmp_path / "data.csv")
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert frame.columns.is_unique and all(frame.columns)
