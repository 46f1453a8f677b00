"""What the cycle model is asked: one trip's instructions in the order that they run, and the conditions."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from isagen.isa.instruction import Instruction

SECTOR_BYTES, LINE_BYTES = 32, 128  # the least that a cache moves, and the most for one request
# Who else reads an access's data: nobody, the same wave in a nearby trip, other waves, or every workgroup.
Reuse = Literal["none", "wave", "others", "all"]


class Spread(NamedTuple):
    """How many of each the lanes of one access touch."""

    addresses: int
    sectors: int
    lines: int
    lanes: tuple[int, ...]  # each one's address less the lowest
    masked: bool  # some may take no part


class Line(NamedTuple):
    instruction: Instruction
    address: int | None = None
    size: int = 0  # bytes
    stall: int | None = None  # cycles until the next instruction, where the encoding states them
    taken: bool = False  # a branch that the trip takes
    source: str | None = None  # file:line
    spread: Spread | None = None  # of an access, where it is known
    reuse: Reuse | None = None  # likewise

    @property
    def one_address(self) -> bool:
        return self.spread is not None and self.spread.addresses == 1


def lines_of(instructions: Iterable[Instruction]) -> list[Line]:
    """For code that has no addresses, and falls through its conditional branches."""
    return [Line(instruction, taken=instruction.flow == "jump") for instruction in instructions]


@dataclass(frozen=True)
class Conditions:
    waves: int = 1  # on each SIMD
    workgroup_waves: int = 1  # that meet at a barrier, over all of its SIMDs
    memory: str | None = None  # the level that serves loads; None to judge by the code
    busy_simds: int | None = None  # that compete for the CU's shared units; None for all
    lds_ways: float = 1  # of a bank conflict, in every LDS access
    lds_conflicts: bool = True  # those that the addresses show
    spans_wgp: bool = False  # a workgroup has two CUs
    aligned: bool = False  # as if every instruction lay at its best address
    bank_conflicts: bool = True  # between register operands
