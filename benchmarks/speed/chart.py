"""The figures as bars, in SVG."""

from collections.abc import Iterator
from math import log10

_PANELS = {
    "warm ms": "Warm recall, ms",
    "after a write ms": "Recall after another process's write, ms",
    "cold ms": "New process to first result, ms",
    "write ms": "One write, ms",
    "peak MiB": "Peak memory, MiB",
    "disk MB": "On disk, MB",
}
_WIDTH, _ROW, _LABEL, _BAR = 380, 20, 100, 210


def draw(figures: dict[str, dict[str, float]]) -> str:
    systems = {name: own for name, own in figures.items() if name != "floor"}
    height = (len(systems) + 2) * _ROW
    panels = [
        f'<g transform="translate({10 + place % 2 * _WIDTH} {30 + place // 2 * height})">{"".join(bars)}</g>'
        for place, (measure, title) in enumerate(_PANELS.items())
        for bars in [_bars(title, {name: own[measure] for name, own in systems.items()})]
    ]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{2 * _WIDTH}" height="{3 * height + 40}" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>',
        *panels,
        f'<text x="10" y="{3 * height + 25}" fill="#666">100,000 records. The scale is logarithmic.</text>',
        "</svg>\n",
    ])  # fmt: skip


def _bars(title: str, values: dict[str, float]) -> Iterator[str]:
    yield f'<text font-weight="bold">{title}</text>'
    least = min(values.values()) / 2
    for row, (name, value) in enumerate(values.items(), 1):
        length, y = _BAR * log10(value / least) / log10(max(values.values()) / least), row * _ROW
        colour = "#1f6feb" if name == "stet" else "#afb8c1"
        yield f'<text y="{y}">{name}</text>'
        yield f'<rect x="{_LABEL}" y="{y - 11}" width="{length:.0f}" height="14" fill="{colour}"/>'
        yield f'<text x="{_LABEL + length + 5:.0f}" y="{y}">{value:,.{int(value < 100)}f}</text>'
