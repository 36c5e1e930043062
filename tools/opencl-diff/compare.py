#!/usr/bin/env python3
"""Compares lanesmith with PoCL, bit for bit, on random OpenCL kernels that clang compiles for GCN.

Needs clang and lld with the AMDGPU target, PoCL, numpy and pyopencl. What is compiled, and PoCL's results, are kept
in the work folder, so a second run only runs lanesmith.
"""

import argparse
import functools
import hashlib
import itertools
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import numpy.typing as npt
import pyopencl as cl
from generate import BLOCK, INPUTS, OUTPUTS, VARIABLES, source

Words = npt.NDArray[np.uint64]

GROUPS = 2
ITEMS = GROUPS * BLOCK
BATCH = 25  # Kernels in one file: the compilers are slow to start.
EXACT = "-cl-fp32-correctly-rounded-divide-sqrt"


@functools.cache
def inputs() -> Words:
    """Random words, with many small ones, and with the edges of the integers and the floats."""
    rng = random.Random(0)
    singles = [0, 1, 0x7FFFFF, 0x800000, 0x3F800000, 0x7F7FFFFF, 0x7F800000, 0x7FFFFFFF]
    doubles = [0, 1, 1 << 52, 0x3FF << 52, (0x7FF << 52) - 1, 0x7FF << 52, 2**63 - 1]
    edges = [edge | sign for edge in singles for sign in (0, 1 << 31)]
    edges += [edge | sign for edge in doubles for sign in (0, 1 << 63)]

    def word() -> int:
        return rng.choice([rng.getrandbits(64)] * 5 + [rng.choice(edges), rng.randint(-9, 9) % 2**64])

    return np.array([word() for _ in range(ITEMS * INPUTS)], dtype=np.uint64)


@functools.cache
def pocl() -> cl.Context:
    os.environ.setdefault("POCL_WORK_GROUP_METHOD", "loops")
    platform = next(platform for platform in cl.get_platforms() if "Portable" in platform.name)
    return cl.Context(platform.get_devices())


def run_pocl(text: str, seeds: range) -> Words:
    """Unoptimised, PoCL compiles twice as fast, and shares fewer of LLVM's passes with the code under test."""
    context = pocl()
    queue = cl.CommandQueue(context)
    program = cl.Program(context, text).build(["-w", "-cl-opt-disable", EXACT])
    given = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=inputs())
    results = np.zeros((len(seeds), ITEMS * OUTPUTS), dtype=np.uint64)
    for seed, result in zip(seeds, results, strict=True):
        out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=result)
        cl.Kernel(program, f"k{seed}")(queue, (ITEMS,), (BLOCK,), given, out, np.uint32(seed))
        cl.enqueue_copy(queue, result, out)
    return results


def compile_for(clang: str, program: Path, gpu: str, level: str) -> Path:
    binary = program.with_name(f"{gpu}-O{level}.hsaco")
    if not binary.exists():
        flags = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={gpu}", f"-O{level}", "-nogpulib", "-cl-std=CL1.2", "-w"]
        keep_subnormals = ["-Xclang", "-fdenormal-fp-math-f32=ieee"]
        # LLVM 19 takes two SDWA instructions for the same if their operands, but not their selections, are swapped.
        avoid_bug = ["-mllvm", "-disable-machine-cse"]
        subprocess.run([clang, *flags, *keep_subnormals, *avoid_bug, EXACT, program, "-o", binary], check=True)
    return binary


def difference(command: list[str], binary: Path, seed: int, expected: Words) -> str | None:
    """What went wrong with one kernel, if anything."""
    given, result = binary.with_name("in.npy"), binary.with_name("out.npy")
    launch = ["--kernel", f"k{seed}", "--grid", str(GROUPS), "--block", str(BLOCK), "--timeout", "600"]
    arguments = [f"--arg=in:{given}", f"--arg=out:{result}:u64:{expected.size}", f"--arg=u32:{seed}"]
    done = subprocess.run([*command, binary, *launch, *arguments], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return done.stderr.strip() or f"exit status {done.returncode}"
    actual = np.load(result)
    wrong = np.flatnonzero(actual != expected)
    if wrong.size == 0:
        return None
    item, variable = divmod(int(wrong[0]), OUTPUTS)
    name, kind = VARIABLES[variable]
    first = f"{kind} {name} of work-item {item} is {actual[wrong[0]]:#x}, not {expected[wrong[0]]:#x}"
    return f"{wrong.size} words differ; {first}"


def check_batch(options: argparse.Namespace, seeds: range) -> Iterator[bool]:
    text = source(seeds)
    folder = options.work / f"{seeds.start}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
    program, reference = folder / "kernels.cl", folder / "pocl.npy"
    if not reference.exists():
        folder.mkdir(parents=True, exist_ok=True)
        program.write_text(text)
        np.save(folder / "in.npy", inputs())
        np.save(reference, run_pocl(text, seeds))
    for gpu, level in itertools.product(options.gpus, options.levels):
        binary = compile_for(options.clang, program, gpu, level)
        for (seed, expected), engine in itertools.product(zip(seeds, np.load(reference), strict=True), options.engines):
            problem = difference(
                [options.lanesmith, "run", "--threads=1", f"--engine={engine}"], binary, seed, expected
            )
            if problem:
                print(f"{binary} k{seed} ({engine}): {problem}", flush=True)
            yield problem is None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lanesmith", default="target/release/lanesmith")
    parser.add_argument("--clang", default="clang")
    parser.add_argument("--work", type=Path, default=Path("target/opencl-diff"))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=500, help="how many kernels")
    parser.add_argument("--gpus", nargs="+", default=["gfx700", "gfx803", "gfx906", "gfx1010"])
    parser.add_argument("--levels", nargs="+", default=["0", "3"], help="of optimisation")
    parser.add_argument("--engines", nargs="*", default=["stepper", "compiled"], help="none, to compile only")
    options = parser.parse_args()
    end = options.first + options.count
    batches = (range(first, min(first + BATCH, end)) for first in range(options.first, end, BATCH))
    outcomes = [agrees for seeds in batches for agrees in check_batch(options, seeds)]
    print(f"{sum(outcomes)} of {len(outcomes)} runs of {options.count} kernels agree with PoCL")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
