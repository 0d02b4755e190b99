"""The report as plain data, which the web page, the spreadsheets and the Word file all render.

Every string is plain text. Each renderer escapes it for its own format.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Tone = Literal["plain", "aside", "warning"]
Emphasis = Literal["plain", "strong", "group", "nested"]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Items:
    items: list[str]


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""
    """Set lighter, after the text: an interval or a share."""
    numbers: tuple[float | None, ...] = ()
    """What a spreadsheet gets in place of the text: one number, or an estimate and its two bounds."""
    marked: bool = False

    @property
    def full_text(self) -> str:
        return f"{self.text} {self.aside}" if self.aside else self.text


@dataclass(frozen=True)
class Row:
    cells: list[Cell]
    emphasis: Emphasis = "plain"


def row(*cells: Cell | str, emphasis: Emphasis = "plain") -> Row:
    return Row([Cell(cell) if isinstance(cell, str) else cell for cell in cells], emphasis)


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its file, unique within a chapter."""
    caption: str
    header: list[str]
    rows: list[Row]
    note: str = ""
    layout: Literal["numbers", "words", "matrix"] = "numbers"
    most_rows: int = 100
    """Pages show this many. The spreadsheet holds them all."""

    @property
    def shown_rows(self) -> list[Row]:
        return self.rows[: self.most_rows]

    @property
    def cut_note(self) -> str:
        if len(self.rows) <= self.most_rows:
            return ""
        return f"The first {self.most_rows} of {len(self.rows):,} rows are shown; the CSV file has them all."


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    draw: Callable[[], str]
    note: str = ""
    half: bool = False
    """It takes half the page's width, beside its neighbour."""

    @cached_property
    def svg(self) -> str:
        return self.draw()


@dataclass(frozen=True)
class Tile:
    label: str
    value: Cell
    hint: str


@dataclass(frozen=True)
class Answer:
    question: str
    sentences: list[str]
    tone: Tone = "plain"


@dataclass(frozen=True)
class Verdict:
    title: str
    subtitle: str
    headline: str
    tone: Tone
    tiles_caption: str
    tiles: list[Tile]
    answers: list[Answer]


@dataclass(frozen=True)
class Folded:
    """Detail that opens on a click, and is printed in full."""

    summary: str
    blocks: list["Block"]


Block = Heading | Paragraph | Items | Table | Figure | Verdict | Folded
Blocks = Iterator[Block]


def unfolded(blocks: Iterable[Block]) -> Blocks:
    for block in blocks:
        yield from unfolded(block.blocks) if isinstance(block, Folded) else [block]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class Chapter:
    """The sections of one outcome, or those that hold for the whole study."""

    name: str
    """What its anchors and file names start with."""
    title: str
    sections: list[Section]

    def blocks(self) -> Blocks:
        return unfolded(block for section in self.sections for block in section.blocks)

    def file(self, block: Table | Figure) -> str:
        """Where a table or a figure is written, relative to the results folder."""
        stem = f"{self.name}-{block.name}"
        return f"tables/{stem}.csv" if isinstance(block, Table) else f"figures/{stem}.svg"


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    notes: list[str]
    chapters: list[Chapter]
    has_files: bool = True
    """Whether each table and figure is also written beside the page."""


def sections(contents: Iterable[tuple[str, Iterable[Block]]]) -> list[Section]:
    """The titled runs of blocks that have something to show."""
    filled = (Section(title, list(blocks)) for title, blocks in contents)
    return [section for section in filled if section.blocks]
