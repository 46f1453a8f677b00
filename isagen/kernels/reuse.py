"""Who else reads the data of a loop's accesses, as far as their address arithmetic shows it.

Arguments are not known, so each stands as a random word: addresses that meet then do so for any arguments.
One thread's arithmetic is done for two trips, beside that of threads with one index changed.
"""

import hashlib
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from isagen.isa.instruction import Instruction
from isagen.isa.kernel import Kernel
from isagen.isa.loops import block_graph
from isagen.model.timing import Timings
from isagen.model.trip import Reuse
from isagen.vendor.code import Lanes

_WORD = 2**32
_BESIDE = 32  # bytes: a stencil's reach along its row
_WAVE_BYTES = 128  # a shorter step stays within a wave's own line
_MOST_TRIPS, _MOST_ROWS, _MOST_PARTS = 8, 2, 32
_MOST_LOADS = 128  # that are compared with each other
_FAR = 40_503  # a second change of each workgroup index, which shows whether an address is linear in it
_TABLE_BYTES = 1 << 24  # an address that moves less than this for so many workgroups is in a shared table
# What a trip adds to an address, then what 1 more in each index adds, the lane's first.
Steps = tuple[int, ...]


def _random_word(*cause: object) -> int:
    return int.from_bytes(hashlib.blake2s(repr(cause).encode(), digest_size=4).digest(), "little")


class _Registers(dict[str, Lanes | None]):
    def __missing__(self, name: str) -> Lanes:
        return (_random_word(name),)


def _way_to(kernel: Kernel, start: int) -> list[int]:
    """The positions on a shortest way from the kernel's entry."""
    graph = block_graph(kernel)
    before: dict[range, range | None] = {next(iter(graph)): None}
    pending = deque(before)
    while pending and (block := pending.popleft()).start != start:
        for successor in sorted(graph[block] - before.keys(), key=lambda block: block.start):
            before[successor] = block
            pending.append(successor)
    way: list[int] = []
    earlier = before[block] if block.start == start else None
    while earlier:
        way[:0], earlier = earlier, before[earlier]
    return way


def _access_bytes(line: Instruction, table: Timings) -> int:
    """0 for all but a global access whose address can be followed."""
    return table(line).access_bytes if table.vendor.address_of(line) else 0


def _addresses(run: Sequence[Instruction], registers: _Registers, table: Timings) -> dict[int, Lanes]:
    """Of the global accesses. Only what leads to one is worked out."""
    vendor = table.vendor
    places = {at: vendor.address_of(line) for at, line in enumerate(run) if _access_bytes(line, table)}
    wanted: set[str] = set()
    needed = set()
    for at in reversed(range(len(run))):
        if wanted & run[at].writes:
            needed.add(at)
            wanted = wanted - run[at].writes | run[at].reads
        wanted.add(places.get(at) or "")
    width = max(len(lanes or ()) for lanes in registers.values())

    def lanes_of(name: str) -> Lanes:
        return ((registers[name] or ()) * width)[:width]

    found = {}
    for at, line in enumerate(run):
        if name := places.get(at):
            found[at] = tuple((lane + vendor.offset_of(line)) % _WORD for lane in lanes_of(name))
        if at in needed:
            # Any other result is some function of the operands, or for a load from LDS, of the thread too.
            inputs = [*map(lanes_of, sorted(line.reads))] or [(0,) * width]
            inputs += [tuple(range(at, at + width))] * (line.unit == "lsu" and at not in places)
            unknown = {
                name: tuple(_random_word(name, line.text, lane) for lane in zip(*inputs, strict=True))
                for name in line.writes
            }
            registers.update(unknown | vendor.evaluate(line, registers))
    return found


def _distance(address: int) -> int:
    return abs((address + _WORD // 2) % _WORD - _WORD // 2)


def _trips_to_cover(step: int, trip_step: int) -> int | None:
    """If a neighbour begins where a few trips lead, the loop most likely ends there."""
    counts = range(-_MOST_PARTS, _MOST_PARTS + 1)
    return next((abs(count) for count in counts if count and (step - count * trip_step) % _WORD == 0), None)


def _shifts(steps: Steps, fixed_trips: int | None) -> Iterator[tuple[int, Reuse]]:
    """How far from an access's own address it reaches in nearby trips, and in nearby waves' trips."""
    ends = filter(None, (fixed_trips, *(_trips_to_cover(step, steps[0]) for step in steps[1:])))
    most = min([_MOST_TRIPS, *(end // 4 for end in ends)])  # the first trips find nothing fetched
    trips = range(-most, most + 1) if _distance(steps[0]) >= _WAVE_BYTES else range(1)
    yield from ((count * steps[0], "wave") for count in trips if count)
    apart = (
        step for step in steps[1:] if _distance(step) >= _WAVE_BYTES and not _trips_to_cover(step, steps[0])
    )
    for step, rows, count in product(apart, range(-_MOST_ROWS, _MOST_ROWS + 1), trips):
        if rows:
            yield rows * step + count * steps[0], "others"


def _is_part(gap: int, step: int) -> bool:
    parts = {step * count % _WORD: abs(count) for count in range(-_MOST_PARTS, _MOST_PARTS + 1)}
    return any(parts.get(gap * whole % _WORD, whole + 1) <= whole for whole in range(1, _MOST_PARTS + 1))


def _stencil_rows(addresses: Mapping[int, int], steps: Steps) -> Iterator[int]:
    """Loads on either side of a row that is read at neighbouring points. An unrolled loop's are no such."""
    places = set(addresses.values())
    # Twice each centre, which may itself be in a register.
    pairs = [(one, other) for one in places for other in places if 0 < abs(one - other) <= _BESIDE]
    centres = {centre for one, other in pairs for centre in (2 * one, one + other)}
    for at, address in addresses.items():
        spans = [centre - 2 * address for centre in centres if (centre - address) % _WORD in places]
        spans = [span for span in spans if _distance(span) > 2 * _BESIDE]
        if spans and not any(_is_part(span, 2 * step) for span in spans for step in steps):
            yield at


def _rereads(
    addresses: Mapping[int, int], sizes: Mapping[int, int], steps: Steps, trips: int | None
) -> dict[int, Reuse]:
    """Among loads that move alike, those whose data an earlier one fetches at another time or place."""
    shifts = list(_shifts(steps, trips))
    lanes = [lane for lane in range(1 - _BESIDE, _BESIDE) if lane and steps[1] and lane % steps[1] == 0]
    found: dict[int, Reuse] = dict.fromkeys(_stencil_rows(addresses, steps), "others")
    fetched: set[int] = set()
    spans: set[int] = set()  # of _BESIDE bytes, that those lie in or beside
    for at, address in addresses.items():
        reuses = (who for shift, who in shifts if (address + shift) % _WORD // _BESIDE in spans)
        if any((address + lane) % _WORD in fetched for lane in lanes):
            found[at] = "wave"
        elif reuse := next(reuses, None):
            found[at] = reuse
        if at not in found:
            fetched.update(range(address, address + sizes[at]))
            spans |= {address // _BESIDE + side for side in (-1, 0, 1)}
    return found


def _sharing(moves: Sequence[tuple[int, int]], trip_step: int) -> Reuse | None:
    """From what the near and the far change of each workgroup index add to an address."""
    if not all(differs := [any(move) for move in moves]):
        return "others" if any(differs) else "all"
    if all(near * _FAR % _WORD == far for near, far in moves):
        return None if any(_trips_to_cover(near, trip_step) for near, _ in moves) else "none"
    wraps = max(_distance(trip_step), *(_distance(far) for _, far in moves)) < _TABLE_BYTES
    return "others" if wraps else None


def reuse_of(kernel: Kernel, trip: Sequence[int], trips: int | None, table: Timings) -> dict[int, Reuse]:
    """By position, where it is known. `trips` is their number, if the code fixes it."""
    workgroup = table.vendor.WORKGROUP_INDICES
    indices = (*table.vendor.THREAD_INDICES, *workgroup)
    sizes = {at: _access_bytes(kernel.instructions[at], table) for at in trip} if workgroup else {}
    if not any(sizes.values()):
        return {}
    changes = [("", 0), *((index, 1) for index in indices), *((index, _FAR) for index in workgroup)]
    registers = _Registers(
        (index, tuple(_random_word(index) // 2**16 + by * (name == index) for name, by in changes))
        for index in indices
    )
    way = _way_to(kernel, trip[0])
    addresses = _addresses([kernel.instructions[at] for at in (*way, *trip, *trip)], registers, table)
    moves = {
        number: {change: (lane - lanes[0]) % _WORD for change, lane in zip(changes, lanes, strict=True)}
        for number, lanes in addresses.items()
    }
    used = [index for index in workgroup if any(own[index, _FAR] for own in moves.values())]
    found: dict[int, Reuse] = {}
    alike: dict[Steps, dict[int, int]] = defaultdict(dict)
    # A wide load may hold a narrow one's data, but not the other way round.
    for number, at in sorted(enumerate(trip, len(way)), key=lambda item: -sizes[item[1]]):
        if used and sizes[at]:
            own, address = moves[number], addresses[number][0]
            step = (addresses[number + len(trip)][0] - address) % _WORD
            if sharing := _sharing([(own[index, 1], own[index, _FAR]) for index in used], step):
                found[at] = sharing
            if not table(kernel.instructions[at]).stores:
                alike[(step, *(own[index, 1] for index in indices))][at] = address
    for steps, loads in alike.items():
        found |= _rereads(loads, sizes, steps, trips) if len(loads) <= _MOST_LOADS else {}
    return found
