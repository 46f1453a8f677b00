"""Which level of memory serves each access. This is judged from the code, as nothing is run."""

import re
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from isagen.errors import UsageError
from isagen.model.rules import Level
from isagen.model.timing import LDS_UNITS, MATRIX_UNITS, Timing, Timings
from isagen.model.trip import SECTOR_BYTES, Conditions, Line, Reuse, Spread

NEAREST = "l1"
# The loads on memory and on the register banks rest on assumptions, so a unit this close takes the verdict.
NEAR = 0.95
_BY_REUSE: Mapping[Reuse | None, str] = {"none": "hbm", "wave": NEAREST, "others": "l2", "all": "l2"}
_LDS_READ = re.compile(r"LDS|ds_(read|load)")
_SCATTERED = 4
_LOADS_REMEMBERED = 64
_WIDEST_ELEMENT = 8  # bytes; if the stride is not known, wider neighbours are parts of one lane's own data


@dataclass(frozen=True)
class Accesses:
    level: str | None  # that serves all but the hits in `levels`; None if the loop has no access
    levels: Mapping[int, str]  # by position
    figures: Mapping[str, Level]
    reason: str = ""  # why that level, if the user did not choose it
    mixing: float = 0  # 1 if it serves as many bytes of writes as of reads, 0 if only one kind
    tiles_from: str = "hbm"  # what every workgroup reads has been fetched by the earlier ones
    tile_kib: float = 0  # that a workgroup reads in a trip, if a barrier makes each wave wait for all of it
    matrix_bound: bool = False  # the clock then falls, so L2 reaches its peak in bytes a cycle

    @property
    def shares_tiles(self) -> bool:
        return self.level == "l2" and bool(self.reason)

    @property
    def streams_tiles(self) -> bool:
        return self.shares_tiles and self.tiles_from == "hbm"

    def latency_of(self, timing: Timing, level: str) -> float:
        """Workgroups keep pace with each other, so all that share a tile wait for the first to fetch it."""
        if self.shares_tiles and level == self.level and not (timing.spills or timing.stores):
            source = self.figures[self.tiles_from]
            return _on_curve(source.latency, source.latency_by_kib_of_tile, self.tile_kib)
        return self.figures[level].latency

    def bandwidth_of(self, level: str) -> float | None:
        figures = self.figures[level]
        if figures.tile_bandwidth and self.streams_tiles and not self.matrix_bound:
            return figures.tile_bandwidth
        if not (figures.bandwidth and figures.mixed_bandwidth):
            return figures.bandwidth
        return figures.bandwidth + self.mixing * (figures.mixed_bandwidth - figures.bandwidth)

    def loaded_latency(self, kib_in_flight: float) -> float:
        level = self.figures[self.level or NEAREST]
        reads = _on_curve(level.latency, level.latency_by_kib_in_flight, kib_in_flight)
        if not (self.mixing and level.mixed_latency_by_kib_in_flight):
            return reads
        mixed = _on_curve(level.latency, level.mixed_latency_by_kib_in_flight, kib_in_flight)
        return reads + self.mixing * (mixed - reads)


def _on_curve(at_zero: float, curve: Mapping[float, float], x: float) -> float:
    """Between the measured points, on a straight line."""
    before = 0.0, at_zero
    for point in curve.items():
        if x <= point[0]:
            return before[1] + (point[1] - before[1]) * (x - before[0]) / (point[0] - before[0])
        before = point
    return before[1]


def is_scattered(timing: Timing, spread: Spread | None, table: Timings) -> bool:
    """It uses little of the sectors that it touches. Whether L1 keeps the rest for later is not known."""
    used = max(SECTOR_BYTES, timing.access_bytes * table.target.wave_size)
    return bool(spread and timing.access_bytes and spread.sectors * SECTOR_BYTES >= _SCATTERED * used)


def bytes_moved(timing: Timing, spread: Spread | None, level: str, table: Timings) -> float:
    """For one wave. An access that leaves gaps in its sectors counts as coalesced."""
    coalesced = timing.access_bytes * table.target.wave_size
    if spread is None or spread.sectors * SECTOR_BYTES > coalesced:
        return coalesced
    return max(spread.sectors * SECTOR_BYTES, spread.lines * table.family.memory[level].request_bytes)


def _likely_level(lines: Sequence[Line], timings: Sequence[Timing]) -> tuple[str, str]:
    """Tiles are shared between workgroups, and so mostly found in L2. A stream is read once."""
    if any(timing.unit in MATRIX_UNITS for timing in timings):
        return "l2", "it multiplies matrices, whose tiles workgroups share"
    # A reduction uses the unit too, but for shuffles, and reads each word once.
    lds = sum(
        timing.cycles
        for line, timing in zip(lines, timings, strict=True)
        if timing.unit in LDS_UNITS and not timing.access_bytes and _LDS_READ.match(line.instruction.mnemonic)
    )
    loads = [timing for timing in timings if timing.access_bytes]
    if not any(timing.stores for timing in loads) and lds > sum(timing.cycles for timing in loads):
        return "l2", "it stages tiles in LDS, which workgroups are taken to share"
    return "hbm", "it streams its data"


def _covers(earlier: tuple[int, int], offset: int, size: int, spread: Spread | None, wave_size: int) -> bool:
    """Whether a load of an offset and size holds this one's data, in the same lane or a nearby one."""
    gap, width = offset - earlier[0], earlier[1]
    if spread and spread.addresses > 1 and (stride := abs(spread.lanes[1] - spread.lanes[0])):
        shared = {lane + gap - gap % stride for lane in spread.lanes}.intersection(spread.lanes)
        return gap % stride + size <= width and 2 * len(shared) > spread.addresses
    return size <= _WIDEST_ELEMENT and abs(gap) < size * wave_size / 2


def _hits(lines: Sequence[Line], timings: Sequence[Timing], table: Timings, chosen: bool) -> set[int]:
    """Loads of spills, or from just beside another load; unless a level was chosen, also repeated ones."""
    changing = {name for line in lines for name in line.instruction.writes}
    last_written: dict[str, int] = {}
    by_base: dict[frozenset[tuple[str, int]], list[int]] = defaultdict(list)
    hits = set()
    for position, (line, timing) in enumerate(zip(lines, timings, strict=True)):
        if timing.access_bytes and not timing.stores:
            registers = line.instruction.reads - {"exec"}
            if timing.spills or not (chosen or registers & changing):
                hits.add(position)
            else:
                by_base[frozenset((name, last_written.get(name, -1)) for name in registers)].append(position)
        for name in line.instruction.writes:
            last_written[name] = position
    for positions in by_base.values():
        fetched: deque[tuple[int, int]] = deque(maxlen=_LOADS_REMEMBERED)
        for at in sorted(positions, key=lambda at: -timings[at].access_bytes):
            load = table.vendor.offset_of(lines[at].instruction), timings[at].access_bytes
            beside = (other for other in fetched if other[0] != load[0])
            if (load in fetched and not chosen) or any(
                _covers(other, *load, lines[at].spread, table.target.wave_size) for other in beside
            ):
                hits.add(at)
            else:
                fetched.append(load)
    return hits


def plan_accesses(
    lines: Sequence[Line], timings: Sequence[Timing], table: Timings, when: Conditions
) -> Accesses:
    figures, chosen = table.family.memory, when.memory
    if chosen and figures and chosen not in figures:
        raise UsageError(f"{table.target.name} has no figures for '{chosen}'; it has {', '.join(figures)}")
    positions = [position for position, timing in enumerate(timings) if timing.access_bytes]
    if not (positions and figures):
        return Accesses(None, {}, figures)
    level, reason = (chosen, "") if chosen else _likely_level(lines, timings)
    hits = _hits(lines, timings, table, bool(chosen))
    known = {} if chosen else {at: _BY_REUSE[lines[at].reuse] for at in positions if lines[at].reuse}
    levels = {
        at: NEAREST if at in hits else "l2" if timings[at].spills else known.get(at, level)
        for at in positions
    }
    if level != "hbm" and "hbm" in levels.values():
        level, reason = "hbm", "each workgroup has data of its own"
    elif level == "hbm" and "hbm" not in levels.values() and "l2" in known.values():
        level, reason = "l2", "workgroups read the same data"
    moved = [0.0, 0.0]  # by one wave: read, and written
    for at in (at for at in positions if levels[at] == level):
        moved[timings[at].stores] += bytes_moved(timings[at], lines[at].spread, level, table)
    is_common = all(lines[at].reuse == "all" for at in positions if not timings[at].stores)
    has_barrier = any(timing.rule and timing.rule.barrier is not None for timing in set(timings))
    matrix_cycles = sum(timing.cycles for timing in timings if timing.unit in MATRIX_UNITS)
    peak_bytes = matrix_cycles * (figures[level].bandwidth or 0) / table.target.simds_per_cu
    return Accesses(
        level,
        levels,
        figures,
        reason,
        mixing=2 * min(moved) / (sum(moved) or 1),
        tiles_from="l2" if is_common else "hbm",
        tile_kib=has_barrier * when.workgroup_waves * moved[0] / 1024,
        matrix_bound=peak_bytes >= NEAR * sum(moved),
    )
