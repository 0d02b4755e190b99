"""A document as a Word file. A figure appears as its legend, since journals take figures as files."""

import io
import zipfile

import docx
from docx.document import Document as WordDocument
from docx.oxml import parse_xml
from docx.shared import Mm, Pt, RGBColor

from sequela.core.text import harmless
from sequela.reporting.document import Document, Table
from sequela.reporting.markup import render
from sequela.reporting.widths import width

A4_WIDTH, A4_HEIGHT, MARGIN = 210, 297, 20


def word_file(document: Document) -> bytes:
    word = _blank(document.title)
    # One parse of the whole body is many times faster than python-docx's calls, cell by cell.
    body = render("manuscript.xml", document=document, column_widths=_column_widths)
    word.element.body[:0] = list(parse_xml(body))
    packed, undated = io.BytesIO(), io.BytesIO()
    word.save(packed)
    # python-docx stamps each part with the time of day; a bare ZipInfo has a fixed date.
    with zipfile.ZipFile(packed) as parts, zipfile.ZipFile(undated, "w") as copy:
        for name in parts.namelist():
            copy.writestr(zipfile.ZipInfo(name), parts.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()


def _column_widths(table: Table) -> list[int]:
    """In twentieths of a point, by what each column must hold on one line. Long text wraps."""
    needs = [max(map(width, title.split()), default=0) for title in table.header]
    for row in table.shown_rows:
        if len(row.cells) == len(needs):
            needs = [
                max(need, width(cell.text), width(cell.aside))
                for need, cell in zip(needs, row.cells, strict=True)
            ]
    shares = [6 + min(need, 45 if table.layout == "words" else 22) for need in needs]
    return [round(Mm(A4_WIDTH - 2 * MARGIN).twips * share / sum(shares)) for share in shares]


def _blank(title: str) -> WordDocument:
    word = docx.Document()
    word.core_properties.title = harmless(title)[:255]
    word.core_properties.author = word.core_properties.comments = ""
    page = word.sections[0]
    page.page_width, page.page_height = Mm(A4_WIDTH), Mm(A4_HEIGHT)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(MARGIN)
    for name in ("Title", "Heading 1", "Heading 2", "Heading 3", "Caption"):
        word.styles[name].font.color.rgb = RGBColor(0, 0, 0)
    caption = word.styles["Caption"]
    caption.font.size = Pt(10)
    caption.paragraph_format.keep_with_next = True
    caption.paragraph_format.space_before, caption.paragraph_format.space_after = Pt(12), Pt(4)
    return word
