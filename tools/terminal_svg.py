"""Draw terminal output as an SVG picture, for the manual.

It reads text with ANSI colours on standard input, and writes the picture to standard output::

    CLICOLOR_FORCE=1 lanesmith run ... 2>&1 | python tools/terminal_svg.py > docs/pictures/NAME.svg
    tmux capture-pane -e -p | python tools/terminal_svg.py > docs/pictures/NAME.svg
"""

import html
import itertools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

CELL, ROW, MARGIN = 8, 17, 12
INK, PAPER = "#d8dee9", "#14181f"
COLOURS = ["#6e7681", "#ff7b72", "#56d364", "#f2cc60", "#79b8ff", "#d2a8ff", "#56d4dd", INK]
FONT = "13.3px ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
# Fonts leave gaps between these, so each is drawn as lines from the middle of its cell.
ARMS = {"─": "lr", "│": "ud", "┌": "rd", "┐": "ld", "└": "ru", "┘": "lu"}
REACH = {"l": f"h-{CELL / 2}", "r": f"h{CELL / 2}", "u": f"v-{ROW / 2}", "d": f"v{ROW / 2}"}


@dataclass(frozen=True)
class Style:
    colour: str = INK
    bold: bool = False
    dim: bool = False
    reverse: bool = False

    def after(self, sequence: str) -> "Style":
        """The style once the codes of an escape sequence have been applied."""
        style = self
        codes = (int(code or 0) for code in sequence.split(";"))
        for code in codes:
            match code:
                case 0:
                    style = Style()
                case 1:
                    style = replace(style, bold=True)
                case 2:
                    style = replace(style, dim=True)
                case 22:
                    style = replace(style, bold=False, dim=False)
                case 7 | 27:
                    style = replace(style, reverse=code == 7)
                case 38 if next(codes) == 5:
                    style = replace(style, colour=COLOURS[next(codes) % 8])
                case 39:
                    style = replace(style, colour=INK)
                case _ if 30 <= code <= 37 or 90 <= code <= 97:
                    style = replace(style, colour=COLOURS[code % 10])
        return style


def read(text: str) -> Iterator[list[tuple[str, Style]]]:
    """Each line's characters. A style lasts from one line to the next."""
    style = Style()
    for line in text.rstrip().splitlines():
        cells: list[tuple[str, Style]] = []
        for sequence, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line.expandtabs()):
            if character:
                cells.append((character, style))
            else:
                style = style.after(sequence)
        yield cells


def draw_run(text: str, style: Style, x: int, y: int) -> Iterator[str]:
    faded = ' opacity=".6"' if style.dim else ""
    if text[0] in ARMS:
        middle = f"M{x + CELL / 2} {y + ROW / 2}"
        arms = "".join(middle + REACH[arm] for arm in ARMS[text[0]])
        path = f"M{x} {y + ROW / 2}h{len(text) * CELL}" if text[0] == "─" else arms
        yield f'<path d="{path}" stroke="{style.colour}"{faded}/>'
        return
    if style.reverse:
        yield f'<rect x="{x}" y="{y}" width="{len(text) * CELL}" height="{ROW}" fill="{style.colour}"{faded}/>'
    if words := text.strip():
        fill = PAPER if style.reverse else style.colour
        looks = (f' fill="{fill}"' if fill != INK else "") + (' font-weight="bold"' if style.bold else "") + faded
        # A stated length keeps the columns straight, whichever font the reader has.
        place = f'x="{x + text.index(words) * CELL}" y="{y + ROW - 4}" textLength="{len(words) * CELL}"'
        # Browsers would fold plain spaces.
        content = html.escape(words, quote=False).replace(" ", "\N{NO-BREAK SPACE}")
        yield f"<text {place}{looks}>{content}</text>"


def draw_row(cells: list[tuple[str, Style]], y: int) -> Iterator[str]:
    def kind(numbered: tuple[int, tuple[str, Style]]) -> tuple[object, Style]:
        column, (character, style) = numbered
        return character if character == "─" else column if character in ARMS else None, style

    for (_, style), group in itertools.groupby(enumerate(cells), kind):
        run = list(group)
        yield from draw_run("".join(cell[0] for _, cell in run), style, MARGIN + run[0][0] * CELL, y)


def picture(text: str) -> str:
    rows = list(read(text))
    width, height = max(map(len, rows), default=0) * CELL + 2 * MARGIN, len(rows) * ROW + 2 * MARGIN
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" fill="{INK}" '
        f'style="font: {FONT}"><rect width="100%" height="100%" rx="6" fill="{PAPER}"/>'
    )
    body = ("".join(draw_row(cells, MARGIN + index * ROW)) for index, cells in enumerate(rows))
    return "\n".join([head, *body, "</svg>"])


if __name__ == "__main__":
    print(picture(sys.stdin.read()))
