"""The plot of D(alpha), which shows why the genetic cut chose its number of regions."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from gcut.types.hierarchy import Hierarchy, StableRange

_LEFT, _RIGHT, _TOP, _BOTTOM = 28, 322, 22, 172
_DIGIT_WIDTH = 7

Axis = Callable[[float], float]


def alpha_plot(hierarchy: Hierarchy, is_pooled: bool = False) -> str:
    """The plot with its caption as HTML, or nothing if no range of alpha was searched.

    Pooled ranges are those of several neighbourhoods together, each of which chose for itself.
    """
    if not hierarchy.ranges or hierarchy.ranges[0].alpha_low == hierarchy.ranges[-1].alpha_high:
        return ""
    ranges = list(_joined(hierarchy.ranges))
    fitting = (found for found in ranges if found.n_regions == hierarchy.n_chosen)
    caption = "Each step is a count, and is as wide as that count holds. "
    if is_pooled:
        caption += "Each doubtful place took its own longest answer, so their total need not be "
        caption += "the widest step, which is for one α everywhere. "
    if chosen := max(fitting, key=_width, default=None):
        caption += f"The shaded one is {chosen.n_regions:,}, "
        caption += f"from α = {chosen.alpha_low:.3g} to {chosen.alpha_high:.3g}."
    else:
        caption += f"No step has {hierarchy.n_chosen:,}."
    return (
        '<figure><svg viewBox="0 0 324 206" role="group" aria-label="The count at each α">'
        f"{''.join(_shapes(ranges, chosen))}</svg>"
        f"<figcaption>{caption} Choose a step to see that many regions.</figcaption></figure>"
    )


def _joined(ranges: Sequence[StableRange]) -> Iterator[StableRange]:
    """One range for each run of one count. Merging small regions leaves such runs."""
    for _, group in groupby(ranges, lambda found: found.n_regions):
        run = list(group)
        yield max(run, key=_width)._replace(
            alpha_low=run[0].alpha_low, alpha_high=run[-1].alpha_high
        )


def _width(found: StableRange) -> float:
    return found.alpha_high / found.alpha_low


def _shapes(ranges: Sequence[StableRange], chosen: StableRange | None) -> Iterator[str]:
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
    yield _text(0, 10, "Variation within regions, D", "start")
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 31, "← finer · α · coarser →")
    steps = "".join(f"V{y_of(found.spread)}H{x_of(found.alpha_high)}" for found in ranges)
    yield f'<path class="curve" d="M{_LEFT} {y_of(ranges[0].spread)}{steps}"/>'
    for found in ranges:
        yield _step(found, found == chosen, x_of, y_of)


def _step(found: StableRange, is_chosen: bool, x_of: Axis, y_of: Axis) -> str:
    left, right, y = x_of(found.alpha_low), x_of(found.alpha_high), y_of(found.spread)
    has_room = is_chosen or right - left >= _DIGIT_WIDTH * (len(str(found.n_regions)) + 1)
    return (
        f'<g class="range{" stable" if is_chosen else ""}" data-count="{found.n_regions}" '
        'role="button" tabindex="0">'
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
