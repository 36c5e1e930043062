#!/usr/bin/env python3
"""Prints how much faster two threads run each benchmark than one, beside how much faster the machine can be.

The machine's own gain is that of two separate one-thread launches at once, which share no work. Translating is timed as
a launch of one work-group with all its code compiled. Times are the best of runs that take turns. Needs clang and lld
with the AMDGPU target, NVIDIA's nvcc and nvdisasm, and numpy.
"""

import argparse
import dataclasses
import json
import statistics
import subprocess
from pathlib import Path

import suite
from suite import Benchmark, print_row


def seconds(*commands: list[str]) -> float:
    """The mean time of launches that run at once."""
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    return statistics.fmean(json.loads(launch.communicate()[0])["kernel_seconds"] for launch in running)


def measure(benchmark: Benchmark, program: Path, options: argparse.Namespace) -> list[float]:
    """The times of one thread, of two, of each of two launches, and of translating."""
    one, two = (benchmark.command(options.lanesmith, program, threads) for threads in (1, 2))
    one_group = dataclasses.replace(benchmark, grid=[1] * len(benchmark.grid))
    translating = [*one_group.command(options.lanesmith, program, 1), "--engine=compiled"]
    rounds = [(seconds(one), seconds(two), seconds(one, one), seconds(translating)) for _ in range(options.repeat)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = suite.parser(__doc__)
    parser.add_argument("--repeat", type=int, default=21, help="keep the best of this many runs")
    options = parser.parse_args()

    print_row("", "Target", "1 thread, ms", "2 threads", "Gain", "Machine's", "Translating")
    print_row("---", "---", *["---:"] * 5)
    for benchmark in suite.load(options.work, options.names):
        for target in options.targets:
            if program := benchmark.program(target, options.clang, options.nvcc):
                one, two, each, translating = measure(benchmark, program, options)
                cells = (f"{1000 * one:.1f}", f"{1000 * two:.1f}", f"{one / two:.2f}", f"{2 * one / each:.2f}")
                print_row(benchmark.name, target, *cells, f"{1000 * translating:.1f}")


if __name__ == "__main__":
    main()
