#!/usr/bin/env python3
"""Compares lanesmith, on what nvcc makes of CUDA kernels, with a host build of the same source.

Needs nvcc, ptxas and nvdisasm on PATH, and g++. What is compiled is kept in the work folder, so a second run only runs
lanesmith. A suite is a `.cu` file of this folder, or `random-N` for the Nth batch of generated kernels.
"""

import argparse
import hashlib
import random
import shutil
import struct
import subprocess
import sys
from pathlib import Path

from random_kernels import source

HERE = Path(__file__).parent
GROUPS, BLOCK, SLOTS = 4, 128, 64
ITEMS = GROUPS * BLOCK
BATCH = 12  # Generated kernels in one file: the compilers are slow to start.
TARGETS = "sm_75,sm_80,sm_86,sm_89,sm_90,sm_100,sm_103,sm_120"


def inputs() -> list[int]:
    """Words whose low bits make good halves, floats and integers, and whose whole makes a good double."""
    rng = random.Random(0)

    def edge(bits: int, fraction: int) -> int:
        infinity, one = (1 << bits - 1) - (1 << fraction), (1 << bits - 2) - (1 << fraction)
        sizes = [0, 1, (1 << fraction) - 1, 1 << fraction, one, infinity - 1, infinity, (1 << bits - 1) - 1]
        return rng.choice(sizes) | rng.getrandbits(1) << bits - 1

    def moderate(code: str) -> int:
        number = rng.choice([rng.uniform(-1, 1), rng.uniform(-12, 12), rng.randint(-600, 600) / 2])
        return int.from_bytes(struct.pack(f"<{code}", number), "little")

    def word() -> int:
        halves = [rng.choice([edge(16, 10), edge(16, 7), moderate("e"), moderate("e")]) for _ in range(2)]
        low = rng.choice([edge(32, 23), moderate("f"), moderate("f"), halves[0] | halves[1] << 16, rng.getrandbits(32)])
        mixed = moderate("d") >> 32 << 32 | low
        return rng.choice([mixed] * 5 + [rng.getrandbits(64), edge(64, 52), rng.randint(-9, 40) % 2**64])

    return [word() for _ in range(3 * ITEMS)]


def make(product: Path, *command: str | Path) -> Path:
    """Runs a compiler, unless its product is there."""
    if not product.exists():
        subprocess.run([*command, "-o", product], check=True)
    return product


def prepare(suite: str, work: Path, flags: list[str]) -> Path:
    """Writes a suite's sources to a folder that is named after their contents."""
    batch = suite.removeprefix("random-")
    is_random = batch != suite
    text = (
        source(range(int(batch) * BATCH, (int(batch) + 1) * BATCH)) if is_random else (HERE / f"{suite}.cu").read_text()
    )
    words = inputs()
    header = f"enum {{ {GROUPS=}, {BLOCK=}, {ITEMS=}, {SLOTS=} }};\n"
    header += f"__constant__ u64 INPUTS[] = {{{', '.join(map(hex, words))}}};\n"
    digest = hashlib.sha256((text + header + (HERE / "harness.h").read_text() + str(flags)).encode()).hexdigest()
    folder = work / f"{suite}-{digest[:8]}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "suite.cu").write_text(text)
    (folder / "inputs.h").write_text(header)
    (folder / "in.bin").write_bytes(struct.pack(f"<{len(words)}Q", *words))
    return folder


def host_build(folder: Path) -> Path:
    cuda = Path(shutil.which("nvcc") or sys.exit("nvcc is not on PATH")).parent.parent / "include"
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(HERE.glob("*.h")))).hexdigest()
    flags = ["-std=c++20", "-w", "-fwrapv", "-ffp-contract=off", "-frounding-math", "-fno-strict-aliasing"]
    return make(
        folder / f"host-{digest[:8]}",
        "g++",
        *flags,
        f"-I{HERE}",
        f"-I{cuda}",
        f"-I{folder}",
        "-xc++",
        folder / "suite.cu",
    )


def listing(folder: Path, target: str, flags: list[str]) -> Path:
    options = ["-cubin", "-w", f"-arch={target}", f"-I{HERE}", f"-I{folder}", *flags]
    path = folder / f"{target}.sass"
    if not path.exists():
        cubin = make(folder / f"{target}.cubin", "nvcc", *options, folder / "suite.cu")
        path.write_bytes(subprocess.run(["nvdisasm", "-hex", cubin], check=True, capture_output=True).stdout)
    return path


def agrees(lanesmith: list[str], host: Path, program: Path, kernel: str) -> bool:
    result = program.with_suffix(".bin")
    grid, block = (ITEMS, 1) if kernel.endswith("_uniform") else (GROUPS, BLOCK)
    arguments = [f"in:u64:raw={program.with_name('in.bin')}", f"out:{result}:u64:{SLOTS * ITEMS}"]
    arguments.append(f"in:u64:zeros={4 * ITEMS}")
    launch = [f"--kernel={kernel}", f"--grid={grid}", f"--block={block}", *(f"--arg={it}" for it in arguments)]
    run = subprocess.run([*lanesmith, program, *launch], check=False, capture_output=True, text=True)
    if run.returncode == 0:
        run = subprocess.run([host, kernel, result.name], check=False, capture_output=True, text=True, cwd=host.parent)
    if run.returncode != 0:
        print(f"{kernel}:\n{run.stdout}{run.stderr}", end="", flush=True)
    return run.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=[*sorted(path.stem for path in HERE.glob("*.cu")), "random-0"])
    parser.add_argument("--lanesmith", default="target/release/lanesmith")
    parser.add_argument("--engine", default="auto")
    parser.add_argument("--targets", default=TARGETS)
    parser.add_argument("--kernels", default="", help="only those whose names hold this")
    parser.add_argument("--nvcc-flags", default="", help="such as `-G`")
    parser.add_argument("--work", type=Path, default=Path("target/cuda-diff"))
    options = parser.parse_args()
    lanesmith, flags = (
        [options.lanesmith, "run", f"--engine={options.engine}", "--timeout=20"],
        options.nvcc_flags.split(),
    )
    outcomes = []
    for suite in options.suites:
        folder = prepare(suite, options.work.absolute(), flags)
        host = host_build(folder)
        names = subprocess.run([host], check=True, capture_output=True, text=True).stdout.split()
        for target in options.targets.split(","):
            program = listing(folder, target, flags)
            kernels = [name for name in names if options.kernels in name and f".text.{name}," in program.read_text()]
            outcomes += [agrees(lanesmith, host, program, kernel) for kernel in kernels]
    print(f"{sum(outcomes)} of {len(outcomes)} launches agree")
    return 0 if outcomes and all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
