"""Writes a run in each output format."""

import codecs
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from isagen.errors import UsageError
from isagen.output import bulk_table, csv, gbench, markdown, table, terminal
from isagen.output.layout import Section, sections
from isagen.results import json
from isagen.results.bulk import Piece, ShapedRows, joined
from isagen.results.run import Run

FORMATS = ("table", "json", "csv", "markdown", "gbench")
_OF_RUNS = {"json": json.pieces_of, "csv": csv.pieces_of, "gbench": gbench.pieces_of}
_PAGE_ROWS = 20_000  # a longer run becomes several tables, so that it need not be in memory at once


def format_run(run: Run, output_format: str, columns: Sequence[str] | None = None) -> str:
    """`columns` names the fields that a table or Markdown shows. The other formats hold every field."""
    return joined(pieces_of(run, output_format, columns))


def pieces_of(run: Run, output_format: str, columns: Sequence[str] | None = None) -> Iterator[Piece]:
    if output_format not in FORMATS:
        raise UsageError(f"unknown format '{output_format}'; known formats: {', '.join(FORMATS)}")
    if output_format == "table":
        return _table(run, columns)
    if output_format == "markdown":
        return _pages(run, columns, markdown.format_sections)
    return _OF_RUNS[output_format](run)


def _table(
    run: Run, columns: Sequence[str] | None, width: int | None = None, paint: table.Paint | None = None
) -> Iterator[Piece]:
    if isinstance(run.results, ShapedRows) and columns is None:
        return bulk_table.pieces_of(run, run.results, width, paint)
    return _pages(run, columns, lambda tables: table.format_sections(terminal.bands(tables, width), paint))


def _pages(
    run: Run, columns: Sequence[str] | None, write: Callable[[Sequence[Section]], str]
) -> Iterator[str]:
    rows = iter(run)
    for start in range(0, len(run) or 1, _PAGE_ROWS):
        page = replace(run, results=tuple(islice(rows, _PAGE_ROWS)))
        yield "\n" * bool(start) + write(sections(page, columns))


def emit(run: Run, output_format: str, columns: Sequence[str] | None = None, wide: bool = False) -> None:
    """Print a run. A table is fitted to the window unless it is `wide`, and on a terminal it is coloured."""
    if output_format == "table":
        pieces = _table(run, columns, _width(wide), terminal.paint())
    else:
        pieces = pieces_of(run, output_format, columns)
    for piece in pieces:
        write_stdout(piece)


def _width(wide: bool) -> int | None:
    return None if wide else terminal.window_width()


def emit_sections(tables: Sequence[Section], output_format: str, wide: bool = False) -> None:
    """Print tables that are already laid out, as `table` or `markdown`."""
    is_table = output_format == "table"
    write_stdout(
        terminal.format_sections(tables, _width(wide)) if is_table else markdown.format_sections(tables)
    )


def write_stdout(piece: Piece) -> None:
    encoding = codecs.lookup(sys.stdout.encoding or "utf-8").name
    if isinstance(piece, memoryview) and encoding == "utf-8" and hasattr(sys.stdout, "buffer"):
        while piece:  # with `python -u`, a write may take only a part
            piece = piece[sys.stdout.buffer.write(piece) :]
    else:
        sys.stdout.write(joined([piece]).encode(encoding, "backslashreplace").decode(encoding))
    # A closed pipe must show up here, where click ends quietly, and not while Python shuts down.
    sys.stdout.flush()
