"""Draws ratios as bars in SVG, on a logarithmic axis, so that half as fast is as long as twice as fast."""

import math
from typing import NamedTuple
from xml.sax.saxutils import escape

TITLE = "tpe against the best peer on each row: above 1x, tpe wins"
WIDTH, LEFT, RIGHT, TOP, ROW = 900, 390, 750, 44, 24
WINS, LOSES = "#2166ac", "#d6604d"


class Bar(NamedTuple):
    label: str
    ratio: float
    peer: str


def text(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-weight="{weight}">{escape(words)}</text>'


def draw(bars: list[Bar]) -> str:
    least = math.floor(min(-1, *(math.log2(bar.ratio) for bar in bars)))
    most = math.ceil(max(1, *(math.log2(bar.ratio) for bar in bars)))
    bottom = TOP + ROW * len(bars)

    def x_of(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - least) / (most - least)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 32}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="13" fill="#222">',
        f"<title>{TITLE}</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, 24, TITLE, "middle", "bold"),
    ]
    for tick in (2.0**power for power in range(least, most + 1)):
        parts.append(f'<path d="M{x_of(tick):.0f} {TOP}V{bottom}" stroke="{"#222" if tick == 1 else "#ddd"}"/>')
        parts.append(text(x_of(tick), bottom + 18, f"{tick:g}x", "middle"))
    for index, bar in enumerate(bars):
        y = TOP + ROW * index
        start, end = sorted((x_of(1), x_of(bar.ratio)))
        colour = WINS if bar.ratio >= 1 else LOSES
        parts.append(text(LEFT - 10, y + 16, bar.label, "end"))
        parts.append(f'<rect x="{start:.1f}" y="{y + 4}" width="{end - start:.1f}" height="16" fill="{colour}"/>')
        parts.append(text(end + 6, y + 16, f"{bar.ratio:.2f}x {bar.peer}"))
    return "\n".join([*parts, "</svg>\n"])
