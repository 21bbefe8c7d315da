"""How do sections read in a terminal? Figures and folded tables are left to the page."""

import textwrap
from collections.abc import Iterator, Sequence

from .blocks import Block, Note, Section, Table

WIDTH = 96


def plain_text(sections: Sequence[Section], banner: str | None = None) -> str:
    parts = [banner] if banner else []
    for section in sections:
        parts.append(f"{section.title}\n{'=' * len(section.title)}")
        parts += [text for block in section.blocks if (text := "\n".join(_lines(block)))]
    return "\n\n".join(parts)


def _lines(block: Block) -> Iterator[str]:
    if isinstance(block, str | Note):
        text = block if isinstance(block, str) else f"Note: {block.text}"
        yield from textwrap.wrap(_printable(text), WIDTH, break_on_hyphens=False)
    elif isinstance(block, Table) and not block.detail:
        yield block.caption
        yield from _aligned(block)
        yield from textwrap.wrap(block.remainder, WIDTH)


def _aligned(table: Table) -> Iterator[str]:
    rows = [list(map(_printable, row)) for row in [map(str, table.rows.columns), *table.cells]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    forms = [f"{'>' if n else '<'}{w}" for n, w in zip(table.numeric, widths, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(format, row, forms)).rstrip()


def _printable(text: str) -> str:
    """An id from a file must not be able to send the terminal a command.

    >>> _printable("p1\\x1b[2J")
    'p1 [2J'
    """
    return "".join(character if character.isprintable() else " " for character in text)
