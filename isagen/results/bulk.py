"""Writes millions of rows: the ordinary writer lays out one of each shape, and Arrow fills in the numbers."""

from __future__ import annotations

import re
import secrets
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, cycle, islice
from math import isfinite
from operator import getitem
from typing import Any

from isagen.results.run import Result
from isagen.support.lazy import np, pa, pc

BATCH_ROWS = 100_000
_PIECE_BYTES = 500_000  # it is still in the processor's cache when it is written
_PIECE_LINES = 1000

Piece = str | memoryview  # text, or its UTF-8
Template = Sequence[str]  # a text, the name of a column, a text, and so on


@dataclass(frozen=True)
class Batch:
    """Consecutive rows, by column."""

    shapes: Any
    endings: Any  # Arrow's texts: the digits and points that end each row's name
    numbers: Mapping[str, Any]  # by field; not finite where the row is like its example


class ShapedRows(Sequence[Result]):
    """Rows of one kind. Those of one shape differ only in their finite numbers and their name's ending."""

    @abstractmethod
    def shapes(self) -> range:
        """In the order of their first rows."""

    @abstractmethod
    def example(self, shape: int) -> Result:
        """A row of this shape, without its name's ending."""

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """Of BATCH_ROWS each."""


def examples_of(rows: Sequence[Result]) -> Iterable[Result]:
    """Rows that have every field between them, first seen in the same order."""
    return map(rows.example, rows.shapes()) if isinstance(rows, ShapedRows) else rows


def joined(pieces: Iterable[Piece]) -> str:
    return "".join(piece if isinstance(piece, str) else str(piece, "utf-8") for piece in pieces)


def in_pieces(lines: Iterator[str]) -> Iterator[str]:
    return iter(lambda: "".join(islice(lines, _PIECE_LINES)), "")


def lines_of(rows: Sequence[Result], line: Callable[[Result], str]) -> Iterator[Piece]:
    """The `line` of each row, which must spell numbers as JSON does."""
    if not isinstance(rows, ShapedRows):
        yield from in_pieces(map(line, rows))
        return
    # A number passes through any quoting unchanged, and this one is in nobody's text.
    mark = f"1{secrets.randbits(128)}"

    @lru_cache(maxsize=20_000)
    def template(shape: int, fields: tuple[str, ...]) -> Template:
        record = rows.example(shape).record()
        record["name"] += f"{mark}00"
        for place, name in enumerate(fields[1:], 1):
            if record.get(name) is not None and isfinite(record[name]):
                record[name] = int(f"{mark}{place:02}")
        parts = re.split(rf"{mark}(\d\d)", line(Result.from_record(record)))
        parts[1::2] = [fields[int(place)] for place in parts[1::2]]
        return parts

    for batch in rows.batches():
        columns = {"name": batch.endings, **{name: _spelled(one) for name, one in batch.numbers.items()}}
        (shapes, which), fields = distinct_values(batch.shapes), tuple(columns)
        yield from filled([template(shape, fields) for shape in shapes], which, columns)


def distinct_values(column: Any) -> tuple[list[Any], Any]:
    """In the order of their first rows; and each row's place among them."""
    coded = pc.dictionary_encode(column)
    return coded.dictionary.to_pylist(), coded.indices.to_numpy()


def _spelled(numbers: Any) -> Any:
    """As `repr` does, which takes twenty times as long."""
    import orjson  # not at start-up

    if numbers.dtype.kind == "i":
        return pc.cast(numbers, "string")
    listed = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)
    texts = pc.split_pattern(pa.array([listed[1:-1]], "binary").view("string"), ",").values
    sizes = abs(numbers)
    has_exponent = (sizes > 0) & ((sizes < 1e-4) | (sizes >= 1e16))  # only there do the two differ
    if not has_exponent.any():
        return texts
    values, which = distinct_values(numbers[has_exponent])
    return pc.replace_with_mask(texts, has_exponent, pa.array(map(repr, values)).take(which))


def filled(templates: Sequence[Template], which: Any, columns: Mapping[str, Any]) -> Iterator[memoryview]:
    """For each row, the template that `which` names, with the row's text from each column."""
    # All texts lie in one array, from which Arrow takes each row's in turn. A short template ends in "".
    first = len(columns) * len(which)
    of_column = dict(zip(columns, range(0, first, len(which)), strict=True))
    of_text = defaultdict[str, int](count(first).__next__)
    starts = np.full((len(templates), max(map(len, templates))), of_text[""])
    for own, template in zip(starts, templates, strict=True):
        own[: len(template)] = [*map(getitem, cycle((of_text, of_column)), template)]
    pool = pa.concat_arrays([*columns.values(), pa.array([*of_text])])
    is_column, rows = (starts < first).astype(int), np.arange(len(which))[:, None]
    step = 1 + _PIECE_BYTES // max(len("".join(template)) for template in templates)
    for start in range(0, len(which), step):
        own = which[start : start + step]
        indices = starts.take(own, 0) + is_column.take(own, 0) * rows[start : start + step]
        yield memoryview(pool.take(indices.ravel()).buffers()[2]).cast("B")
