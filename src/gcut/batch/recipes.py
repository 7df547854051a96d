"""What a batch does with each file: segment an image, or pick a count from a saved result."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import gcut
from gcut.batch.groups import group_inputs
from gcut.batch.inputs import Found
from gcut.batch.measuring import Measuring
from gcut.batch.reading import Reading
from gcut.batch.records import input_digest, is_output, read_record
from gcut.batch.scribbles import pair_scribbles
from gcut.io.decoders.lazy import lazy_samples
from gcut.io.limits import IMAGE_SUFFIXES, MAX_PIXELS, needs_tiles
from gcut.io.naming import stem_of
from gcut.io.outputs import OUTPUTS
from gcut.io.search import files_at, is_searched, is_store, real_path
from gcut.io.side_files import SideFiles
from gcut.methods import check_use_of_markers
from gcut.methods.default.settings import Gcut
from gcut.types.arrays import Array
from gcut.types.errors import InputError, OptionError
from gcut.types.image import Image
from gcut.types.method import Method
from gcut.types.model import Model

if TYPE_CHECKING:
    from gcut.segmentation import Segmentation

SHEET_SUFFIX = ".compare.png"
_SAVED = OUTPUTS["result"].suffix


def is_image(path: Path) -> bool:
    """Whether this is a Zarr or is named as an image, and is none that gcut made."""
    name = path.name.lower()
    is_named_so = name.endswith(tuple(IMAGE_SUFFIXES)) and not name.endswith(SHEET_SUFFIX)
    is_envi = name.endswith((".dat", ".raw")) and bool(SideFiles.of(path).header)
    return (is_named_so or is_envi or is_store(path)) and not is_output(path)


class Started(NamedTuple):
    """An open image, and the rest of its work as a function of the number of threads."""

    image: Image
    finish: Callable[[int], "Segmentation"]
    measured: Image | None = None


class Recipe(ABC):
    noun: ClassVar[str]
    measuring: Measuring

    @abstractmethod
    def is_wanted(self, path: Path) -> bool:
        """Whether a search of a folder takes this file."""

    @abstractmethod
    def names_for(self, path: Path) -> tuple[str, str]:
        """How the names of the file's outputs start: by choice, and if that is taken."""

    @abstractmethod
    def options(self) -> dict[str, Any]:
        """All that shapes a result, apart from the file."""

    @abstractmethod
    def start(self, path: Path, *others: Path) -> Started: ...

    @abstractmethod
    def repeated(self, result: "Segmentation") -> tuple[str, list[str]]:
        """The command and the options that give this result again. They name no folder."""

    def group(self, found: Found) -> None:
        """Make one input of the files that make one image."""
        return

    @property
    def other_files(self) -> list[Path]:
        """The files that are read besides the inputs."""
        return []

    def own_files(self, path: Path) -> list[Path]:
        """Those of them that shape this input's result alone."""
        return []


@dataclass(frozen=True)
class Segmenting(Recipe):
    """Read each image, and call `gcut.segment` with these arguments.

    With `is_tiled` or a `tile_size`, even an image that would fit in memory is cut into tiles.
    `assignments` are the method's settings as the user wrote them.
    """

    noun = "images"

    method: Method
    reading: Reading = field(default_factory=Reading)
    n_regions: int | None = None
    min_size: int | None = None
    seed: int = 0
    markers: Path | None = None
    tile_size: int | None = None
    is_tiled: bool = False
    measuring: Measuring = field(default_factory=Measuring)
    assignments: tuple[str, ...] = ()
    own_markers: dict[Path, Path] = field(default_factory=dict, init=False)  # By input

    def __post_init__(self) -> None:
        check_use_of_markers(self.method, self.markers is not None)

    def is_wanted(self, path: Path) -> bool:
        return is_image(path) and real_path(path) not in self._passed_over

    def names_for(self, path: Path) -> tuple[str, str]:
        parts = {part: getattr(self.reading, part) for part in ("series", "time", "plane")}
        ending = "".join(f"-{part}{n}" for part, n in parts.items() if n is not None)
        return stem_of(path) + ending, path.name + ending

    def options(self) -> dict[str, Any]:
        # Reading them now gives one error for all the inputs.
        self.reading.mask_for(None), self._scribbles(self._shared_markers, None)
        files = {"mask": self.reading.mask, "markers": self._shared_markers}
        files["measured"] = self.measuring.other_image
        digests = {name: file and input_digest(file) for name, file in files.items()}
        reading = asdict(self.reading) | {"mask": None, "max_pixels": None}
        method = {"name": self.method.name, "method": self.method.recorded_settings()}
        if isinstance(model := getattr(self.method, "model", None), Model):
            digests["model"] = model.digest
        # Finished work stays finished when a batch moves to a cluster.
        others = {"reading": reading, "is_tiled": None, "assignments": None, "own_markers": None}
        return asdict(self) | method | digests | others

    def repeated(self, result: "Segmentation") -> tuple[str, list[str]]:
        settings = []
        for name, _, text in (assignment.partition("=") for assignment in self.assignments):
            is_path = name == "model" and Path(text).exists()
            settings.append(f"--set={name}={Path(text).name if is_path else text}")
        return "segment", settings + _words(
            method=self.method.name != Gcut.name and self.method.name,
            **asdict(self.reading),
            regions=self.n_regions,
            min_size=self.min_size,
            markers=self._markers_for(result.image.source),
            seed=self.seed or None,
            tile_size=result.derived.get("tile_size") if self.is_tiled else self.tile_size,
            objects=self.measuring.objects,
            clear_border=self.measuring.clear_border,
        )

    def group(self, found: Found) -> None:
        group_inputs(found, self.reading.group)
        found.left_out = [
            path for path in found.left_out if real_path(path) not in self._passed_over
        ]
        if self.markers and not self._shared_markers:
            files = [file for file in self._marker_files if is_image(file)]
            self.own_markers.update(pair_scribbles(found.inputs, self.markers, files))

    def start(self, path: Path, *others: Path) -> Started:
        is_tiled = self.is_tiled or self.tile_size
        image = self.reading.read(path, *others, lazy=True if is_tiled else "auto")
        if not image.is_lazy and needs_tiles(image.pixels.shape, image.pixels.itemsize):
            # A JPEG is decoded whole, but segmenting it takes far more memory than its pixels do.
            image = replace(image, pixels=lazy_samples(image.pixels, path.name))
        if self.measuring.extra and image.is_lazy and math.prod(image.shape) > MAX_PIXELS:
            raise InputError(f"--extra needs the image in memory, so at most {MAX_PIXELS:,} pixels")
        measured = self._measured(image, path, *others)
        options: dict[str, Any] = {"n_regions": self.n_regions, "min_size": self.min_size}
        markers = self._scribbles(self._markers_for(path), image)
        options |= {"markers": markers, "tile_size": self.tile_size}
        segment = partial(gcut.segment, image, self.method, rng=self.seed, **options)
        return Started(image, lambda threads: segment(workers=threads), measured)

    def _measured(self, like: Image, *paths: Path) -> Image | None:
        from gcut.io.measured import as_measured

        if (bands := self.measuring.measure) is None:
            return None
        if other := self.measuring.other_image:
            return as_measured(other, like)
        reading = replace(self.reading, bands=None if bands == "all" else bands, mask=None)
        return as_measured(reading.read(*paths, lazy=like.is_lazy), like)

    @property
    def other_files(self) -> list[Path]:
        others = self.reading.mask, *self._marker_files, self.measuring.other_image
        return [path for path in others if path]

    def own_files(self, path: Path) -> list[Path]:
        return [own] if (own := self.own_markers.get(real_path(path))) else []

    def _markers_for(self, path: Path | None) -> Path | None:
        return self._shared_markers or (path and self.own_markers.get(real_path(path)))

    @cached_property
    def _passed_over(self) -> set[Path]:
        return set(map(real_path, self.other_files))

    @cached_property
    def _shared_markers(self) -> Path | None:
        return None if self.markers and is_searched(self.markers) else self.markers

    @cached_property
    def _marker_files(self) -> list[Path]:
        if self.markers is None or self._shared_markers:
            return [self.markers] if self.markers else []
        return list(files_at(self.markers, lambda path: True))

    def _scribbles(self, path: Path | None, image: Image | None) -> Array | None:
        if path is None:
            return None
        from gcut.io.reading import read_markers

        return read_markers(path, image, max_pixels=self.reading.max_pixels)


@dataclass(frozen=True)
class Picking(Recipe):
    """Another count from results that were saved with their scales."""

    noun = "saved results"

    n_regions: int
    measuring: Measuring = field(default_factory=Measuring)

    def __post_init__(self) -> None:
        if self.measuring.measure:
            raise OptionError(
                "a saved result holds only the bands that were segmented: leave out --measure"
            )

    def is_wanted(self, path: Path) -> bool:
        if not path.name.endswith(_SAVED):
            return False
        record = read_record(Path(str(path).removesuffix(_SAVED)))
        return not (record and record.source.name.endswith(_SAVED))  # An earlier pick's output.

    def names_for(self, path: Path) -> tuple[str, str]:
        return f"{path.name.removesuffix(_SAVED)}-{self.n_regions}", f"{path.name}-{self.n_regions}"

    def options(self) -> dict[str, Any]:
        return asdict(self)

    def start(self, path: Path, *others: Path) -> Started:
        saved = gcut.load(path)
        return Started(saved.image, lambda threads: saved.at(self.n_regions))

    def repeated(self, result: "Segmentation") -> tuple[str, list[str]]:
        objects, clear_border = self.measuring.objects, self.measuring.clear_border
        return "pick", _words(regions=self.n_regions, objects=objects, clear_border=clear_border)


def _words(**options: object) -> list[str]:
    """Options as the command takes them. Joined by =, a value may start with a dash."""
    return [
        f"--{name.replace('_', '-')}"
        + ("" if value is True else f"={value.name if isinstance(value, Path) else value}")
        for name, value in options.items()
        if value is not None and value is not False
    ]
