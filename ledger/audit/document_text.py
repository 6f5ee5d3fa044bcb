"""The paragraphs and table rows of each type of document."""

import csv
import io
import logging
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ledger.formats.parsing.source import Source
from ledger.formats.parsing.tables import read_workbook


class Passage(NamedTuple):
    text: str
    table: bool = False
    heading: bool = False


Passages = Iterator[Passage]

_BLANK_LINE = re.compile(r"\n\s*\n")
_MARKDOWN_HEADING = re.compile(r"^(#{1,6} .*)$", re.MULTILINE)
_MARKDOWN_TABLE = re.compile(r"^(.*\|.*\n[ |:]*-[ |:-]*\n(?:.*\|.*\n?)*)", re.MULTILINE)
_CONTROL = re.compile("[\0-\x08\x0e-\x19]")
_HTML_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
_HTML_BLOCKS = ["p", "div", "li", "dt", "dd", "pre", "blockquote", "section", "article", "tr"]


def _paragraphs(text: str) -> Passages:
    return (Passage(part) for part in _BLANK_LINE.split(text))


def _rows(table: Iterable[Sequence[object]]) -> Passages:
    """A passage for each row, with each cell after its column's name so that it has a meaning."""
    cells = ([str(cell).strip() for cell in row] for row in table)
    rows = [row for row in cells if any(row)]
    width = max((sum(map(bool, row)) for row in rows), default=0)
    titles = next((at for at, row in enumerate(rows) if sum(map(bool, row)) >= min(width, 2)), 0)
    yield from (Passage(" ".join(row)) for row in rows[:titles])
    header, *body = rows[titles:] or [[]]
    for row in body:
        named = zip(header + [""] * len(row), row, strict=False)
        yield Passage("; ".join(f"{n}: {cell}" if n else cell for n, cell in named if cell), True)
    if not body:
        yield Passage("; ".join(filter(None, header)), True)


def _plain_text(source: Source) -> str:
    text = source.whole_text()
    if "\0" in text:
        raise ValueError("binary data, not text. If it is UTF-16, save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _text(source: Source) -> Passages:
    return _paragraphs(_plain_text(source))


def _markdown(source: Source) -> Passages:
    for at, section in enumerate(_MARKDOWN_HEADING.split(_plain_text(source))):
        if at % 2:
            yield Passage(section.strip("# "), heading=True)
            continue
        for number, part in enumerate(_MARKDOWN_TABLE.split(section)):
            if number % 2:
                header, _, *body = part.splitlines()
                yield from _rows(line.strip().strip("|").split("|") for line in (header, *body))
            else:
                yield from _paragraphs(part)


def _csv(source: Source) -> Passages:
    text = _plain_text(source)
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    return _rows(csv.reader(io.StringIO(text), delimiter=delimiter, strict=True))


def _html(source: Source) -> Passages:
    from bs4 import BeautifulSoup

    logging.getLogger("bs4").setLevel(logging.CRITICAL)
    with warnings.catch_warnings(action="ignore"):
        page = BeautifulSoup(source.path.read_bytes(), "html.parser")
    if page.contains_replacement_characters or _CONTROL.search(page.get_text()):
        raise ValueError("binary data, not a web page")
    for hidden in page(["title", "script", "style", "template", "noscript"]):
        hidden.extract()
    for table in [table for table in page("table") if not table.find("table")]:
        rows = table.extract()("tr")
        yield from _rows([cell.get_text(" ") for cell in row(["th", "td"])] for row in rows)
    for tag in page("br"):
        tag.replace_with(" ")
    for tag in page(_HTML_BLOCKS + _HTML_HEADINGS):
        tag.insert_before("\0\1" if tag.name in _HTML_HEADINGS else "\0")
        tag.insert_after("\0")
    for part in page.get_text().split("\0"):
        yield Passage(part.removeprefix("\1"), heading=part.startswith("\1"))


def _pdf(source: Source) -> Passages:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # What it cannot read, it also raises.
    try:
        for page in PdfReader(source.path).pages:
            yield from _paragraphs(page.extract_text())
    except FileNotDecryptedError:
        raise ValueError("a password protects it") from None
    except DependencyError as error:
        raise ImportError(str(error), name="pypdf[crypto]") from None


def _checked_archive(source: Source) -> str:
    """Checks that an Office file is an archive within the size limit, and returns its path."""
    if not source.is_zip or not source.archive_names:
        raise ValueError(f"not a {source.suffix} file, or one that a password protects")
    return str(source.path)


def _docx(source: Source) -> Passages:
    from docx import Document
    from docx.table import Table

    document = Document(_checked_archive(source))
    for table in document.element.body.xpath(".//w:tbl"):
        yield from _rows([cell.text for cell in row.cells] for row in Table(table, document).rows)
    # By XPath, since the library's own list leaves out text boxes and content controls.
    for paragraph in document.element.body.xpath(".//w:p[not(ancestor::w:tbl)]"):
        yield Passage(paragraph.text, heading=(paragraph.style or "").startswith("Heading"))


def _xlsx(source: Source) -> Passages:
    _checked_archive(source)
    for sheet in read_workbook(source).values():
        yield from _rows(row for _, row in sheet)


def _pptx(source: Source) -> Passages:
    from pptx import Presentation

    for slide in Presentation(_checked_archive(source)).slides:
        yield from _shapes(slide.shapes, slide.shapes.title)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            yield Passage(notes.text)


def _shapes(shapes: Iterable[Any], title: object) -> Passages:
    for shape in shapes:
        if shape.has_text_frame:
            yield Passage(shape.text_frame.text, heading=shape == title)
        elif getattr(shape, "has_table", False):
            yield from _rows([cell.text for cell in row.cells] for row in shape.table.rows)
        else:
            yield from _shapes(getattr(shape, "shapes", ()), title)


READERS: dict[str, Callable[[Source], Passages]] = {
    ".md": _markdown,
    ".markdown": _markdown,
    ".txt": _text,
    ".csv": _csv,
    ".html": _html,
    ".htm": _html,
    ".pdf": _pdf,
    ".docx": _docx,
    ".xlsx": _xlsx,
    ".pptx": _pptx,
}
