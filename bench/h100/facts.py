"""Measures the single facts in isa_specs/timing/hopper.yaml that `isagen measure` has no probe for.

    python bench/h100/facts.py      # on an H100, with nvcc and CuPy

Each fact is a short body in a loop. Its figure is the cycles of one body, from the SM's own counter.
"""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cupy as cp
import numpy as np

SMS = 132
KERNEL = """
extern "C" __global__ void __launch_bounds__({threads}) {name}(
    uint4* data, long long* cycles, int trips, int mask) {{
  extern __shared__ __align__(1024) uint4 tile[];
  float d[9] = {{}}; uint4 v[8] = {{}}; unsigned x = mask >> 31, at = threadIdx.x + {first};
  unsigned tile_at = __cvta_generic_to_shared(tile), lane_at = tile_at + 16 * threadIdx.x;
  unsigned long long matrix = (tile_at >> 4) | (64ull << 32) | (1ull << 62);  // 128-byte swizzle
  tile[threadIdx.x] = v[0];
  d[8] = x;
  for (int i = 0; i < 8; ++i) v[i] = {seed};
  // Named in PTX, so that the compiler does not copy them while a wgmma is using them.
  asm volatile(".reg .b32 sum<128>, word<4>;"
               "ld.shared.v4.u32 {{word0,word1,word2,word3}}, [%0];" :: "r"(tile_at));
  __syncthreads();
  long long start = clock64(), part = 0;
#pragma unroll 1
  do {{
#pragma unroll
    for (int i = 0; i < {copies}; ++i) {{ {body} }}
  }} while (--trips);
  {after}
  __syncthreads();
  if (threadIdx.x == 0) cycles[blockIdx.x] = part ? part : clock64() - start;
  for (int i = 0; i < 8; ++i) x += __float_as_uint(d[i]);
  for (int i = 0; i < 8; ++i) x += v[i].x ^ v[i].y ^ v[i].z ^ v[i].w;
  if (x == 12345) data[0].x = x;
}}
"""


def asm(text: str, operands: str = "::") -> str:
    return f'asm volatile("{text}" {operands}: "memory");'


FENCE, COMMIT = asm("wgmma.fence.sync.aligned;"), asm("wgmma.commit_group.sync.aligned;")
WAIT = [asm(f"wgmma.wait_group.sync.aligned {count};") for count in (0, 1)]
KEEP = WAIT[0] + asm("mov.b32 %0, sum0;", ': "=r"(x) :')
WORDS = ", ".join(f'"=r"(v[i % 8].{word})' for word in "xyzw")
NEXT = "at = (at + {step}) & mask;"
LOAD = asm("ld.global.cg.v4.u32 {%0,%1,%2,%3}, [%4];", f': {WORDS} : "l"(data + at)')
USE = "x ^= v[i].x ^ v[i].y ^ v[i].z ^ v[i].w;"
STORE = "__stcg(data + mask + 1 + at, v[i]);"
COPY = asm("cp.async.cg.shared.global [%0], [%1], 16;", ':: "r"(lane_at + 4096 * i), "l"(data + at)')
COPIED = "if (i == 7) {" + asm("cp.async.commit_group; cp.async.wait_group 2;") + "}"
LDSM = asm("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];", f': {WORDS} : "r"(lane_at + x)')
SHARED_LOAD = asm("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];", f': {WORDS} : "r"(ADDRESS)')
SHARED_STORE = asm("st.volatile.shared.v4.u32 [%0], {word0,word1,word2,word3};", ':: "r"(lane_at + 32768)')
MATH = {
    "FFMA": "fma.rn.f32 %0, %0, %1, %0;",
    "FMUL": "mul.f32 %0, %0, 0f3F800001;",
    "MUFU": "ex2.approx.ftz.f32 %0, %0;",
}
PRODUCT = asm("mul.hi.u32 %0, %0, 998244353;", ': "+r"(v[i].x) :')
SHIFTS = "".join(asm("shf.l.wrap.b32 %0, %0, %0, 3;", f': "+r"(v[i].{word}) :') for word in "yzwy")
MIXES = [("FFMA", 24), ("FFMA", 48), ("FFMA", 96), ("FMUL", 48), ("FMUL", 96), ("MUFU", 8)]


def math(name: str, count: int) -> str:
    return "".join(asm(MATH[name], f': "+f"(d[{n % 8}]) : "f"(d[8])') for n in range(count))


def wgmma(n: int, from_registers: bool = False) -> str:
    sums = ", ".join(f"sum{number}" for number in range(n // 2))
    operands = "{word0,word1,word2,word3}, %0, 1, 1, 1, 0" if from_registers else "%0, %0, 1, 1, 1, 0, 0"
    return asm(
        f"wgmma.mma_async.sync.aligned.m64n{n}k16.f32.f16.f16 {{{sums}}}, {operands};", ':: "l"(matrix)'
    )


@dataclass(frozen=True)
class Fact:
    what: str
    body: str
    threads: int = 128
    blocks: int = 1
    copies: int = 8
    after: str = ""
    first: str = "0"
    footprint: int = 1 << 20
    trips: int = 200
    seed: str = "uint4()"  # of `v`


def matrix_fact(what: str, body: str) -> Fact:
    body = f"if (i == 0) {{{FENCE}}} {body} if (i == 7) {{{COMMIT}{WAIT[1]}}}"
    return Fact(what, body, after=KEEP)


def stream(what: str, body: str, footprint: int, shared: bool = False) -> Fact:
    """Each body moves 16 bytes for each of an SM's 1,024 threads."""
    first, step = ("0", "1024") if shared else ("blockIdx.x * 1024", f"1024 * {SMS}")
    body += NEXT.format(step=step)
    return Fact(f"16 KiB an SM, {what}", body, 1024, SMS, first=first, footprint=footprint, trips=100)


def tiles(what: str, footprint: int, trips: int, lines: int = 32, waiting: int = 0) -> Fact:
    """The SMs form a grid. Each copies lines that its row shares, and as many that its column does."""
    body = ""
    for block in ("blockIdx.x / 12", "11 + blockIdx.x % 12"):
        row = f"({lines} * ({block}) + 32 * j + threadIdx.x / 8)"
        copy = COPY.replace("data + at", f"data + {row} * 32776 + threadIdx.x % 8 + at")
        body += f"for (int j = 0; j < {lines // 32}; ++j) {{ {copy.replace('4096 * i', '4096 * j')} }}"
    body += asm(f"cp.async.commit_group; cp.async.wait_group {waiting};") + "__syncthreads();"
    return Fact(what, body + NEXT.format(step=8), 256, SMS, 1, "", "-threadIdx.x", footprint, trips)


def in_flight(what: str, body: str, threads: int, accesses: int) -> Fact:
    """Each body waits for its load."""
    body += f"at = (at + {threads * SMS} + (x == 1)) & mask;"
    what = f"{what}, with {accesses * threads / 64:g} KiB an SM in flight"
    return Fact(what, body, threads, SMS, first=f"blockIdx.x * {threads}", footprint=2 << 30)


def timed(body: str) -> str:
    return f"long long before = clock64(); {body} part += clock64() - before;"


FACTS = [
    Fact("a trip of a loop with one XOR", asm("xor.b32 %0, %0, %1;", ': "+r"(x) : "r"(trips)'), 32, copies=1),
    Fact("a barrier of 4 warps", "__syncthreads();"),
    Fact("a barrier of 8 warps", "__syncthreads();", 256),
    Fact("a barrier of 32 warps", "__syncthreads();", 1024),
    Fact("a proxy fence", asm("fence.proxy.async.shared::cta;")),
    Fact("a workgroup fence", "__threadfence_block();"),
    Fact("a device fence", "__threadfence();"),
    Fact("a chain of constant loads", "x = table[x];", 32),
    Fact("a chain of warp reductions", "x = __reduce_add_sync(~0u, x + at);", 32),
    Fact("a chain of ldmatrix.x4", LDSM + "x = v[i].w;", 32),
    Fact("ldmatrix.x4 in each of 16 warps", LDSM + "x &= v[(i + 1) % 8].x;", 512),
    Fact("LDS.128 of one address in each of 16 warps", SHARED_LOAD.replace("ADDRESS", "tile_at + x"), 512),
    Fact(
        "LDS.128 of two addresses in each of 16 warps",
        SHARED_LOAD.replace("ADDRESS", "tile_at + (at & 16)"),
        512,
    ),
    Fact("4 SHF in each of 32 warps", SHIFTS, 1024, seed="data[at + i]"),
    Fact("4 SHF and IMAD.HI in each of 32 warps", PRODUCT + SHIFTS, 1024, seed="data[at + i]"),
    Fact("24 FMUL in each of 32 warps", math("FMUL", 24), 1024),
    Fact(
        "24 FMUL and LDS.128 of one address in each of 32 warps",
        SHARED_LOAD.replace("ADDRESS", "tile_at + x") + math("FMUL", 24),
        1024,
    ),
    *(matrix_fact(f"wgmma, N = {n}", wgmma(n)) for n in (8, 32, 64, 128, 256)),
    *(matrix_fact(f"wgmma, N = {n}, A in registers", wgmma(n, True)) for n in (8, 32, 64, 128)),
    matrix_fact("wgmma, N = 128, and 2 STS.128", wgmma(128) + SHARED_STORE * 2),
    matrix_fact("wgmma, N = 128, and 4 STS.128", wgmma(128) + SHARED_STORE * 4),
    matrix_fact("wgmma, N = 128, and 2 cp.async", wgmma(128) + (COPY + NEXT.format(step=128)) * 2 + COPIED),
    *(Fact(f"{count} {name}", math(name, count)) for name, count in MIXES),
    *(
        matrix_fact(f"wgmma, N = 128, and {count} {name}", wgmma(128) + math(name, count))
        for name, count in MIXES
    ),
    matrix_fact("wgmma, N = 256, and 96 FMUL", wgmma(256) + math("FMUL", 96)),
    *(
        Fact(f"wgmma and its wait, N = {n}", FENCE + wgmma(n) + COMMIT + WAIT[0], after=KEEP)
        for n in (8, 64, 128, 256)
    ),
    *(
        Fact(
            f"issuing {count} wgmma, N = 128",
            timed(FENCE + wgmma(128) * count + COMMIT) + WAIT[0],
            copies=1,
            after=KEEP,
        )
        for count in (1, 2, 4, 6, 8, 16)
    ),
    *(
        Fact(f"issuing {count} STS.128", timed(SHARED_STORE * count) + "__nanosleep(900);", copies=1)
        for count in (1, 4, 8, 12, 16, 32)
    ),
    stream("read from L2", LOAD + USE, 8 << 20),
    stream("read from L2, the same in every SM", LOAD + USE, 8 << 20, shared=True),
    stream("cp.async from L2", COPY + COPIED, 8 << 20),
    stream("cp.async from L2, the same in every SM", COPY + COPIED, 8 << 20, shared=True),
    stream("written to L2", STORE, 8 << 20),
    stream("read from HBM", LOAD + USE, 2 << 30),
    *(in_flight("a load from HBM", LOAD + USE, threads, 1) for threads in (32, 128, 256, 512, 768, 1024)),
    *(in_flight("a copy in HBM", LOAD + USE + STORE, threads, 2) for threads in (32, 128, 256, 384, 512)),
    tiles("waiting for 8 KiB of tiles that are in L2", 2048, 200),
    tiles("waiting for 8 KiB of tiles from HBM", 1 << 20, 2000),
    tiles("32 KiB of tiles from HBM, with 128 KiB in flight", 1 << 20, 500, 128, 3),
    stream("written to HBM", STORE, 2 << 30),
    stream("read from HBM and written back", STORE + LOAD, 2 << 30),
]


def source() -> str:
    kernels = (KERNEL.format(name=f"fact{number}", **vars(fact)) for number, fact in enumerate(FACTS))
    return "__constant__ unsigned table[64];\n" + "".join(kernels)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "facts.cu").write_text(source())
        command = ["nvcc", "-w", "-cubin", "-gencode=arch=compute_90a,code=sm_90a", "facts.cu"]
        subprocess.run(command, cwd=folder, check=True)
        module = cp.RawModule(path=f"{folder}/facts.cubin")
        data, cycles = cp.arange(1 << 30, dtype=np.uint32), cp.zeros(SMS, np.int64)
        for number, fact in enumerate(FACTS):
            kernel = module.get_function(f"fact{number}")
            kernel.max_dynamic_shared_size_bytes = 128 << 10  # so that each SM gets one block
            totals = []
            for trips in (fact.trips, fact.trips, 2 * fact.trips):  # the first warms the caches
                arguments = (data, cycles, np.int32(trips), np.int32(fact.footprint // 16 - 1))
                kernel((fact.blocks,), (fact.threads,), arguments, shared_mem=128 << 10)
                totals.append(int(cycles[: fact.blocks].max()))
            print(f"{(totals[2] - totals[1]) / fact.trips / fact.copies:9.1f}  {fact.what}", flush=True)


if __name__ == "__main__":
    main()
