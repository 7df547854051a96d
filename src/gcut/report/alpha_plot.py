"""The plot of D(alpha), which shows why the genetic cut chose its number of regions."""

import math
from collections.abc import Callable, Iterator, Sequence

from gcut.types.hierarchy import Hierarchy, StableRange

_LEFT, _RIGHT, _TOP, _BOTTOM = 28, 322, 22, 172
_DIGIT_WIDTH = 7

Axis = Callable[[float], float]


def alpha_section(hierarchy: Hierarchy, is_pooled: bool = False) -> str:
    """The plot with its caption as HTML, or nothing if no range of alpha was searched.

    Pooled ranges are those of several neighbourhoods together, each of which chose for itself.
    """
    if not hierarchy.ranges or hierarchy.ranges[0].alpha_low == hierarchy.ranges[-1].alpha_high:
        return ""
    chosen = [found for found in hierarchy.ranges if found.n_regions == hierarchy.n_chosen]
    caption = "α sets the scale of the cut, and D is how much the parts of a region differ. "
    if is_pooled:
        caption += "Each neighbourhood in doubt takes its own <b>stable range</b> of α. "
        caption += "The steps are the counts if all took the same α."
    elif chosen:
        low, high, count, _ = max(chosen, key=lambda found: found.alpha_high / found.alpha_low)
        caption += f"Over the <b>stable range</b>, α from {low:.2f} to {high:.2f}, "
        caption += f"the count stays at {count}."
    else:
        caption += "The count is not one of the steps: no cut stood out."
    shapes = "".join(_shapes(hierarchy.ranges, hierarchy.n_chosen))
    return (
        f"<section><h2>Why {hierarchy.n_chosen}?</h2>"
        f'<svg viewBox="0 0 324 206" role="img" aria-label="D against alpha">{shapes}</svg>'
        f"<p>{caption} Click a step to see that many regions.</p></section>"
    )


def _shapes(ranges: Sequence[StableRange], n_chosen: int) -> Iterator[str]:
    low, high = ranges[0].alpha_low, ranges[-1].alpha_high
    levels = _levels(max(found.spread for found in ranges))

    def x_of(alpha: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * math.log(alpha / low) / math.log(high / low), 1)

    def y_of(spread: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * spread / levels[-1], 1)

    for level in levels:
        yield f'<path class="grid" d="M{_LEFT} {y_of(level)}H{_RIGHT}"/>'
        yield _text(_LEFT - 6, y_of(level) + 4, f"{level:g}", "end")
    for alpha in _alphas(low, high):
        yield f'<path class="grid" d="M{x_of(alpha)} {_BOTTOM}v4"/>'
        yield _text(x_of(alpha), _BOTTOM + 16, f"{alpha:g}")
    yield _text(0, 10, "D(α)", "start")
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 31, "α")
    steps = "".join(f"V{y_of(found.spread)}H{x_of(found.alpha_high)}" for found in ranges)
    yield f'<path class="curve" d="M{_LEFT} {y_of(ranges[0].spread)}{steps}"/>'
    for found in ranges:
        yield _step(found, found.n_regions == n_chosen, x_of, y_of)


def _step(found: StableRange, is_chosen: bool, x_of: Axis, y_of: Axis) -> str:
    left, right, y = x_of(found.alpha_low), x_of(found.alpha_high), y_of(found.spread)
    has_room = is_chosen or right - left >= _DIGIT_WIDTH * (len(str(found.n_regions)) + 1)
    return (
        f'<g class="range{" stable" if is_chosen else ""}" data-count="{found.n_regions}">'
        f"<title>Regions: {found.n_regions}. α from {found.alpha_low:.3g} to "
        f"{found.alpha_high:.3g}, D = {found.spread:.3g}</title>"
        f'<rect x="{left}" y="{_TOP}" width="{right - left:.1f}" height="{_BOTTOM - _TOP}"/>'
        f'<line x1="{left}" x2="{right}" y1="{y}" y2="{y}"/>'
        f"{_text((left + right) / 2, y - 6, str(found.n_regions)) if has_room else ''}</g>"
    )


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'


def _round_numbers() -> Iterator[float]:
    return (digit * 10.0**power for power in range(-6, 7) for digit in (1, 2, 5))


def _levels(largest: float) -> list[float]:
    """At most six evenly spaced round numbers, from 0 to above `largest`."""
    largest = max(largest, 1)
    step = next(step for step in _round_numbers() if largest < 5 * step)
    return [step * index for index in range(int(largest / step) + 2)]


def _alphas(low: float, high: float) -> list[float]:
    """Round numbers for a logarithmic axis."""
    inside = [alpha for alpha in _round_numbers() if low * 0.999 <= alpha <= high * 1.001]
    return inside if len(inside) <= 8 else [a for a in inside if f"{a:e}".startswith("1")]
