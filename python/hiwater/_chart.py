"""Draws a memory timeline as SVG, for notebooks. Labels use the text colour, to suit any theme."""

from __future__ import annotations

from html import escape

from hiwater import _core

WIDTH, HEIGHT = 640, 150
LEFT, RIGHT, TOP, BOTTOM = 72, 632, 22, 128
COLOURS = {"host": "#2a8fd4", "gpu": "#2f9e5b"}


def _label(x: float, y: float, anchor: str, text: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="currentColor">{escape(text)}</text>'


def chart_of(name: str, points: list[tuple[float, int]]) -> str:
    """Returns an empty string if the memory was never used."""
    end, peak = max(seconds for seconds, _ in points), max(size for _, size in points)
    if end <= 0 or peak <= 0:
        return ""
    pixels = [
        (LEFT + (RIGHT - LEFT) * seconds / end, BOTTOM - (BOTTOM - TOP) * size / peak)
        for seconds, size in points
    ]
    line = " ".join(f"{x:.1f},{y:.1f}" for x, y in pixels)
    colour, title = COLOURS.get(name, "#b3762c"), f"{name} memory"
    parts = [
        f'<polygon points="{pixels[0][0]:.1f},{BOTTOM} {line} {pixels[-1][0]:.1f},{BOTTOM}"'
        f' fill="{colour}" fill-opacity="0.2"/>',
        f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="1.5"/>',
        _label(LEFT, 13, "start", title),
    ]
    for fraction, anchor in (0, "start"), (0.5, "middle"), (1, "end"):
        x, y = LEFT + (RIGHT - LEFT) * fraction, BOTTOM - (BOTTOM - TOP) * fraction
        parts += [
            f'<path d="M{LEFT} {y}H{RIGHT}" stroke="currentColor" stroke-opacity="0.2"/>',
            _label(LEFT - 6, y + 4, "end", _core.format_quantity(peak * fraction, "bytes")),
            _label(x, HEIGHT - 6, anchor, _core.format_quantity(end * fraction, "seconds")),
        ]
    return (
        f'<svg role="img" aria-label="{escape(title)}" viewBox="0 0 {WIDTH} {HEIGHT}"'
        f' width="{WIDTH}" font-size="12" font-family="sans-serif"'
        f' style="display:block;max-width:100%">{"".join(parts)}</svg>'
    )
