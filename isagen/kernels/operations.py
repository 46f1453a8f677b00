"""Finds the operations that workloads are named for in machine code, and the loops that hold them."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from isagen.errors import RejectedError
from isagen.isa.instruction import Instruction
from isagen.isa.kernel import Kernel
from isagen.isa.loops import Loop, find_loops
from isagen.isa.target import Target
from isagen.support.resources import data_folder, shipped_yaml


@cache
def facts_of(vendor: str) -> Any:
    """Its `operations` and its `library`."""
    return shipped_yaml(data_folder("templates") / "workloads" / vendor / "facts.yaml")


def count(operation: str, instructions: Sequence[Instruction], target: Target) -> int:
    """Read from the text, so both halves of a dual instruction count. A packed one counts twice."""
    operations = facts_of(target.vendor)["operations"]
    text = "\n".join(instruction.text for instruction in instructions)
    packed = operations.get(f"packed {operation}")
    return len(re.findall(operations[operation], text)) + (2 * len(re.findall(packed, text)) if packed else 0)


def holds(instructions: Sequence[Instruction], needs: Mapping[str, int], target: Target) -> bool:
    return all(count(operation, instructions, target) >= least for operation, least in needs.items())


def loads_in_flight(instructions: Sequence[Instruction], target: Target) -> int:
    """The global loads issued before the first use of one."""
    loads, loaded = 0, set[str]()
    for instruction in instructions:
        if instruction.reads & loaded:
            break
        if count("global load", [instruction], target):
            loads += 1
            loaded |= instruction.writes
    return loads


def _missing(kernel: Kernel, part: str, needs: Mapping[str, int]) -> RejectedError:
    wanted = " and ".join(f"{least} x {operation}" for operation, least in needs.items())
    return RejectedError(f"{kernel.name} has no {part} with {wanted}")


def smallest_loops(kernel: Kernel, needs: Mapping[str, int], target: Target) -> list[Loop]:
    """Those that hold what is needed and enclose no other that does, in address order."""

    def among(loops: Sequence[Loop]) -> list[Loop]:
        holding = [loop for loop in loops if holds(loop.instructions, needs, target)]
        return [smallest for loop in holding for smallest in among(loop.inner) or [loop]]

    found = among(find_loops(kernel))
    if not found:
        raise _missing(kernel, "loop", needs)
    return found


def whole_kernel(kernel: Kernel, needs: Mapping[str, int], target: Target) -> tuple[Instruction, ...]:
    """For a kernel without a loop: all of it but the padding after its end."""
    ends = [at for at, instruction in enumerate(kernel.instructions) if instruction.flow == "end"]
    instructions = kernel.instructions[: ends[-1] + 1] if ends else ()
    if not holds(instructions, needs, target):
        raise _missing(kernel, "code", needs)
    return instructions
