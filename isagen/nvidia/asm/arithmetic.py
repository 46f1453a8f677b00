"""Works out, for each lane, the low word of the SASS integer instructions that addresses are made with."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from isagen.isa.instruction import Instruction
from isagen.vendor.code import Lanes

_MASK = 2**32 - 1
_NUMBER = re.compile(r"0x[0-9a-f]+")
_NAMED_WORD = re.compile(r"U?R\d+|c\[0x\w+\]\[0x\w+\]|SR_(CTAID|TID)\.[XYZ]")


def _signed(word: int) -> int:
    return (word ^ 2**31) - 2**31


def _look_up(a: int, b: int, c: int, table: int, _: int) -> int:
    return sum(
        (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c) & _MASK
        for row in range(8)
        if table >> row & 1
    )


# By opcode, without the U of the uniform unit's. Each takes its sources in order.
_OPERATIONS: dict[str, Any] = {
    r"MOV|S2U?R|R2UR|LDC(\.64)?": lambda a: a,
    r"IADD3|VIADD": lambda *terms: sum(terms),
    r"IMAD(\.(MOV|SHL|IADD|WIDE))?(\.U32)?": lambda a, b, c: a * b + c,
    r"LEA": lambda a, b, shift: (a << shift % 32) + b,
    r"LEA\.HI": lambda low, b, high, shift: ((high << 32 | low) << shift % 32 >> 32) + b,
    r"SHF\.L\.U32": lambda a, shift, _: a << min(shift, 32),
    r"SHF\.R\.U32\.HI": lambda _, shift, a: a >> min(shift, 32),
    r"SHF\.R\.S32\.HI": lambda _, shift, a: _signed(a) >> min(shift, 32),
    r"SGXT\.U32": lambda a, bits: a % 2 ** min(bits, 32),
    r"LOP3\.LUT": _look_up,
}


@cache
def _operation(opcode: str) -> Callable[..., int] | None:
    return next((how for pattern, how in _OPERATIONS.items() if re.fullmatch(f"U?({pattern})", opcode)), None)


def _source(operand: str, registers: Mapping[str, Lanes | None]) -> Lanes | None:
    name = operand.removesuffix(".reuse").lstrip("-~").replace("[RZ]", "[0x0]")
    name = "SR_TID.X" if name == "SR_LANEID" else name  # the same in a workgroup's first wave
    if name in ("RZ", "URZ", "!PT", "!UPT") or _NUMBER.fullmatch(name):
        value: Lanes | None = (int(name, 16) if name[0] == "0" else 0,)
    else:
        value = registers[name] if _NAMED_WORD.fullmatch(name) else None
    if value and operand[0] in "-~":
        return tuple((-lane if operand[0] == "-" else ~lane) & _MASK for lane in value)
    return value


def evaluate(instruction: Instruction, registers: Mapping[str, Lanes | None]) -> dict[str, Lanes]:
    operation = _operation(instruction.opcode)
    results = [r.name for r in instruction.registers if r.written and r.file.endswith("R")]
    if not (operation and results):
        return {}
    sources = [_source(operand, registers) for operand in instruction.operands[instruction.result_count :]]
    width = max(len(source or ()) for source in sources) if sources else 0
    if not (width and all(sources)):
        return {}
    lanes = zip(*(source * (width // len(source)) for source in sources if source), strict=True)
    try:
        return {results[0]: tuple(operation(*lane) & _MASK for lane in lanes)}
    except TypeError:  # a form with other operands
        return {}
