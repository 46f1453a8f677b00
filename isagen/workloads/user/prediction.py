"""The cycle model's view of a variant: its hot loop, and how often a launch runs that."""

import math
from collections.abc import Sequence
from dataclasses import replace

from isagen.ceilings.documented import largest_product
from isagen.errors import UnsupportedError
from isagen.isa.instruction import Instruction
from isagen.isa.kernel import Kernel
from isagen.isa.target import Target
from isagen.kernels.hot_loop import Launch, predict_hot_loop, residency
from isagen.kernels.paths import lines_along, whole_path
from isagen.model.prediction import predict
from isagen.model.timing import Timings
from isagen.vendor import vendor_of
from isagen.workloads.user.variant import Variant
from isagen.workloads.workload import TimedLoop

_REUSE = 8  # a launch that asks for its arrays' bytes this many times over is taken to find them in the L2
_UNEVEN = 1.25
_NO_TRIPS = (
    "no prediction for the launch: give flops, bytes or trips, so that its loop's trips can be counted"
)


def _wave_trips(
    trip: Sequence[Instruction], moved: int, variant: Variant, waves: int, target: Target
) -> float | None:
    """Of all waves together. The work divided by one trip's holds however the compiler has unrolled it."""
    if variant.trips:
        return variant.trips * waves
    operations = sum(vendor_of(target).kernel_facts.operations(line, target) for line in trip)
    amounts = (("flops", operations), ("ops", operations), ("bytes", moved))
    return next((variant.work[key] / each for key, each in amounts if each and key in variant.work), None)


def _load(workgroups: int, workgroup_waves: int, target: Target) -> tuple[int | None, float, list[str]]:
    """The waves of the busiest SIMD, which the launch waits for; that against the mean; and a note."""
    if not (product := largest_product(target)):
        return None, 1, ["the prediction takes the grid to fill the GPU, whose size isagen does not know"]
    units, simds = product.compute_units, target.simds_per_cu
    most = math.ceil(math.ceil(workgroups / units) * workgroup_waves / simds)
    excess = most * simds * units / (workgroups * workgroup_waves)
    note = (
        f"its grid loads the {units} CUs of the {product.name.upper()} unevenly; the prediction counts that"
    )
    return most, excess, [note] * (excess > _UNEVEN)


def hot_loop(kernel: Kernel, variant: Variant, target: Target) -> TimedLoop:
    threads = math.prod(variant.block)
    workgroups, workgroup_waves = math.prod(variant.grid), -(-threads // target.wave_size)
    waves = workgroups * workgroup_waves
    launch = Launch(threads, variant.lds_bytes)
    resident = residency(kernel, target, launch)
    if resident.occupancy == 0:
        raise UnsupportedError(
            f"a workgroup of {threads} threads with {resident.resources.vgprs} registers each and"
            f" {resident.resources.lds_bytes:,} bytes of LDS does not fit a CU of {target.name}"
        )
    of_loop = predict_hot_loop(kernel, target, threads, variant.lds_bytes)
    table = Timings(target)
    prediction = of_loop or predict(lines_along(kernel, whole_path(kernel, table)), table, resident.when)
    trip = [line.instruction for line in prediction.program.lines]
    moved = target.wave_size * sum(one.access_bytes for one in prediction.program.timings if not one.spills)
    trips = _wave_trips(trip, moved, variant, waves, target) if of_loop else waves
    asked_for = (trips or 0) * moved
    most_waves, excess, notes = _load(workgroups, workgroup_waves, target)
    when = replace(resident.when, waves=min(resident.when.waves, most_waves or resident.when.waves))
    if prediction.program.accesses.level == "hbm" and asked_for > _REUSE * variant.array_bytes:
        when = replace(when, memory="l2")
    if when != resident.when:
        prediction = predict(prediction.program.lines, prediction.table, when)
    cycles = prediction.cycles if prediction.verdict else None
    notes = notes if trips else [_NO_TRIPS]
    if cycles is None:
        notes.append(f"no prediction: the model has no cost for {', '.join(prediction.uncosted[:5])}")
    details = {
        "occupancy": resident.occupancy,
        "lds_bytes": resident.resources.lds_bytes,
        "verdict": prediction.verdict,
        "memory": prediction.program.accesses.level,
        "predicted_cycles": cycles and round(cycles, 2),
        "predicted_cu_cycles": trips and cycles and round(excess * trips * cycles / target.simds_per_cu),
        "uncosted": list(prediction.uncosted),
        "notes": notes,
    }
    return TimedLoop(trip, is_straight=False, details=details)
