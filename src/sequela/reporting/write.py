"""From stored results to the files that people read."""

from pathlib import Path

from sequela.core.files import write_text
from sequela.reporting.compose import as_manuscript, compose
from sequela.reporting.document import Figure, Table
from sequela.reporting.facts import Results
from sequela.reporting.markup import render
from sequela.reporting.spreadsheet import table_csv
from sequela.reporting.word import write_word


def write_report(results: Results, folder: Path) -> None:
    """Write report.html, manuscript.docx, tables/ and figures/. The same results give the same bytes."""
    document = compose(results)
    for chapter in document.chapters:
        for block in chapter.blocks():
            if isinstance(block, Table):
                # Without the byte-order mark, Excel reads UTF-8 as its local code page.
                write_text(folder / chapter.file(block), table_csv(block), "utf-8-sig")
            elif isinstance(block, Figure):
                write_text(folder / chapter.file(block), block.svg)
    write_word(as_manuscript(document), folder / "manuscript.docx")
    write_text(folder / "report.html", render("report.html", document=document))
