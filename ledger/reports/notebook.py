"""Pages as HTML for a notebook's cell.

The fragment has no script and no style sheet, only inline styles, so that it cannot change the
notebook around it. It takes its font and text colour from the notebook's theme.
"""

from collections.abc import Iterator, Sequence
from html import escape

from msgspec.structs import replace

from ledger.reports.page import (
    Block,
    Bullets,
    Command,
    Facts,
    Heading,
    Page,
    Paragraph,
    Table,
    Title,
    clipped,
)
from ledger.reports.terminal import inert

# A notebook saves its output, so every list and text is cut.
_MOST_ITEMS, _LONGEST_TEXT = 30, 600
_COLOURS = {"good": "#1a7f37", "bad": "#cf222e"}
# Without these classes, MathJax would typeset whatever stands between two dollar signs.
_NO_MATH = "tex2jax_ignore mathjax_ignore"
_CELL = "padding:.15em .6em;vertical-align:top;text-align:"


def render(page: Page) -> str:
    blocks = [*page[:_MOST_ITEMS], *map(Paragraph, _rest(page))]
    body = "\n".join(line for block in blocks for line in _lines(block))
    return f'<div class="{_NO_MATH}" style="max-width:70em;overflow-x:auto">\n{body}\n</div>\n'


def _text(value: object) -> str:
    return escape(inert(clipped("" if value is None else str(value), _LONGEST_TEXT)))


def _rest(items: Sequence[object]) -> list[str]:
    more = len(items) - _MOST_ITEMS
    return [f"… and {more:,} more."] if more > 0 else []


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Title(lead, text, tone):
            badge = ""
            if tone in _COLOURS:
                badge = f"background:{_COLOURS[tone]};color:#fff;padding:.1em .5em"
            lead = f'<strong style="{badge}">{_text(lead)}</strong>'
            yield f'<p style="font-size:1.2em">{lead} {_text(text)}</p>'
        case Heading(text):  # A real heading would enter the notebook's table of contents.
            yield f'<p style="margin:1em 0 .3em"><strong>{_text(text)}</strong></p>'
        case Paragraph(text):
            yield f"<p>{_text(text)}</p>"
        case Bullets(items):
            shown = [*items[:_MOST_ITEMS], *_rest(items)]
            yield f"<ul>{''.join(f'<li>{_text(item)}</li>' for item in shown)}</ul>"
        case Facts(title, items):
            if title:
                yield from _lines(Heading(title))
            yield from _table(Table((), items))
        case Command(label, line):
            yield f"<p>{_text(label)}: <code>{escape(inert(line))}</code></p>"
        case Table():
            yield from _table(block)


def _table(table: Table) -> Iterator[str]:
    def row(tag: str, cells: Sequence[object]) -> str:
        sides = ("right" if at in table.figures else "left" for at in range(len(cells)))
        inner = (
            f'<{tag} style="{_CELL}{side}">{_text(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{''.join(inner)}</tr>"

    rows, _ = replace(table, most=min(table.most or _MOST_ITEMS, _MOST_ITEMS)).shown()
    yield '<table style="border-collapse:collapse;margin-left:0;table-layout:auto">'
    if table.headers:
        yield f"<thead>{row('th', table.headers)}</thead>"
    yield f"<tbody>{''.join(row('td', cells) for cells in rows)}</tbody></table>"
    if len(rows) < len(table.rows):
        yield f"<p>{len(rows):,} of {len(table.rows):,} rows are shown.</p>"
