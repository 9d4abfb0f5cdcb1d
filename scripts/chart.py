"""The peer benchmark's chart, as SVG."""

import math
from html import escape
from typing import NamedTuple

WIDTH, LEFT, ROW, PIXELS_A_DOUBLING = 720, 110, 24, 80


class Bar(NamedTuple):
    case: str
    ours: float
    peer: str
    theirs: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def draw(panels: dict[str, list[Bar]]) -> str:
    """A bar's length is the logarithm of Diptych's speed over the best peer's."""
    shapes, top = [], 0
    for title, bars in panels.items():
        top += ROW + 8
        shapes.append(f'<text x="12" y="{top}" font-weight="bold">{escape(title)}</text>')
        for bar in bars:
            top += ROW
            length = max(round(PIXELS_A_DOUBLING * math.log2(bar.ratio)), 1)
            shapes += [
                f'<text x="{LEFT - 8}" y="{top}" text-anchor="end">{bar.case}</text>',
                f'<rect x="{LEFT}" y="{top - 13}" width="{length}" height="17" rx="2" fill="#3d7be0"/>',
                f'<text x="{LEFT + length + 8}" y="{top}">{bar.ratio:.1f}× {bar.peer}</text>',
            ]
    size = f'width="{WIDTH}" height="{top + ROW}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#222">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
