"""The options of one run, checked."""

from dataclasses import dataclass
from typing import Any

from gcut.types.method import Method, check


@dataclass(frozen=True)
class Options:
    """The arguments of `gcut.segment` that are not about the image."""

    method: Method
    n_regions: int | None
    min_size: int | None
    rng: int
    workers: int | None
    tile_size: int | None

    def __post_init__(self) -> None:
        check("rng", self.rng, int, low=0)
        check("min_size", self.min_size, int | None, low=0)
        for name in ("n_regions", "workers", "tile_size"):
            check(name, getattr(self, name), int | None, low=1)

    @property
    def settings(self) -> dict[str, Any]:
        """What a result records of them."""
        own = {"n_regions": self.n_regions, "min_size": self.min_size, "rng": self.rng}
        return {"method": self.method.name, **self.method.recorded_settings(), **own}
