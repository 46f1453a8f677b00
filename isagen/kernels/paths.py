"""The path that a loop's trip is taken to follow. Values are not known, so it is the one that skips least."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from isagen.isa.kernel import Kernel
from isagen.isa.loops import Graph, Loop, find_loops, finishing_order
from isagen.kernels.addresses import spreads_of
from isagen.kernels.reuse import reuse_of
from isagen.model.timing import Timings
from isagen.model.trip import Line, Reuse, Spread

_LONGEST_UNROLLING = 20_000  # instructions that the trips of an inner loop may add
_CALL_WEIGHT = -1e9  # compilers put the rare, slow cases of division and the like behind a call
_LOOK_BACK = 200  # instructions before a loop, for the setting of its counter


@dataclass(frozen=True)
class Path:
    loop: Loop | None  # None for a kernel without one
    positions: Sequence[int]  # in the kernel, in the order that they run
    trips: int | None = None  # where the code fixes them, or a trace counted them
    inner: Sequence["Path"] = ()
    spreads: Mapping[int, Spread] = field(default_factory=dict)  # of the kernel's accesses
    shortest: Sequence[int] = ()  # the positions of a trip that skips all it can
    reuse: Mapping[int, Reuse] = field(default_factory=dict)

    @property
    def repeats(self) -> int:
        """How many of its trips the enclosing loop's path holds."""
        return self.trips if self.trips and self.trips * len(self.positions) <= _LONGEST_UNROLLING else 1

    def with_inner(self) -> Iterator["Path"]:
        yield self
        for path in self.inner:
            yield from path.with_inner()


def _weight(kernel: Kernel, block: range, header: range, table: Timings) -> float:
    if kernel.samples:  # above 0 if most trips ran it
        return len(block) * (
            min(1, kernel.samples[block[0]].hits / max(1, kernel.samples[header[0]].hits)) - 0.5
        )
    return len(block) + _CALL_WEIGHT * any(
        map(table.vendor.is_call, kernel.instructions[block.start : block.stop])
    )


def _trips(
    kernel: Kernel, loop: Loop, positions: Sequence[int], outer: Loop | None, table: Timings
) -> int | None:
    if kernel.samples:
        entries = kernel.samples[outer.header[0]].hits if outer else 0
        return max(1, round(kernel.samples[loop.header[0]].hits / entries)) if entries else None
    ways_in = [at for at, to in kernel.branches.items() if to == loop.first and at != loop.last]
    if not loop.is_straight or ways_in or kernel.branches.get(loop.last) != loop.first:
        return None
    start = max(0, loop.first - _LOOK_BACK, *(to for to in kernel.branches.values() if to < loop.first))
    return table.vendor.trip_count(
        kernel.instructions[start : loop.first], [kernel.instructions[at] for at in positions]
    )


def _heaviest(graph: Graph, header: range, weights: Mapping[range, float]) -> Iterator[range]:
    """The way from the header back to it."""
    best: dict[range, tuple[float, range | None]] = {}
    for node in finishing_order(graph, [header], set()):
        ways: list[tuple[float, range | None]] = [(best[to][0], to) for to in graph[node] if to in best]
        ways += [(0.0, None)] * (header in graph[node])
        weight, onward = max(
            ways, key=lambda way: (way[0], -way[1][0] if way[1] else 0), default=(-1e18, None)
        )
        best[node] = weight + weights[node], onward
    at: range | None = header
    while at is not None:
        yield at
        at = best[at][1]


def _path(
    kernel: Kernel, loop: Loop, outer: Loop | None, table: Timings, spreads: Mapping[int, Spread]
) -> Path:
    """With each inner loop as one node."""
    inner = {child.header: _path(kernel, child, loop, table, spreads) for child in loop.inner}
    node_of = {block: child.header for child in loop.inner for block in child.blocks}
    graph: dict[range, set[range]] = {node_of.get(block, block): set() for block in loop.blocks}
    for block, onward in loop.blocks.items():
        node = node_of.get(block, block)
        graph[node] |= {node_of.get(to, to) for to in onward} - ({node} if node in inner else set())
    runs = {node: [*inner[node].positions] * inner[node].repeats if node in inner else node for node in graph}
    weights = {
        node: len(inner[node].positions)
        if node in inner and not kernel.samples
        else _weight(kernel, node, loop.header, table)
        for node in graph
    }
    positions, shortest = (
        [at for node in _heaviest(graph, loop.header, by_node) for at in runs[node]]
        for by_node in (weights, {node: -len(run) for node, run in runs.items()})
    )
    trips = _trips(kernel, loop, positions, outer, table)
    return Path(
        loop,
        positions,
        trips,
        list(inner.values()),
        spreads,
        shortest,
        reuse_of(kernel, positions, trips, table),
    )


def loop_paths(kernel: Kernel, table: Timings) -> list[Path]:
    """Of the outermost loops. In a trace, only of those that ran."""
    loops = [loop for loop in find_loops(kernel) if not kernel.samples or kernel.samples[loop.header[0]].hits]
    spreads = spreads_of(kernel, table.vendor) if loops else {}
    return [_path(kernel, loop, None, table, spreads) for loop in loops]


def whole_path(kernel: Kernel, table: Timings) -> Path:
    """Without the padding after its end."""
    ends = [at for at, line in enumerate(kernel.instructions) if line.flow == "end"]
    positions = range(ends[-1] + 1 if ends else len(kernel.instructions))
    return Path(None, positions, spreads=spreads_of(kernel, table.vendor))


def lines_along(kernel: Kernel, path: Path) -> list[Line]:
    positions, addresses = path.positions, kernel.addresses
    return [
        Line(
            kernel.instructions[at],
            addresses[at],
            addresses[at + 1] - addresses[at],
            kernel.stalls[at] if kernel.stalls else None,
            kernel.instructions[at].flow == "jump" or (after != at + 1 and at in kernel.branches),
            kernel.sources[at] if kernel.sources else None,
            path.spreads.get(at),
            path.reuse.get(at),
        )
        for at, after in zip(positions, [*positions[1:], positions[0]], strict=True)
    ]
