"""What instruments put in their files' names."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path

from gcut.types.errors import OptionError

_SEPARATORS = "_-. "
# MetaXpress gives each file a UUID. Sentinel-2 adds a band's resolution, and Landsat its kind.
_NOISE = re.compile(
    r"[\dA-Fa-f]{8}(-[\dA-Fa-f]{4}){3}-[\dA-Fa-f]{12}$|(?<=B\d[\dA])_[126]0m$|_S[RT](?=_B\d+$)"
)


class BandPattern:
    """The parts of files' names that tell their bands, as in "DAPI=_w1,GFP=_w2" or "B??"."""

    def __init__(self, text: str) -> None:
        pairs = [entry.strip().rpartition("=") for entry in text.split(",")]
        if not all(part for *_, part in pairs):
            raise OptionError(f"--group must list parts of names, such as _w1,_w2, not {text!r}")
        self.parts = [(name, part) for name, _, part in pairs]
        escaped = (re.escape(part) for _, part in self.parts)
        wild = (part.replace(r"\?", r"[^\W_]").replace(r"\*", r"[^\W_]*") for part in escaped)
        # The last place in the name that does not cut a number in two
        whole = r"(?!(?<=\d)\d)"
        self._regex = re.compile(f".*{whole}(?:{'|'.join(f'({part})' for part in wild)}){whole}")

    def split(self, path: Path) -> tuple[str, tuple[int, int, str]] | None:
        """The name without the band, and the band: its rank, and last its name."""
        if not (found := self._regex.match(stem := without_noise(stem_of(path)))):
            return None
        entry = found.lastindex or 1
        name = self.parts[entry - 1][0] or band_name(found[entry])
        before, after = stem[: found.start(entry)], stem[found.end(entry) :]
        rest = (before.rstrip(_SEPARATORS) + after).strip(_SEPARATORS)
        return rest, (entry, len(name), name)

    def named(self, paths: Iterable[Path]) -> dict[str, Path]:
        splits = {path: self.split(path) for path in paths}
        return {found[1][2] if found else path.stem: path for path, found in splits.items()}


def band_name(part: str) -> str:
    """A bare number would be taken for a band's place, which counts from 0."""
    name = part.strip(_SEPARATORS)
    return f"channel{name}" if name.isdecimal() else name


def stem_of(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def without_noise(stem: str) -> str:
    """A name without the parts that differ between an image's files but do not name the band."""
    return _NOISE.sub("", stem).rstrip("_") or stem


def n_shared(names: Iterable[Sequence[str]]) -> int:
    """How many leading parts all the names share."""
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*names, strict=False))))
