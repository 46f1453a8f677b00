"""How the lanes of each access spread over memory, as far as the first wave's integer arithmetic shows it.

Arguments are not known. Each stands as a large aligned number, which keeps apart the rows that it separates.
"""

from isagen.isa.instruction import Instruction
from isagen.isa.kernel import Kernel
from isagen.isa.loops import block_graph
from isagen.model.trip import LINE_BYTES, SECTOR_BYTES, Spread
from isagen.vendor.code import UNKNOWN, Lanes, Timings, stand_in

_VECTOR_FILES = ("v", "a", "R", "P")
State = dict[str, Lanes | None]  # None if it varies by lane in a way that is not known


class _Registers(State):
    def __missing__(self, name: str) -> Lanes | None:
        return None if name.startswith(_VECTOR_FILES) else stand_in(name)


def _either(first: Lanes | None, second: Lanes | None) -> Lanes | None:
    """Two values are as good as one if they differ by the same amount in every lane."""
    if first is second or not (first and second) or len(first) != len(second):
        return first if first is second else None
    return first if len({(a - b) % 2**32 for a, b in zip(first, second, strict=True)}) == 1 else None


def _results(line: Instruction, state: State, vendor: Timings) -> State:
    is_uniform = line.unit != UNKNOWN and not vendor.tells_lanes_apart(line)
    for name in line.reads - {"exec", line.guard.lstrip("@!")}:
        is_uniform = is_uniform and len(state[name] or ()) == 1
    results: State = dict.fromkeys(line.writes, stand_in(line.text) if is_uniform else None)
    for name, lanes in vendor.evaluate(line, state).items():
        results[name] = lanes[:1] if len(set(lanes)) == 1 else lanes
    return results


def _run(line: Instruction, state: State, guarded: dict[str, State], vendor: Timings) -> None:
    """`guarded` has, for each predicate, what the lanes that it lets through have written."""
    results = _results(line, _seen_by(line, state, guarded), vendor)
    for guard in list(guarded):
        overwritten = guarded[guard].keys() if guard.lstrip("@!") in results else results.keys()
        guarded[guard] = {name: lanes for name, lanes in guarded[guard].items() if name not in overwritten}
    if line.guard:
        guarded[line.guard] = guarded.get(line.guard, {}) | results
        # Equal offsets are not enough here, as some lanes keep the old value.
        results = {
            name: lanes if lanes == state.get(name, lanes) else None for name, lanes in results.items()
        }
    state.update(results)


def _seen_by(line: Instruction, state: State, guarded: dict[str, State]) -> State:
    return _Registers(state | guarded[line.guard]) if guarded.get(line.guard) else state


def _spread(lanes: Lanes | None, is_guarded: bool) -> Spread | None:
    """A lane's own bytes lie in one sector, as they are aligned."""
    if lanes is None:
        return None
    lowest = min(lanes)
    offsets = tuple(lane - lowest for lane in lanes)
    addresses, sectors, lines = (
        len({at // size for at in offsets}) for size in (1, SECTOR_BYTES, LINE_BYTES)
    )
    return Spread(addresses, sectors, lines, offsets, is_guarded)


def spreads_of(kernel: Kernel, vendor: Timings) -> dict[int, Spread]:
    """By position, where it is the same on every path."""
    addresses = {at: name for at, line in enumerate(kernel.instructions) if (name := vendor.address_of(line))}
    graph = block_graph(kernel) if addresses else {}
    # A wave may span several rows of a workgroup, whose shape is not known.
    indices: State = dict(zip(vendor.THREAD_INDICES, (tuple(range(32)), None, None), strict=False))
    states = {block: _Registers(indices) for block in list(graph)[:1]}
    pending = set(states)
    spreads: dict[int, Spread | None] = {}
    while pending:
        block = min(pending, key=lambda block: block.start)
        pending.remove(block)
        state = _Registers(states[block])
        guarded: dict[str, State] = {}
        for at, line in enumerate(kernel.instructions[block.start : block.stop], block.start):
            if at in addresses:
                spreads[at] = _spread(_seen_by(line, state, guarded)[addresses[at]], bool(line.guard))
            if line.writes:
                _run(line, state, guarded, vendor)
        for successor in graph[block]:
            known = states.get(successor, state)
            joined = {name: _either(known[name], state[name]) for name in known.keys() | state.keys()}
            if known is state or any(lanes != known[name] for name, lanes in joined.items()):
                states[successor] = _Registers(joined)
                pending.add(successor)
    return {at: spread for at, spread in spreads.items() if spread}
