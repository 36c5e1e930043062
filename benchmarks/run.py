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
from pathlib import Path
from typing import Any

import chart
import numpy as np
import suite
from suite import Array, Benchmark, print_row

Timing = tuple[float, list[Array]]
"""The best time in seconds, and the outputs."""


def on_pocl(benchmark: Benchmark, source: str, repeat: int) -> Timing:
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
    # The first launch compiles.
    events = [kernel(queue, items, tuple(benchmark.block), *args) for _ in range(repeat + 1)]
    for array, buffer in outputs:
        cl.enqueue_copy(queue, array, buffer)
    return min(event.profile.end - event.profile.start for event in events) / 1e9, [array for array, _ in outputs]


def on_lanesmith(benchmark: Benchmark, program: Path, options: argparse.Namespace) -> Timing:
    command = benchmark.command(options.lanesmith, program, options.threads) + options.flags.split()
    replies = [subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout for _ in range(options.repeat)]
    outputs = [np.load(path) for path in benchmark.output_files.values()]
    return min(json.loads(reply)["kernel_seconds"] for reply in replies), outputs


def measure(benchmark: Benchmark, options: argparse.Namespace) -> dict[str, float]:
    """The seconds that PoCL and each target take."""
    seconds, expected = {}, None
    if source := benchmark.portable_source:
        seconds["PoCL"], expected = on_pocl(benchmark, source, options.repeat)
    for target in options.targets:
        if program := benchmark.program(target, options.clang, options.nvcc):
            seconds[target], outputs = on_lanesmith(benchmark, program, options)
            if expected and [array.tobytes() for array in outputs] != [array.tobytes() for array in expected]:
                sys.exit(f"{benchmark.name} for {target} gives other outputs than PoCL")
    return seconds


def main() -> None:
    parser = suite.parser(__doc__)
    parser.add_argument("--flags", default="", help="more flags for `lanesmith run`")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeat", type=int, default=5, help="keep the best of this many runs")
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
