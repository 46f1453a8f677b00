"""`isagen counters` on large generated files: at most 3 times the CPU time that pyarrow takes to stream one,
and under 500 MB, with `--per-dispatch` too, as JSON, CSV or a table.

The files have few counters for each dispatch, so millions of dispatches. In the long form, the two counters
of IPC come from the first pass and the last, most of the file apart.

    python bench/counters_speed.py [--megabytes 1000] [long] [wide] [ncu]
"""

import argparse
import csv
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from isagen.amd.counters.formulas import BUSY_CYCLES, FORMULAS, INSTRUCTIONS
from isagen.vendor.counters import AMOUNTS

BAR_MEGABYTES, BAR_RATIO = 500, 3
COUNTERS = sorted({n for f in FORMULAS if f.metric not in AMOUNTS for n in f.inputs if n.isupper()})
STREAM = "import sys, pyarrow.csv\nfor batch in pyarrow.csv.open_csv(sys.argv[1]): pass"
FLAGS = {
    "by kernel": "--format json",
    **{f"--per-dispatch, {name}": f"--per-dispatch --format {name}" for name in ("json", "csv", "table")},
}
TABLE_ROW = re.compile(r"(?P<name>k\d\d\(.*?)  +(?P<dispatches>\d+)  +(?P<ipc>[\d.]+) ")
KERNELS = 100
AMD_HEADER = "GPU_ID,Dispatch_ID,Grid_Size,Workgroup_Size,Kernel_Name,Start_Timestamp,End_Timestamp"


def busy_cycles(dispatch: int) -> int:
    """Differs between dispatches, so the IPC is right only if the passes were joined rightly."""
    return 1_000_000 + 32 * (dispatch % 99_991)


def instructions(dispatch: int) -> int:
    return busy_cycles(dispatch) // 32 * (1 + dispatch % KERNELS)


def value(counter: str, dispatch: int) -> int:
    return instructions(dispatch) if counter == INSTRUCTIONS else busy_cycles(dispatch)


def kernel(dispatch: int) -> str:
    return f"k{dispatch % KERNELS:02}(double*, double*, double*, int, int)"


def amd_launch(dispatch: int, pass_number: int) -> str:
    start = pass_number * 10**15 + 1000 * dispatch
    return f'2,{dispatch},1048576,256,"{kernel(dispatch)}",{start},{start + 900}'


def long_lines(dispatches: int) -> Iterator[str]:
    yield f"{AMD_HEADER},Counter_Name,Counter_Value\n"
    passes = ((INSTRUCTIONS, "SQ_WAVES"), ("GRBM_GUI_ACTIVE",), ("SQ_ACTIVE_INST_VALU",), (BUSY_CYCLES,))
    for number, counters in enumerate(passes, 1):
        for d in range(dispatches):
            for counter in counters:
                yield f"{amd_launch(d, number)},{counter},{value(counter, d)}.0\n"


def wide_lines(dispatches: int) -> Iterator[str]:
    yield f"{AMD_HEADER},{','.join(COUNTERS)}\n"
    before, after = COUNTERS.index(INSTRUCTIONS), len(COUNTERS) - COUNTERS.index(INSTRUCTIONS) - 1
    for d in range(dispatches):
        other = f",{busy_cycles(d)}.0"
        yield f"{amd_launch(d, 1)}{other * before},{instructions(d)}.0{other * after}\n"


def ncu_lines(dispatches: int) -> Iterator[str]:
    yield '"ID","Process ID","Kernel Name","Block Size","Grid Size","CC","Section Name",'
    yield '"Metric Name","Metric Unit","Metric Value"\n'
    for d in range(dispatches):
        launch = f'"{d}","4242","{kernel(d)}","(256, 1, 1)","(4096, 1, 1)","9.0",'
        launch += '"Command line profiler metrics"'
        yield f'{launch},"sm__cycles_active.sum","cycle","{busy_cycles(d):,}"\n'
        yield f'{launch},"smsp__inst_executed.sum","inst","{instructions(d):,}"\n'


LAYOUTS = {"long": long_lines, "wide": wide_lines, "ncu": ncu_lines}


def cost(command: list[str]) -> tuple[float, float]:
    """Seconds of CPU and peak megabytes. The output is only drained: a slow reader costs the writer time."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while os.read(process.stdout.fileno(), 1 << 20):
            pass
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def rows_in(lines: Iterable[str], output_format: str) -> Iterable[Any]:
    if output_format == "json":
        return (json.loads(line.rstrip(",\n")) for line in lines if line.startswith('{"name"'))
    return csv.DictReader(lines) if output_format == "csv" else filter(None, map(TABLE_ROW.match, lines))


def right_dispatches(command: list[str]) -> int:
    """How many are in rows with the right IPC. The command ends in its format."""
    tolerance = 5e-4 if command[-1] == "table" else 1e-9  # a table has four digits
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        return sum(
            int(row["dispatches"])
            for row in rows_in(process.stdout, command[-1])
            if math.isclose(32 * float(row["ipc"]), 1 + int(row["name"][1:3]), rel_tol=tolerance)
        )


def measure(layout: str, megabytes: int, folder: Path) -> bool:
    # Later rows have longer numbers, so the file comes out a little over the size asked for.
    dispatches = math.ceil(megabytes * 1e6 / (sum(map(len, LAYOUTS[layout](100_000))) / 100_000))
    path = folder / "counters.csv"
    with path.open("w") as file:
        file.writelines(LAYOUTS[layout](dispatches))

    counters = [sys.executable, "-m", "isagen", "counters", str(path)]
    counters += ["--arch", "gfx90a", "--cus", "104"] if layout != "ncu" else []
    commands = {label: [*counters, *flags.split()] for label, flags in FLAGS.items()}
    right = [right_dispatches(command) == dispatches for command in commands.values()]
    # In turns, and the quickest of each, since other work on the machine can only add time.
    stream = [sys.executable, "-c", STREAM, str(path)]
    streamed, *costs = zip(*([*map(cost, [stream, *commands.values()])] for _ in range(3)), strict=True)
    arrow, passed = min(streamed)[0], True
    print(f"{layout}: {path.stat().st_size / 1e6:,.0f} MB, {dispatches:,} dispatches; pyarrow {arrow:.1f} s")
    for label, turns, is_right in zip(commands, costs, right, strict=True):
        seconds, peak = min(turns)[0], max(peak for _, peak in turns)
        met = is_right and peak < BAR_MEGABYTES and seconds <= BAR_RATIO * arrow
        verdict = "" if met else " SHORT" if is_right else " WRONG"
        print(
            f"  {label:21} {seconds:.1f} s, {seconds / arrow:.2f} times that; {peak:.0f} MB{verdict}",
            flush=True,
        )
        passed &= met
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("layouts", nargs="*", help=f"of {', '.join(LAYOUTS)}; all by default")
    parser.add_argument("--megabytes", type=int, default=1000)
    arguments = parser.parse_args()
    if unknown := set(arguments.layouts) - set(LAYOUTS):
        parser.error(f"unknown layout: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        passed = [measure(name, arguments.megabytes, Path(folder)) for name in arguments.layouts or LAYOUTS]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
