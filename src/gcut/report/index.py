"""A batch on one page, with the images that stand out first.

References
----------
B. Iglewicz and D. C. Hoaglin, How to Detect and Handle Outliers, 1993.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from gcut import __version__
from gcut.report.document import opening, script
from gcut.report.preview import Preview
from gcut.types.model_choice import ModelChoice

_UNUSUAL = 3.5  # A modified z-score
_LEAST_IMAGES = 3  # Of two, neither is the odd one.
# Each measure's least deviation, in its logarithm, and the words for a low and a high value.
_MEASURES = {
    "count": (0.1, "low count", "high count"),
    "size": (0.1, "small objects", "large objects"),
    "cover": (0.1, "little covered", "much covered"),
    "brightness": (0.1, "dark", "bright"),
    "detail": (0.05, "blurred", "grainy"),
}


class Entry(NamedTuple):
    """One image. `links` has a URL for each kind of output, the one to open first."""

    name: str
    n_regions: int
    choice: ModelChoice
    preview: Preview | None
    links: Mapping[str, str]
    problem: str = ""

    @property
    def measures(self) -> dict[str, float]:
        known = {"count": self.n_regions + 1, "size": self.choice.object_size}
        known |= self.preview.measures if self.preview else {}
        return {} if self.problem else {k: v for k, v in known.items() if v is not None}


def index_page(entries: Sequence[Entry], noun: str) -> str:
    scores, notes = oddities(entries)
    ranks = np.argsort(-np.array(scores), kind="stable")
    counts = [entry.n_regions for entry in entries if not entry.problem]
    summary = [f"{len(entries) - len(counts):,} failed", f"{sum(map(bool, notes)):,} unusual"]
    if counts:
        summary.append(f"{min(counts):,} to {max(counts):,} {noun}s, median {np.median(counts):,g}")
    has_reports = any("report" in entry.links for entry in entries)
    return opening(
        "index",
        f"{len(entries):,} image{'s' * (len(entries) != 1)}",
        summary=" · ".join(summary),
        hint="" if has_reports else "Add <code>--save report</code> to explore each image. ",
        cards="".join(_card(entries[n], notes[n], noun) for n in ranks),
        version=__version__,
    ) + script("index")


def oddities(entries: Sequence[Entry]) -> tuple[list[float], list[list[str]]]:
    """How far each image lies from the others, and in words what is unusual about it.

    The median and the median absolute deviation hold while under half of the images are bad.
    """
    scores = [np.inf if entry.problem else 0.0 for entry in entries]
    notes: list[list[str]] = [[] for _ in entries]
    for index, score, note in _deviations(entries):
        scores[index] = max(scores[index], score)
        notes[index] += [note] * (score >= _UNUSUAL)
    return scores, notes


def _deviations(entries: Sequence[Entry]) -> Iterator[tuple[int, float, str]]:
    measures = [entry.measures for entry in entries]
    for name, (least, low, high) in _MEASURES.items():
        values = {index: own[name] for index, own in enumerate(measures) if name in own}
        if len(values) >= _LEAST_IMAGES:
            sizes = np.abs(list(values.values()))
            logs = np.log(sizes + (np.median(sizes) / 100 or 1e-9))  # Zero is far, but finite.
            gaps = logs - np.median(logs)
            scores = gaps / max(1.4826 * np.median(np.abs(gaps)), least)
            for index, score in zip(values, scores.tolist(), strict=True):
                yield index, abs(score), low if score < 0 else high
    models = Counter(entry.choice.model for entry in entries if not entry.problem)
    most = max(models.values(), default=0)
    for index, entry in enumerate(entries):
        if not entry.problem and models[entry.choice.model] < models.total() / 2 < most:
            yield index, _UNUSUAL, "another model"


def _card(entry: Entry, notes: Sequence[str], noun: str) -> str:
    name, (model, size) = escape(entry.name), entry.choice
    picture = entry.preview and f'<img data-src="{escape(entry.preview.thumbnail)}" alt="">'
    top = f'<span class="picture">{picture or ""}</span><h2>{name}</h2>'
    if entry.problem:
        return f'<li class="failed" data-name="{name}">{top}<p>{escape(entry.problem)}</li>\n'
    links = [(kind, escape(url)) for kind, url in entry.links.items()]
    return (
        f'<li class="{"unusual" * bool(notes)}" data-name="{name}" data-count="{entry.n_regions}" '
        f'data-model="{escape(model or "")}" data-size="{size or ""}">'
        f'<a href="{links[0][1]}">{top}</a>'
        f"<p><b>{entry.n_regions:,}</b> {noun}{'s' * (entry.n_regions != 1)}"
        f'<p class="soft">{escape(str(entry.choice))}<p class="notes">{", ".join(notes)}'
        f"<p>{' '.join(_link(*link) for link in links)}</li>\n"
    )


def _link(kind: str, url: str) -> str:
    return f'<a href="{url}">{kind}</a>'
