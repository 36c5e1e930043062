"""Draws times relative to PoCL's as a dot plot on a logarithmic axis."""

import math
from functools import partial

COLOURS = ["#d55e00", "#e69f00", "#009e73", "#0072b2"]
WIDTH, LEFT, RIGHT, TOP, ROW = 720, 130, 690, 50, 20


def ticks_around(ratios: list[float]) -> list[float]:
    """Powers of two that enclose the ratios, and 1."""
    powers = [math.log2(ratio) for ratio in [*ratios, 1 / 2, 2]]
    return [2.0**power for power in range(math.floor(min(powers)), math.ceil(max(powers)) + 1)]


def position(ticks: list[float], ratio: float) -> float:
    return round(LEFT + (RIGHT - LEFT) * math.log(ratio / ticks[0]) / math.log(ticks[-1] / ticks[0]), 1)


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}">{words}</text>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="4.5" fill="{colour}" fill-opacity=".85"/>'


def draw(ratios: dict[str, dict[str, float]], targets: list[str]) -> str:
    """An SVG file with a row for each benchmark, and a dot for each target."""
    colours = {target: COLOURS[index % len(COLOURS)] for index, target in enumerate(targets)}
    ticks = ticks_around([ratio for row in ratios.values() for ratio in row.values()])
    x_of = partial(position, ticks)
    bottom = TOP + ROW * len(ratios)
    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for index, (target, colour) in enumerate(colours.items()):
        parts += [dot(LEFT + 100 * index, 18, colour), text(LEFT + 100 * index + 10, 18, "start", target)]
    for tick in ticks:
        parts.append(f'<path d="M{x_of(tick)} {TOP - 12}V{bottom - 8}" stroke="{"#222" if tick == 1 else "#ddd"}"/>')
        parts.append(text(x_of(tick), bottom + 4, "middle", f"1/{1 / tick:g}" if tick < 1 else f"{tick:g}"))
    for index, (name, row) in enumerate(ratios.items()):
        y = TOP + ROW * index
        parts += [text(LEFT - 12, y, "end", name), f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#f0f0f0"/>']
        parts += [dot(x_of(ratio), y, colours[target]) for target, ratio in row.items()]
    parts.append(text((LEFT + RIGHT) / 2, bottom + 26, "middle", "lanesmith's time over PoCL's (left is faster)"))
    size = f'width="{WIDTH}" height="{bottom + 44}" font-family="sans-serif" font-size="13" fill="#222"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>", ""])
