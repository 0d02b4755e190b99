"""From stored results to the files that people read."""

from pathlib import Path

from sequela.reporting.compose import as_manuscript, compose
from sequela.reporting.document import Figure, Table
from sequela.reporting.facts import Results
from sequela.reporting.markup import render
from sequela.reporting.spreadsheet import table_csv
from sequela.reporting.word import word_file


def write_report(results: Results, folder: Path) -> None:
    """Write report.html, manuscript.docx, tables/ and figures/. The same results give the same bytes.

    `folder` is one that is published whole afterwards, so no file waits for the disk on its own.
    """
    document = compose(results)
    files = {
        "manuscript.docx": word_file(as_manuscript(document)),
        "report.html": render("report.html", document=document).encode(),
    }
    for chapter in document.chapters:
        for block in chapter.blocks():
            if isinstance(block, Table):
                # Without the byte-order mark, Excel reads UTF-8 as its local code page.
                files[chapter.file(block)] = table_csv(block).encode("utf-8-sig")
            elif isinstance(block, Figure):
                files[chapter.file(block)] = block.svg.encode()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
