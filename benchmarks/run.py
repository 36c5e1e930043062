#!/usr/bin/env python3
"""Times each benchmark on lanesmith and on PoCL, checks that the outputs are the same, and prints a table.

Needs clang and lld with the AMDGPU target, NVIDIA's nvcc and nvdisasm, PoCL, numpy and pyopencl.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import chart
import numpy as np
import suite
from suite import Array, Benchmark, print_row

Timing = tuple[float, list[Array]]
"""A launch's time in seconds, and its outputs."""
Runner = Callable[[], Timing]


def on_pocl(benchmark: Benchmark, source: str) -> Runner:
    import pyopencl as cl  # PoCL reads its number of threads as it loads.

    context = cl.Context(next(p for p in cl.get_platforms() if "Portable" in p.name).get_devices())
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    kernel = cl.Kernel(cl.Program(context, source).build(["-w", suite.EXACT]), benchmark.name)
    args: list[Any] = []
    outputs = []
    for index, (kind, *rest) in enumerate(benchmark.args):
        if kind not in ("in", "out"):
            args.append(suite.dtype(kind).type(rest[0]))
            continue
        array = np.load(benchmark.input_file(index)) if kind == "in" else np.zeros(int(rest[1]), suite.dtype(rest[0]))
        args.append(cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array))
        outputs += [(array, args[-1])] if kind == "out" else []
    items = tuple(groups * size for groups, size in zip(benchmark.grid, benchmark.block, strict=True))

    def launch() -> Timing:
        # The launch that is timed finds the kernel compiled, and the caches as it leaves them.
        _, event = [kernel(queue, items, tuple(benchmark.block), *args) for _ in range(2)]
        for array, buffer in outputs:
            cl.enqueue_copy(queue, array, buffer)
        return (event.profile.end - event.profile.start) / 1e9, [array for array, _ in outputs]

    return launch


def on_lanesmith(benchmark: Benchmark, program: Path, options: argparse.Namespace) -> Timing:
    command = benchmark.command(options.lanesmith, program, options.threads) + options.flags.split()
    reply = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return reply["kernel_seconds"], [np.load(path) for path in benchmark.output_files.values()]


def runners(benchmark: Benchmark, options: argparse.Namespace) -> dict[str, Runner]:
    """PoCL's comes first, if the benchmark has a version for it."""
    found = {"PoCL": on_pocl(benchmark, source)} if (source := benchmark.portable_source) else {}
    for target in options.targets:
        if program := benchmark.program(target, options.clang, options.nvcc):
            found[target] = partial(on_lanesmith, benchmark, program, options)
    return found


def measure(benchmark: Benchmark, options: argparse.Namespace) -> dict[str, float]:
    """The best times of PoCL and of each target. They take turns, so that a busy spell slows them all alike."""
    best: dict[str, float] = {}
    expected = None
    for who, run in list(runners(benchmark, options).items()) * options.repeat:
        seconds, outputs = run()
        best[who] = min(seconds, best.get(who, seconds))
        contents = [array.tobytes() for array in outputs]
        expected = expected or contents
        if contents != expected:
            sys.exit(f"{benchmark.name} for {who} gives other outputs than for {next(iter(best))}")
    return best


def main() -> None:
    parser = suite.parser(__doc__)
    parser.add_argument("--flags", default="", help="more flags for `lanesmith run`")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeat", type=int, default=9, help="keep the best of this many runs")
    parser.add_argument("--chart", type=Path, help="draw the ratios in this SVG file")
    options = parser.parse_args()
    os.environ["POCL_MAX_PTHREAD_COUNT"] = os.environ["POCL_CPU_MAX_CU_COUNT"] = str(options.threads)

    print_row("Milliseconds", "PoCL", *options.targets)
    print_row("---", *["---:"] * (len(options.targets) + 1))
    ratios = {}
    for benchmark in suite.load(options.work, options.names):
        seconds = measure(benchmark, options)
        cells = (f"{1000 * seconds[who]:.1f}" if who in seconds else "" for who in ["PoCL", *options.targets])
        print_row(benchmark.name, *cells)
        if pocl := seconds.pop("PoCL", None):
            ratios[benchmark.name] = {target: ours / pocl for target, ours in seconds.items()}
    if every := [ratio for row in ratios.values() for ratio in row.values()]:
        print(f"\nTime over PoCL's: geometric mean {statistics.geometric_mean(every):.2f}, worst {max(every):.2f}")
    if options.chart:
        options.chart.write_text(chart.draw(ratios, options.targets))


if __name__ == "__main__":
    main()
