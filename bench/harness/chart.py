"""The headline ratios as bars in SVG, on a logarithmic scale."""

import math
from collections.abc import Sequence
from html import escape
from statistics import median

from harness.report import Ratio, short

LEFT, WIDTH, TOP, PITCH = 390, 470, 52, 22
TICKS = (0.5, 1, 2, 5, 10, 20, 50, 100)


def _x(ratio: float) -> float:
    within = min(max(ratio, TICKS[0]), TICKS[-1])
    return round(LEFT + WIDTH * math.log(within / TICKS[0], TICKS[-1] / TICKS[0]), 1)


def _bar(ratio: Ratio, y: float) -> str:
    middle = median(ratio.values)
    start, end = sorted((_x(1), _x(middle)))
    label_x = max(_x(max(ratio.values)), _x(1)) + 7
    return (
        f'<text x="{LEFT - 8}" y="{y + 4}" text-anchor="end">{escape(ratio.work)}</text>'
        f'<path d="M{start} {y}H{end}" stroke="#2a7ab9" stroke-width="13"/>'
        f'<path d="M{_x(min(ratio.values))} {y}H{_x(max(ratio.values))}" stroke="#222"/>'
        f'<text x="{label_x}" y="{y + 4}">{short(middle)}</text>'
    )


def draw(ratios: Sequence[Ratio]) -> str:
    bottom = TOP + PITCH * len(ratios)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {LEFT + WIDTH + 50} {bottom + 8}"'
        ' font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="20" font-size="14">Times better than the other server: median and range'
        "</text>",
    ]
    for tick in TICKS:
        lines.append(
            f'<path d="M{_x(tick)} {TOP - 4}V{bottom}" stroke="#ddd"/>'
            f'<text x="{_x(tick)}" y="{TOP - 9}" text-anchor="middle">{tick}x</text>'
        )
    lines += [_bar(ratio, TOP + PITCH * (row + 0.5)) for row, ratio in enumerate(ratios)]
    return "\n".join([*lines, "</svg>\n"])
