"""Draws times relative to PoCL's as a dot plot on a logarithmic axis."""

import math

COLOURS = ["#d55e00", "#e69f00", "#009e73", "#0072b2"]
TICKS = [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8]
WIDTH, LEFT, RIGHT, TOP, ROW = 720, 130, 690, 50, 20


def x_of(ratio: float) -> float:
    return round(LEFT + (RIGHT - LEFT) * math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0]), 1)


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}">{words}</text>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="4.5" fill="{colour}" fill-opacity=".85"/>'


def draw(ratios: dict[str, dict[str, float]], targets: list[str]) -> str:
    """An SVG file with a row for each benchmark, and a dot for each target."""
    colours = {target: COLOURS[index % len(COLOURS)] for index, target in enumerate(targets)}
    bottom = TOP + ROW * len(ratios)
    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for index, (target, colour) in enumerate(colours.items()):
        parts += [dot(LEFT + 100 * index, 18, colour), text(LEFT + 100 * index + 10, 18, "start", target)]
    for tick in TICKS:
        parts.append(f'<path d="M{x_of(tick)} {TOP - 12}V{bottom - 8}" stroke="{"#222" if tick == 1 else "#ddd"}"/>')
        parts.append(text(x_of(tick), bottom + 4, "middle", f"1/{1 / tick:g}" if tick < 1 else f"{tick:g}"))
    for index, (name, row) in enumerate(ratios.items()):
        y = TOP + ROW * index
        parts += [text(LEFT - 12, y, "end", name), f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#f0f0f0"/>']
        parts += [dot(x_of(ratio), y, colours[target]) for target, ratio in row.items()]
    parts.append(text((LEFT + RIGHT) / 2, bottom + 26, "middle", "lanesmith's time over PoCL's (left is faster)"))
    size = f'width="{WIDTH}" height="{bottom + 44}" font-family="sans-serif" font-size="13" fill="#222"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>", ""])
