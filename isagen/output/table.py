"""Aligned text. It is quick for thousands of rows."""

from collections.abc import Callable, Sequence
from itertools import chain, islice, zip_longest

from rich.cells import cell_len

from isagen.output.layout import Column, Section

GAP = "  "
# One very long cell, such as a block of instructions, overflows rather than widening every row.
_WIDEST_PADDING = 72

# Takes a field (or "title", or "footnote") and its text, and gives the text with its colour.
Paint = Callable[[str, str], str]


def format_sections(tables: Sequence[Section], paint: Paint | None = None) -> str:
    parts = (parts_of(section, paint) for section in tables)
    return "\n".join("".join([above, *rows, below]) for above, rows, below in parts)


def text_width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def _padded(column: Column, texts: Sequence[str], paint: Paint | None) -> list[str]:
    widths = [len(text) if text.isascii() else cell_len(text) for text in texts]
    width = column.width or min(max(widths), _WIDEST_PADDING)
    pad = str.rjust if column.numeric else str.ljust
    shown = [paint(column.field, text) for text in texts] if paint else texts
    return [
        *(pad(text, width + len(text) - own) for text, own in zip(shown, widths, strict=True)),
        "-" * width,
    ]


def _screen_lines(row: Sequence[str]) -> list[Sequence[str]]:
    """A cell that was fitted to the window can have several lines."""
    return list(zip_longest(*(text.split("\n") for text in row), fillvalue=""))


def _grid(columns: Sequence[Column], paint: Paint | None) -> list[str]:
    """The headings with their rule, and each row."""
    height = 1 + max(column.heading.count("\n") for column in columns)
    texts: Sequence[Sequence[str]] = [
        ["\n" * (height - 1 - column.heading.count("\n")) + column.heading, *column.cells]
        for column in columns
    ]
    heights = [1] * len(texts[0])
    if any(column.width for column in columns):
        rows = list(map(_screen_lines, zip(*texts, strict=True)))
        texts, heights = list(zip(*chain(*rows), strict=True)), list(map(len, rows))
    padded = (_padded(column, own, paint) for column, own in zip(columns, texts, strict=True))
    lines = (GAP.join(cells).rstrip() + "\n" for cells in zip(*padded, strict=True))
    headings, *others = ["".join(islice(lines, own)) for own in heights]
    return [headings + next(lines), *others]


def parts_of(section: Section, paint: Paint | None) -> tuple[str, list[str], str]:
    """What stands above the rows, each row, and what stands below them."""
    title = f"{paint('title', section.title) if paint else section.title}\n" if section.title else ""
    headings, *rows = _grid(section.columns, paint) if section.columns else [""]
    notes = [paint("footnote", note) for note in section.footnotes] if paint else section.footnotes
    return title + headings, rows, "".join(f"{note}\n" for note in notes)
