"""Pages as GitHub-flavoured Markdown, in which users' text stays text."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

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
from ledger.reports.terminal import inert, safe_line

# GitHub takes 65,536 characters. Counting bytes is safe however it counts, and leaves room
# for a line that the job adds.
LIMIT = 65_000

_SIGNS = {"good": "✅ ", "bad": "⛔ ", "plain": ""}
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_MARKUP = re.compile(r"[\\`*\[\]|~#$!]|(?<![^\W_])_|_(?![^\W_])")
# What starts a list, a rule or one of GitLab's quick actions at the start of a line.
_OPENER = re.compile(r"^(?:(?=[-+/](?!\d))|\d+(?=[.)](?: |$)))")
# GitHub finds mentions, references, links and emoji even when they are escaped, so a zero-width
# space breaks each. `recall@5` and `main@2` are none of these.
_AUTOLINK = re.compile(
    r"(?<![^\W_])@|@(?!\d+(?![\w-]|\.\w))|[#!](?=\d)"
    r"|:(?=//|[a-z_+][\w+-]*:)|\bwww(?=\.)|\bGH(?=-\d)",
    re.IGNORECASE,
)
# Tried in turn: the most items in a list, and the most characters in a text.
_CUTS = (200, 2_000), (50, 600), (20, 300), (8, 200), (3, 100)
_CUT = Paragraph("Cut to fit a pull request comment; --format json has everything.")


def escaped(value: object) -> str:
    text = _MARKUP.sub(r"\\\g<0>", _AUTOLINK.sub("\\g<0>\u200b", inert(str(value)).strip()))
    return re.sub("[&<>]", lambda match: _ENTITIES[match[0]], _OPENER.sub(r"\g<0>\\", text))


def render(page: Page) -> str:
    """Stays within `LIMIT` by cutting long lists and texts, so that no section is lost."""
    if (text := _text_if_it_fits(page)) is not None:
        return text
    for most, longest in _CUTS:
        short = list(_shortened(page, most, longest))
        if (text := _text_if_it_fits([*short, _CUT])) is not None:
            return text
    while (text := _text_if_it_fits([*short, _CUT])) is None:
        del short[len(short) // 2 :]
    return text


def _text_if_it_fits(page: Page) -> str | None:
    parts, size = [], 0
    for block in page:
        parts.append("\n".join(map(safe_line, _lines(block))) + "\n")
        size += len(parts[-1].encode()) + 1
        if size > LIMIT:
            return None
    return "\n".join(parts)


def _shortened(page: Page, most: int, longest: int) -> Iterator[Block]:
    for _, same_type in groupby(page, type):
        blocks = list(same_type)
        yield from (_cut(block, most, longest) for block in blocks[:most])
        yield from map(Paragraph, _rest(blocks, most))


def _rest(items: Sequence[object], most: int) -> list[str]:
    return [f"… and {len(items) - most:,} more."] if len(items) > most else []


def _cut(block: Block, most: int, longest: int) -> Block:
    def short(value: object) -> str:
        return clipped("" if value is None else str(value), longest)

    match block:
        case Title() | Heading() | Paragraph():
            return replace(block, text=short(block.text))
        case Bullets(items):
            return Bullets([*map(short, items[:most]), *_rest(items, most)])
        case Facts(title, items):
            kept = [(short(label), short(text)) for label, text in items[:most]]
            return Facts(short(title), kept + [("", rest) for rest in _rest(items, most)])
        case Table():
            rows = [[short(cell) for cell in row] for row in block.rows]
            return replace(block, rows=rows, most=min(most, block.most or most))
    return block


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Title(lead, text, tone):
            yield f"## {_SIGNS[tone]}{escaped(lead)}" + (f": {escaped(text)}" if text else "")
        case Heading(text):
            yield f"### {escaped(text)}"
        case Paragraph(text):
            yield escaped(text)
        case Bullets(items):
            yield from (f"- {escaped(item)}" for item in items)
        case Facts(title, items):
            yield from [f"**{escaped(title)}**", ""] if title else []
            for label, text in items:
                yield f"- {escaped(label)}: {escaped(text)}" if label else f"- {escaped(text)}"
        case Command(label, line):
            yield from (f"{escaped(label)}:", "", f"    {inert(line)}")
        case Table():
            rows, rest = block.shown()
            rules = ["---:" if at in block.figures else "---" for at in range(len(block.headers))]
            cells = [
                [escaped("" if c is None else c) for c in row] for row in (block.headers, *rows)
            ]
            yield from (f"| {' | '.join(row)} |" for row in (cells[0], rules, *cells[1:]))
            yield from ["", escaped(rest)] if rest else []
