"""Bank conflicts: of lanes in LDS, and of operands in the register file."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from isagen.isa.instruction import MEMORY_UNITS, Instruction
from isagen.isa.target import Target
from isagen.model.timing import Timing
from isagen.model.trip import Spread
from isagen.vendor.memory import Access

_WORD = 4  # bytes in a bank
_OTHER_PORTS = (*MEMORY_UNITS, "lsu", "matrix", "tensor")


@dataclass(frozen=True)
class Conflict:
    ways: int  # passes that the worst group of lanes takes; 1 if none collide
    slowdown: float  # its passes over those of lanes side by side
    extra_passes: int  # of all groups
    lanes: tuple[tuple[int, ...], ...]  # each set asks one bank for different words


def _merged(access: Access, target: Target) -> int:
    """Two groups go as one if every lane shares its address with its neighbour, or with the next but one."""
    lanes = access.lanes
    in_pairs = any(
        all(address == lanes[lane ^ step] for lane, address in enumerate(lanes)) for step in (1, 2)
    )
    is_wide_load = access.use == "load" and access.lane_bytes > _WORD
    return 2 if target.has("lds_merges_pairs") and is_wide_load and in_pairs else 1


def lane_groups(access: Access, target: Target) -> list[list[int]]:
    """The lanes that LDS serves in one pass."""
    lanes = len(access.lanes)
    if access.lane_bytes == 16 and access.use == "load" and target.lds_wide_read_groups:
        return [
            [half + first + lane for first in group for lane in range(4)]
            for half in range(0, lanes, 32)
            for group in target.lds_wide_read_groups
        ]
    size = target.lds_banks * _WORD // max(_WORD, access.lane_bytes)
    size *= _merged(access, target)
    return [list(range(first, min(lanes, first + size))) for first in range(0, lanes, size)]


def conflict_of(access: Access, target: Target, mask: int = -1) -> Conflict:
    """Lanes that want one word share a pass, unless each must change it in turn."""
    passes, colliding = [], set()
    for group in lane_groups(access, target):
        wanted: dict[int, dict[int, int]] = defaultdict(dict)  # bank -> lane -> word
        for lane in (lane for lane in group if (mask & access.used_lanes) >> lane & 1):
            for byte in range(access.lanes[lane], access.lanes[lane] + access.lane_bytes, _WORD):
                wanted[byte // _WORD % target.lds_banks][lane] = byte // _WORD
        depths = {
            tuple(words): len(words if access.use == "atomic" else {*words.values()})
            for words in wanted.values()
        }
        passes += [max(depths.values())] if depths else []
        colliding |= {lanes for lanes, depth in depths.items() if depth > 1}
    passes = passes or [1]
    slowdown = fmean(passes) / _merged(access, target)
    return Conflict(max(passes), slowdown, sum(passes) - len(passes), tuple(sorted(colliding)))


def worst_conflict(accesses: Sequence[Access], target: Target, mask: int = -1) -> Conflict | None:
    found = [
        conflict_of(access, target, mask) for access in accesses if access.buffer == "lds" and access.lanes
    ]
    return max(found, key=lambda conflict: (conflict.ways, conflict.slowdown), default=None)


def passes_of(timing: Timing, spread: Spread | None, target: Target) -> float:
    """Of a compiled access, over those of lanes side by side. An unknown pitch puts lanes beyond LDS."""
    if (
        not (timing.lds_bytes and spread)
        or spread.masked
        or not 0 < max(spread.lanes) < target.lds_bytes_per_cu
    ):
        return 1
    # A matrix load takes the addresses of only as many lanes as it has rows.
    lanes = spread.lanes[: int(timing.cycles) * target.lds_banks * _WORD // max(_WORD, timing.lds_bytes)]
    return conflict_of(
        Access("lds", timing.lds_bytes, lanes, use="store" if timing.stores else "load"), target
    ).slowdown


def sources_in_one_bank(lines: Sequence[Instruction], target: Target) -> Counter[int]:
    """How many of the lines read at most one, two or three different vector registers from one bank.

    An operand that the line before marked `.reuse` comes from a cache, not from its bank.
    """
    found: Counter[int] = Counter()
    for before, line in zip([*lines[-1:], *lines], lines, strict=False):
        cached = {
            (r.operand, r.first) for r in before.registers if before.text[r.span[1] :].startswith(".reuse")
        }
        sources = {
            r.first
            for r in line.registers
            if r.read and r.file in ("v", "R") and (r.operand, r.first) not in cached
        }
        if sources and line.writes and line.unit not in _OTHER_PORTS:
            found[max(Counter(first % target.register_banks for first in sources).values())] += 1
    return found
