"""Rows that are written by column must come out as they do one by one, to the byte."""

import io
import json
import math
import random
from contextlib import redirect_stdout

import numpy as np
import pytest
from counter_files import COUNTS, SIZE, long, ncu_raw, only, wide, write
from hypothesis import given, settings
from hypothesis import strategies as st

import isagen
from isagen import output
from isagen.counters import blocks, dispatch_rows, read_counters, shelf
from isagen.results import bulk
from isagen.results.cells import cell, rounded

SEEDED = settings(derandomize=True, deadline=None, max_examples=200, database=None)
KERNELS = [
    "k",
    'say "hi", \\"you\\"',
    "fill<{0}, {name}, %s, %(x)d, 100%>",
    "two\nlines\x07",
    "größe 行列 \U0001f680 \ue000\ue001 \u202e",
    *("=cmd|' /C calc'!A0", "+1", "-k", "@SUM(A1)"),
    "ends in 1#2.3",
    "void gemm<float, 128, 64, true>(float const*, float const*, float*, int, int, int, long, long)",
    "_Z" + "4gemm" * 30,
]
TRAFFIC = ["TCC_EA_RDREQ_sum", "TCC_EA_RDREQ_32B_sum", "TCC_EA_WRREQ_sum", "TCC_EA_WRREQ_64B_sum"]


def amd_files(folder, rng):
    """Two processes, with counters that are missing, zero, tiny or impossibly high."""

    def counts():
        own = {name: count * rng.uniform(0.5, 1) for name, count in COUNTS.items()}
        own |= dict.fromkeys(TRAFFIC, rng.randrange(10**9))
        own |= {"Start_Timestamp": 1, "End_Timestamp": int(10 ** rng.uniform(0, 10))}
        odd = rng.choice(["SQ_INSTS", "SQ_BUSY_CU_CYCLES", "SQ_INSTS_MFMA", "End_Timestamp", TRAFFIC[0]])
        return own | {odd: rng.choice(["", 0, 1, 10**17])} if rng.random() < 0.5 else own

    kernels = rng.choices(KERNELS, k=130)
    for process in (1, 2):
        write(folder / f"{process}.csv", wide(*((kernel, counts()) for kernel in kernels[: 130 // process])))
    return SIZE


def cut_file(folder, rng):
    path = write(folder / "1.csv", wide(*[("k", only("SQ_INSTS", "SQ_BUSY_CU_CYCLES"))] * 12))
    path.write_text(path.read_text().rstrip())
    return {}


def late_fields(folder, rng):
    """The first pages have no figure, and the first rows no warning."""
    counts = [only("SQ_INSTS")] * 110 + [COUNTS, COUNTS | {"SQ_INSTS": 10**6}] * 3
    write(folder / "1.csv", long(*(("k", own) for own in counts)))
    return SIZE


def nvidia_file(folder, rng):
    """With a time of zero, and one so short that the rate is infinite."""
    times = [0, 1e-300, 0.125, 2.5, 999.96, "n/a"]
    metrics = [
        [
            ("gpu__time_duration.sum", "us", rng.choice(times)),
            ("dram__bytes.sum", "byte", rng.choice([0, 4e9])),
        ]
        for _ in range(60)
    ]
    write(folder / "1.csv", ncu_raw(*((rng.choice(KERNELS[:2]), own) for own in metrics)))
    return {}


@pytest.fixture(params=[amd_files, cut_file, late_fields, nvidia_file])
def runs(request, tmp_path, monkeypatch):
    """The same rows on disk and in memory."""
    size = request.param(tmp_path, random.Random(1))
    held = read_counters(tmp_path, per_dispatch=True, **size)
    monkeypatch.setattr(dispatch_rows, "ROWS_IN_MEMORY", 7)
    monkeypatch.setattr(blocks, "PIECE_CHARACTERS", 2000)
    monkeypatch.setattr(shelf, "_STRIDE", 2)
    monkeypatch.setattr(shelf, "_WINDOW_RECORDS", 70)
    monkeypatch.setattr(bulk, "BATCH_ROWS", 50)
    monkeypatch.setattr(bulk, "_PIECE_BYTES", 5000)
    monkeypatch.setattr(output, "_PAGE_ROWS", 50)
    shelved = read_counters(tmp_path, per_dispatch=True, **size)
    assert isinstance(held.results, tuple) and shelved == held
    monkeypatch.setattr(dispatch_rows.DispatchRows, "_rows", None)  # no writer may go row by row
    return shelved, held


def printed(run, output_format, wide=False, encoding="utf-8", terminal=False):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding)) as stream:
        stream.isatty = lambda: terminal
        output.emit(run, output_format, wide=wide)
    return stream.buffer.getvalue().splitlines(keepends=True)


@pytest.mark.parametrize("output_format", ["json", "csv", "table"])
def test_every_way_out_gives_the_same_bytes(runs, output_format, tmp_path):
    shelved, held = runs
    expected = output.format_run(held, output_format)
    assert output.format_run(shelved, output_format).split("\n") == expected.split("\n")
    isagen.save(shelved, tmp_path / "saved", output_format)
    assert (tmp_path / "saved").read_bytes() == expected.encode()
    for encoding in ("utf-8", "ascii"):
        assert printed(shelved, output_format, True, encoding) == printed(held, output_format, True, encoding)
    with redirect_stdout(io.StringIO()) as stream:
        output.emit(shelved, output_format, wide=True)
    assert stream.getvalue() == expected


def test_a_table_is_fitted_and_coloured_alike(runs, monkeypatch):
    shelved, held = runs
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    for width in (30, 60, 100, 400):
        monkeypatch.setenv("COLUMNS", str(width))
        assert printed(shelved, "table", terminal=True) == printed(held, "table", terminal=True)


def test_the_made_up_files_hold_the_odd_rows(tmp_path):
    run = read_counters(tmp_path, per_dispatch=True, **amd_files(tmp_path, random.Random(1)))
    assert any(row.name.endswith(f"#{row.get('dispatch')}.2") for row in run)
    assert any(row.ipc is None and "nothing was counted" in row.reason for row in run)
    assert any(row.get("warnings") for row in run) and any(row.get("bytes_per_second") for row in run)
    assert len({row.get("kernel") for row in run}) == len(KERNELS)


def test_figures_read_back_exactly(runs):
    shelved, held = runs
    found = json.loads(output.format_run(shelved, "json"))["results"]
    assert found == [{k: None if v == math.inf else v for k, v in row.items()} for row in held.records()]


TIES = st.builds("{}{}e{}".format, st.integers(99, 9999), st.sampled_from("059"), st.integers(-16, 18)).map(
    float
)
NEAR_TIES = st.builds(math.nextafter, TIES, st.sampled_from([0, math.inf]))
NUMBERS = st.lists(st.floats(min_value=0, allow_infinity=False) | TIES | NEAR_TIES, min_size=1, max_size=20)
EDGES = [0.0, 1e-4, 9.999e-5, 1e16, 9999999999999998.0, 999.95, 999.96, 999.5, 99.95, 1000.5, 5e-324, 1e308]


@SEEDED
@given(NUMBERS)
def test_a_column_of_numbers_is_spelled_as_each_would_be(numbers):
    numbers += EDGES
    assert bulk._spelled(np.array(numbers)).to_pylist() == list(map(repr, numbers))
    for field in ("ipc", "valu_pct", "seconds", "bytes_per_second"):
        fewer = rounded(field, np.array(numbers)).tolist()
        assert [cell(field, one) for one in fewer] == [cell(field, one) for one in numbers]


def test_rounding_leaves_few_numbers_to_write():
    assert len(set(rounded("valu_pct", np.linspace(10, 100, 100_000)))) < 1000
