"""Where do NVIDIA's HADD2 and AMD's v_pk_add_f16 differ? Tries all 2^32 pairs of halves, on Dask.

    python examples/compare_half_add.py                        every pair, on this machine's cores
    python examples/compare_half_add.py --sample 256           that many first operands, with every second one
    python examples/compare_half_add.py --scheduler ADDRESS    on a cluster whose workers have lanesmith

The kernels are loaded once, here, and travel to the workers as pickles.
"""

import argparse
import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
from dask.distributed import Client

import lanesmith

Halves = npt.NDArray[np.uint16]

# Each work-item adds one word of `a` to one word of `b`: two pairs of halves.
BLOCK = 256

SASS = """
.target sm_90
.kernel add
.param ptr a
.param ptr b
.param ptr sum
    S2R R0, SR_TID.X ;
    S2R R1, SR_CTAID.X ;
    IMAD R0, R1, BLOCK, R0 ;
    ULDC.64 UR4, c[0x0][0x208] ;
    LDC.64 R2, c[0x0][0x210] ;
    LDC.64 R4, c[0x0][0x218] ;
    LDC.64 R6, c[0x0][0x220] ;
    IMAD.WIDE R2, R0, 0x4, R2 ;
    IMAD.WIDE R4, R0, 0x4, R4 ;
    IMAD.WIDE R6, R0, 0x4, R6 ;
    LDG.E R8, desc[UR4][R2.64] ;
    LDG.E R9, desc[UR4][R4.64] ;
    HADD2 R8, R8, R9 ;
    STG.E desc[UR4][R6.64], R8 ;
    EXIT ;
"""

GCN = """
.rocm
.gpu gfx906
.newbinfmt
.kernel add
    .config
        .dims x
        .use_kernarg_segment_ptr
        .ieeemode
        .floatmode 0xc0         # keep subnormal halves, as compilers do
        .arg a, "half2*", 8, 8, globalbuf, f16, global, default const
        .arg b, "half2*", 8, 8, globalbuf, f16, global, default const
        .arg sum, "half2*", 8, 8, globalbuf, f16, global, default
.text
add:
    .skip 256
    s_mul_i32 s2, s2, BLOCK
    s_load_dwordx4 s[4:7], s[0:1], 0
    s_load_dwordx2 s[8:9], s[0:1], 16
    v_add_lshl_u32 v0, v0, s2, 2
    s_waitcnt lgkmcnt(0)
    global_load_dword v1, v0, s[4:5]
    global_load_dword v2, v0, s[6:7]
    s_waitcnt vmcnt(0)
    v_pk_add_f16 v1, v1, v2
    global_store_dword v0, v1, s[8:9]
    s_endpgm
"""

EVERY_HALF = np.arange(1 << 16, dtype=np.uint16)
# The classes, in order of magnitude, each with its least bit pattern.
CLASSES = {
    "zero": 0,
    "subnormal": 1,
    "normal": 0x400,
    "infinity": 0x7C00,
    "signalling NaN": 0x7C01,
    "quiet NaN": 0x7E00,
}
FIRST_OPERANDS_PER_TASK = 256


@dataclass
class Difference:
    """The pairs of one class that give different bits."""

    count: int
    example: str


Differences = dict[tuple[str, str], Difference]


def classify(halves: Halves) -> npt.NDArray[np.intp]:
    return np.digitize(halves & 0x7FFF, list(CLASSES.values())) - 1


def add(kernel: lanesmith.Kernel, a: Halves, b: Halves) -> Halves:
    sums = np.empty_like(a)
    # Dask has the cores busy already.
    kernel(a.size // 2 // BLOCK, BLOCK, (a, b, sums), threads=1)
    return sums


def compare(firsts: Halves, nvidia: lanesmith.Kernel, amd: lanesmith.Kernel) -> Differences:
    """Add each of `firsts` to every half, on both."""
    a, b = np.repeat(firsts, EVERY_HALF.size), np.tile(EVERY_HALF, firsts.size)
    from_nvidia, from_amd = add(nvidia, a, b), add(amd, a, b)
    differing = np.flatnonzero(from_nvidia != from_amd)
    pairs = list(itertools.product(CLASSES, CLASSES))
    classes = classify(a[differing]) * len(CLASSES) + classify(b[differing])
    found, first, counts = np.unique(classes, return_index=True, return_counts=True)
    return {
        pairs[pair]: Difference(int(count), f"{a[at]:04x} + {b[at]:04x} = {from_nvidia[at]:04x} / {from_amd[at]:04x}")
        for pair, at, count in zip(found, differing[first], counts, strict=True)
    }


def merge(parts: Iterable[Differences]) -> Differences:
    total: Differences = {}
    for part in parts:
        for pair, difference in part.items():
            total.setdefault(pair, Difference(0, difference.example)).count += difference.count
    return total


def sample(count: int) -> Halves:
    """Some halves of every class, then random ones."""
    edges = np.array(list(CLASSES.values()), np.uint16)
    others = np.random.default_rng(0).permutation(np.setdiff1d(EVERY_HALF, edges))
    return np.sort(np.concatenate([edges, others])[:count])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sample", type=int, default=EVERY_HALF.size, help="how many first operands to try")
    parser.add_argument("--scheduler", help="the address of a Dask scheduler; by default a local cluster is started")
    options = parser.parse_args()
    if options.sample < 1:
        parser.error("--sample must be at least 1")

    nvidia, amd = (lanesmith.load(source, defines={"BLOCK": BLOCK})["add"] for source in (SASS, GCN))
    firsts = sample(options.sample)
    tasks = np.split(firsts, range(FIRST_OPERANDS_PER_TASK, firsts.size, FIRST_OPERANDS_PER_TASK))
    with Client(options.scheduler) if options.scheduler else Client(dashboard_address=None) as client:
        differences = merge(client.gather(client.map(compare, tasks, nvidia=nvidia, amd=amd)))

    count = sum(difference.count for difference in differences.values())
    print(f"{count:,} of {firsts.size * EVERY_HALF.size:,} pairs differ\n")
    print(f"{'a':16}{'b':16}{'pairs':>12}  example: a + b = HADD2 / v_pk_add_f16")
    for pair in itertools.product(CLASSES, CLASSES):
        if difference := differences.get(pair):
            print(f"{pair[0]:16}{pair[1]:16}{difference.count:12,}  {difference.example}")


if __name__ == "__main__":
    main()
