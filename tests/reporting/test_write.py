import csv
import json
import re
import time
import zipfile
from xml.etree import ElementTree

import docx

from sequela.reporting.write import write_report
from tests.reporting import examples


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def test_stored_results_give_the_same_bytes_on_another_day(study, tmp_path, monkeypatch):
    results = examples.results(study["outcomes"][1])
    write_report(results, tmp_path / "first")
    monkeypatch.setattr(time, "time", lambda: 2e9)
    write_report(json.loads(json.dumps(results)), tmp_path / "second")
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


def test_the_page_names_exactly_the_files_that_are_written(untidy_folder):
    page = (untidy_folder / "report.html").read_text(encoding="utf-8")
    named = re.findall('<span class="file">(.*?)</span>', page)
    written = [path.as_posix() for path in contents(untidy_folder)]
    assert sorted([*named, "report.html", "manuscript.docx"]) == sorted(written)
    assert all(re.fullmatch(r"(tables|figures)/[\w.-]{1,100}", name) for name in named)


def test_figures_are_well_formed_and_keep_users_text_as_text(untidy_folder):
    texts = {path.name: svg_texts(path) for path in untidy_folder.glob("figures/*.svg")}
    labels = [found for name, found in texts.items() if name.endswith("-importance.svg")]
    assert len(labels) == 4
    assert all(
        any(text.startswith("=1+1 $x$ 年齡 age") and text.endswith("_$\\y$") for text in found)
        for found in labels
    )


def test_no_cell_of_a_table_runs_as_a_formula(untidy_folder):
    cells = set()
    for path in untidy_folder.glob("tables/*.csv"):
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = list(csv.reader(file))
        assert len({len(line) for line in lines}) == 1
        cells.update(*lines)
    assert any(cell.startswith("'=1+1 $x$ 年齡 age") for cell in cells)
    assert all(re.fullmatch(r"-[\d.]+(e-\d+)?", cell) for cell in cells if cell.startswith(tuple("=+-@")))


def test_the_manuscript_opens_with_methods_and_holds_every_table(untidy_folder):
    path = untidy_folder / "manuscript.docx"
    word = docx.Document(path)
    body = ElementTree.fromstring(zipfile.ZipFile(path).read("word/document.xml"))
    text = "".join(body.itertext())
    assert text.index("Patients and outcomes") < text.index("Patient flow") < text.index("TRIPOD+AI items")
    assert "<script>window.ran=1</script>" in text
    assert "complian" not in text
    assert len(word.tables) == len(list(untidy_folder.glob("tables/*.csv")))
    assert all(len(row.cells) == len(table.columns) for table in word.tables for row in table.rows)
