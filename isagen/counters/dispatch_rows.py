"""A row for each dispatch. There may be millions, so their figures lie on disk until they are asked for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import nan
from typing import Any

from isagen.counters.arrays import distinct, earlier_equals
from isagen.counters.figures import (
    FIGURES,
    METRICS,
    Plan,
    counters_row,
    doubts_in,
    impossible,
    limits_of,
    rates_of,
)
from isagen.counters.merge import Dispatches, numbering
from isagen.counters.shelf import Shelf
from isagen.results import bulk
from isagen.results.run import Result
from isagen.support.lazy import np, pc
from isagen.vendor.counters import Column

ROWS_IN_MEMORY = 10_000


def _rates(figures: Mapping[str, Column]) -> dict[str, Column]:
    if "seconds" not in figures:
        return {}
    with np.errstate(over="ignore"):
        return rates_of({**figures, "seconds": np.where(figures["seconds"] > 0, figures["seconds"], nan)})


def _endings(records: Mapping[str, Column]) -> Any:
    """Of the names: 7 for dispatch 7, and 7.2 for that of a second process."""
    numbers, repeats = pc.cast(records["dispatch"], "string"), records["repeat"]
    if not repeats.any():
        return numbers
    return pc.if_else(
        repeats > 0, pc.binary_join_element_wise(numbers, pc.cast(repeats + 1, "string"), "."), numbers
    )


class DispatchRows(bulk.ShapedRows):
    def __init__(self) -> None:
        self._shelf, self._shape_numbers, self._kernel_numbers = Shelf(), numbering(), numbering()
        self._kernel_of_launch = np.zeros(0, np.int32)
        self._shapes: list[tuple[str, Plan, int, list[float]]] = []  # kernel, plan, doubts, its first figures

    def add(self, dispatches: Dispatches, plans: Sequence[Plan], plan: Column, figures: Column) -> None:
        if not self._shapes:
            self._kernel_of_launch = np.array([self._kernel_numbers[k] for k in dispatches.kernels], np.int32)
        kernel, is_null = self._kernel_of_launch[dispatches.launch], np.isnan(figures)
        by_name = dict(zip(FIGURES, figures, strict=True))
        # All that a row's fields, reason and warnings turn on, beside its plan and doubts.
        traits = np.vstack(
            [
                is_null,
                figures > limits_of(plans, plan),
                *map(np.isfinite, _rates(by_name).values()),
            ]
        )
        firsts, shape = distinct(kernel, plan, dispatches.doubts, *traits[traits.any(1) != traits.all(1)])
        numbers = []
        for row in firsts.tolist():
            facts = dispatches.kernels[dispatches.launch[row]], plans[plan[row]], int(dispatches.doubts[row])
            numbers.append(self._shape_numbers[facts, traits[:, row].tobytes()])
            if numbers[-1] == len(self._shapes):
                self._shapes.append((*facts, figures[:, row].tolist()))
        keys = {
            "shape": np.array(numbers, np.int32)[shape],
            "dispatch": dispatches.numbers,
            # Each process numbers its own dispatches.
            "repeat": earlier_equals(dispatches.numbers, kernel).astype(np.int32),
        }
        self._shelf.add(keys | {FIGURES[at]: figures[at] for at in np.flatnonzero(~is_null.all(1))})

    def rows(self) -> Sequence[Result]:
        return tuple(self) if len(self) <= ROWS_IN_MEMORY else self

    def _row(self, shape: int, number: int, ending: str, figures: Sequence[float]) -> Result:
        kernel, plan, doubts, _ = self._shapes[shape]
        warnings = doubts_in(doubts) + [
            f"{figure} is {impossible(figure, plan)}; is a counter wrong, or the GPU's size?"
            for figure, value, limit in zip(FIGURES, figures, plan.limits, strict=True)
            if value > limit
        ]
        name = f"{kernel}#{ending}"
        return counters_row(name, (plan,), figures, warnings, dispatches=1, kernel=kernel, dispatch=number)

    def _rows(self, start: int, stop: int) -> Iterator[Result]:
        records = self._shelf.records(start, stop)
        shapes, numbers = records["shape"].tolist(), records["dispatch"].tolist()
        figures = np.array([records.get(name, np.full(len(shapes), nan)) for name in FIGURES]).T
        return map(self._row, shapes, numbers, _endings(records).to_pylist(), figures.tolist())

    def shapes(self) -> range:
        return range(len(self._shapes))

    def example(self, shape: int) -> Result:
        return self._row(shape, 0, "", self._shapes[shape][-1])

    def batches(self) -> Iterator[bulk.Batch]:
        for start in range(0, len(self), bulk.BATCH_ROWS):
            records = self._shelf.records(start, start + bulk.BATCH_ROWS)
            numbers = {name: records[name] for name in ("dispatch", *METRICS) if name in records}
            yield bulk.Batch(records["shape"], _endings(records), numbers | _rates(records))

    def __len__(self) -> int:
        return self._shelf.starts[-1]

    def __iter__(self) -> Iterator[Result]:
        for start in range(0, len(self), ROWS_IN_MEMORY):
            yield from self._rows(start, start + ROWS_IN_MEMORY)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(rows := range(len(self))[index], range):
            return tuple(
                self._rows(rows[0], rows.stop) if rows and rows.step == 1 else map(self.__getitem__, rows)
            )
        return next(self._rows(rows, rows + 1))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Sequence)
            and len(self) == len(other)
            and all(ours == theirs for ours, theirs in zip(self, other, strict=True))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)
