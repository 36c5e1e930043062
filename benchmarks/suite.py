"""The benchmarks: their launches, their inputs, and the programs that each one compiles to."""

import argparse
import subprocess
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

KERNELS = Path(__file__).parent / "kernels"
EXACT = "-cl-fp32-correctly-rounded-divide-sqrt"
TARGETS = ["gfx906", "gfx1010", "sm_90", "pisa"]


@dataclass(frozen=True)
class Benchmark:
    name: str
    grid: list[int]
    args: list[list[str]]
    work: Path
    """Holds what is compiled or generated, so that a second run starts at once."""

    @property
    def block(self) -> list[int]:
        return [256] if len(self.grid) == 1 else [16, 16]

    @property
    def portable_source(self) -> str | None:
        path = KERNELS / f"{self.name}.cl"
        return (KERNELS / "portable.h").read_text() + path.read_text() if path.exists() else None

    def input_file(self, index: int) -> Path:
        path = self.work / f"{index}-{'-'.join(self.args[index])}.npy"
        if not path.exists():
            np.save(path, random_array(index, *self.args[index][1:]))
        return path

    @property
    def output_files(self) -> dict[int, Path]:
        return {index: self.work / f"{index}-out.npy" for index, (kind, *_) in enumerate(self.args) if kind == "out"}

    def command(self, lanesmith: str, program: Path, threads: int) -> list[str]:
        command = [lanesmith, "run", str(program), "--json", f"--threads={threads}"]
        command += ["--grid", ",".join(map(str, self.grid)), "--block", ",".join(map(str, self.block))]
        for index, (kind, *rest) in enumerate(self.args):
            if kind == "in":
                rest = [str(self.input_file(index))]
            elif kind == "out":
                rest = [str(self.output_files[index]), *rest]
            command += ["--arg", ":".join([kind, *rest])]
        return command

    def program(self, target: str, clang: str, nvcc: str) -> Path | None:
        """What lanesmith runs for a target, if the benchmark has a version for it."""
        written = KERNELS / f"{self.name}.{'sass' if target.startswith('sm_') else target}"
        if written.exists():
            return written
        text = self.portable_source
        if text is None or target == "pisa":
            return None
        is_cuda = target.startswith("sm_")
        source, binary = self.work / f"{target}.{'cu' if is_cuda else 'cl'}", self.work / f"{target}.bin"
        if not binary.exists() or source.read_text() != text:
            source.write_text(text)
            for_cuda = [nvcc, "-cubin", f"-arch={target}", "-fmad=false"]
            for_gcn = [clang, "-target", "amdgcn-amd-amdhsa", f"-mcpu={target}", "-O3", "-nogpulib", EXACT]
            subprocess.run([*(for_cuda if is_cuda else for_gcn), source, "-o", binary], check=True)
        return binary


def dtype(name: str) -> np.dtype[Any]:
    return np.dtype(f"{name[0]}{int(name[1:]) // 8}")


def random_array(seed: int, element: str, count: str, limit: str | None = None) -> Array:
    rng = np.random.default_rng(seed)
    values = rng.random(int(count)) if limit is None else rng.integers(0, int(limit), int(count))
    return values.astype(dtype(element))


def load(work: Path, names: list[str]) -> Iterator[Benchmark]:
    """Those with these names, or all if there are none."""
    for name, launch in tomllib.loads((Path(__file__).parent / "suite.toml").read_text()).items():
        if name in names or not names:
            (work / name).mkdir(parents=True, exist_ok=True)
            yield Benchmark(name, launch["grid"], [arg.split(":") for arg in launch["args"].split()], work / name)


def parser(description: str | None) -> argparse.ArgumentParser:
    """The options that choose benchmarks and tools."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", help="the benchmarks to run (default: all)")
    parser.add_argument("--lanesmith", default="target/release/lanesmith")
    parser.add_argument("--targets", nargs="+", default=TARGETS)
    parser.add_argument("--clang", default="clang-19")
    parser.add_argument("--nvcc", default="nvcc")
    parser.add_argument("--work", type=Path, default=Path("target/benchmarks"))
    return parser


def print_row(*cells: str) -> None:
    print(f"| {cells[0]:<20} |", *(f"{cell:>12} |" for cell in cells[1:]), flush=True)
