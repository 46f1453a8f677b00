"""A table of millions of rows. Its layout turns on the widths of numbers, not on their digits, so a few rows
with marks in place of those are laid out, and then filled in."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from isagen.output import table, terminal
from isagen.output.layout import Section, sections
from isagen.results.bulk import Batch, Piece, ShapedRows, Template, distinct_values, filled
from isagen.results.cells import cell, rounded
from isagen.results.run import Run
from isagen.support.lazy import pa, pc

# Characters for private use, a column wide each. `printable` has taken them out of users' text.
_FIRST_MARK = 0xE000
_MARKS = re.compile("([\ue000-\ue0ff]+)")


def pieces_of(run: Run, rows: ShapedRows, width: int | None, paint: table.Paint | None) -> Iterator[Piece]:
    """A table for each batch."""
    written, gap = lru_cache(maxsize=200_000)(cell), ""
    for batch in rows.batches():
        lengths = pc.binary_length(batch.endings).to_numpy()
        base = int(lengths.max()) + 1
        keys, which = distinct_values(batch.shapes.astype(int) * base + lengths)
        (section,) = sections(replace(run, results=[rows.example(key // base) for key in keys]))
        section, columns = _marked(section, batch, [key % base for key in keys], written)
        for band in terminal.bands([section], width):
            above, lines, below = table.parts_of(band, paint)
            yield gap + above
            yield from filled([_template(line, list(columns)) for line in lines], which, columns)
            yield below
            gap = "\n"


def _marked(
    section: Section, batch: Batch, lengths: Sequence[int], written: Callable[[str, float], str]
) -> tuple[Section, dict[str, Any]]:
    """With marks as wide as the texts that they stand for; and those texts, by field."""
    names, *others = section.columns
    cells = [name + chr(_FIRST_MARK) * length for name, length in zip(names.cells, lengths, strict=True)]
    marked, texts = [replace(names, cells=cells)], {names.field: batch.endings}
    for column in others:
        if column.field in batch.numbers:
            values, which = distinct_values(rounded(column.field, batch.numbers[column.field]))
            cells = [written(column.field, value) for value in values]
            width = max(map(len, cells))
            column = replace(column, cells=[chr(_FIRST_MARK + len(texts)) * width] * len(lengths))
            texts[column.field] = pc.ascii_lpad(pa.array(cells), width).take(which)
        marked.append(column)
    return replace(section, columns=marked), texts


def _template(line: str, fields: Sequence[str]) -> Template:
    parts = _MARKS.split(line)
    parts[1::2] = [fields[ord(marks[0]) - _FIRST_MARK] for marks in parts[1::2]]
    return parts
