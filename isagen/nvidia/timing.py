"""What NVIDIA's timing depends on beyond an instruction's name. The figures are in isa_specs/timing/."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from isagen.isa.instruction import Instruction
from isagen.nvidia.asm import arithmetic

# For these the modifiers pick a rounding, a comparison or an addressing mode, at no lower cost.
_COST_BY_BASE = re.compile(
    r"F(FMA|MUL|ADD|SEL|SETP|MNMX)|D(FMA|MUL|ADD)|IMAD|IADD3|ISETP|LOP3|SHF|SEL|PRMT|MUFU|VIMNMX"
)
_CACHED = re.compile(r"(LD|ST)[GL]?$|LDGSTS|ATOMG?$|REDG?$")
_BY_LANE = re.compile(r"SR_(?!CTAID|CgaCtaId)|(?<!HFMA2\.)MMA|ATOM|CALL|ELECT|MOVM|LDSM|\bLDL?[. ]")
THREAD_INDICES: tuple[str, ...] = ("SR_TID.X", "SR_TID.Y", "SR_TID.Z")
WORKGROUP_INDICES: tuple[str, ...] = ("SR_CTAID.X", "SR_CTAID.Y", "SR_CTAID.Z")


def cost_keys(opcode: str) -> list[str]:
    base, *modifiers = opcode.split(".")
    slower = base == "IMAD" and {"WIDE", "HI"} & {*modifiers}
    return [opcode, base] if _COST_BY_BASE.fullmatch(base) and not slower else [opcode]


@lru_cache(maxsize=4096)
def _access(opcode: str) -> str:
    mnemonic, *modifiers = opcode.split(".")
    if mnemonic in ("LDSM", "STSM"):  # the last modifier counts its matrices
        return f" words={modifiers[-1] if modifiers[-1:] in (['2'], ['4']) else 1} lds_bytes=16"
    widths = (
        match[1] for modifier in modifiers if (match := re.fullmatch(r"[USF]?(8|16|64|128|256)", modifier))
    )
    bits = 32 if mnemonic == "MOVM" else int(next(widths, 32))
    words = f" words={-(-bits // 32)}"
    if not _CACHED.match(mnemonic):
        return words + f" lds_bytes={bits // 8}{' store' * (mnemonic == 'STS')}" * (
            mnemonic in ("LDS", "STS")
        )
    stores, spills = not mnemonic.startswith("LD"), mnemonic in ("LDL", "STL")
    return f"{words} bytes={bits // 8}{' store' * stores}{' spill' * spills}"


def signature(instruction: Instruction) -> str:
    if instruction.guard in ("@!PT", "@!UPT"):  # the compiler's padding
        return f"{instruction.opcode} never"
    shared_a = instruction.mnemonic.endswith("GMMA") and "".join(instruction.operands[1:2]).startswith(
        "gdesc"
    )
    return instruction.opcode + _access(instruction.opcode) + " shared_a" * shared_a


def offset_of(instruction: Instruction) -> int:
    match = re.search(r"\+(-?0x[0-9a-f]+)\][^\[]*$", instruction.text)
    return int(match[1], 16) if match else 0


def priority_set_by(instruction: Instruction) -> int | None:
    return None


def address_of(instruction: Instruction) -> str | None:
    """Of a copy, the global one. With no register of its own, an address is that of a uniform one."""
    if instruction.mnemonic not in ("LDG", "STG", "LDS", "STS", "LDSM", "STSM", "LDGSTS"):
        return None
    places = re.findall(r"\[(U?R(?:\d+|Z))", instruction.text)
    return places[-1].replace("URZ", "RZ").replace("RZ", "URZ") if places else None


evaluate = arithmetic.evaluate


def tells_lanes_apart(instruction: Instruction) -> bool:
    return bool(_BY_LANE.search(instruction.text))


def is_call(instruction: Instruction) -> bool:
    return instruction.mnemonic == "CALL"


def hints(trip: Sequence[Instruction], facts: Mapping[str, float]) -> Iterable[tuple[int, int, float | None]]:
    """Its waits are in the encoding, which the listing's reader decodes."""
    return ()


def operand_cycles(trip: Sequence[Instruction], facts: Mapping[str, float]) -> dict[int, dict[str, float]]:
    """A cycle of its bank for each source, unless `.reuse` has kept it for the same operand."""
    banks = int(facts.get("register_banks", 0))
    found = {}
    kept: dict[tuple[int, int], int | None] = {}
    for at, line in enumerate(trip if banks else ()):
        read: set[int] = set()
        for register in line.registers:
            if register.file == "R" and register.read:
                place = register.operand - line.result_count, register.first % banks
                if kept.get(place) != register.first:
                    read.update(range(register.first, register.first + register.count))
                kept[place] = register.first if ".reuse" in line.operands[register.operand] else None
        if any(register.file == "R" for register in line.registers):
            found[at] = {
                f"registers/{bank}": float(sum(n % banks == bank for n in read)) for bank in range(banks)
            }
    return found


def trip_count(before: Sequence[Instruction], trip: Sequence[Instruction]) -> int | None:
    """Of a loop that ends by testing whether a counter has reached a constant."""
    flag = trip[-1].guard.lstrip("@!")
    test = next((line for line in reversed(trip) if flag in line.writes), None)
    match = test and re.fullmatch(
        r"U?ISETP\.NE\.(?:U32\.)?AND \w+, U?PT, (\w+), (\w+), U?PT", test.text.replace(".reuse", "")
    )
    if not (test and match) or "!" in trip[-1].guard:
        return None
    counter, limit = (match[2], match[1]) if match[1] == "RZ" else (match[1], match[2])
    changes = [line for line in trip if counter in line.writes]
    start = next((line for line in reversed(before) if counter in line.writes), None)
    if len(changes) != 1 or not start or start.guard or trip.index(changes[0]) > trip.index(test):
        return None
    step = re.fullmatch(rf"(?:U?IADD3|VIADD) {counter}, {counter}, (\S+?)(?:, U?RZ)?", changes[0].text)
    first = re.fullmatch(rf"(?:U?MOV {counter}|IMAD\.MOV\.U32 {counter}, RZ, RZ), (\S+)", start.text)
    numbers = [_constant(text) for text in (first[1] if first else "", step[1] if step else "", limit)]
    if numbers[0] is None or not numbers[1] or numbers[2] is None:
        return None
    trips, rest = divmod(numbers[2] - numbers[0], numbers[1])
    return trips if trips > 0 and not rest else None


def _constant(text: str) -> int | None:
    if not re.fullmatch(r"-?0x[0-9a-f]+", text):
        return 0 if text in ("RZ", "URZ") else None
    return (int(text, 16) + 2**31) % 2**32 - 2**31
