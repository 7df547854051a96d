"""`gcut segment` and `gcut pick`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from gcut.cli import options
from gcut.cli.options import (
    MeasuringOptions,
    ModelName,
    Natural,
    ObjectSize,
    Out,
    Overwrite,
    Positive,
    ReadingOptions,
    Save,
    Workers,
)

_OUT = Path("gcut-out")
_REGIONS = Parameter(group=Group("Regions", sort_key=1))
_TILES = Parameter(group=Group("Large images", sort_key=3))


def segment(
    inputs: list[Path],
    /,
    *,
    out: Out = _OUT,
    save: Save = "labels,overlay",
    workers: Workers = None,
    overwrite: Overwrite = False,
    model: Annotated[ModelName, _REGIONS] = None,
    object_size: Annotated[ObjectSize, _REGIONS] = None,
    method: Annotated[str, _REGIONS] = "gcut",
    settings: Annotated[tuple[str, ...], _REGIONS, Parameter("--set", show_default=False)] = (),
    regions: Annotated[Positive | None, _REGIONS] = None,
    min_size: Annotated[Natural | None, _REGIONS] = None,
    markers: Annotated[Path | None, _REGIONS] = None,
    seed: Annotated[Natural, _REGIONS] = 0,
    measuring: MeasuringOptions = options.ALL_REGIONS,
    reading: ReadingOptions = options.WHOLE_FILE,
    tile_size: Annotated[Positive | None, _TILES] = None,
    scheduler: Annotated[str | None, _TILES] = None,
) -> int:
    """Split images into regions, and save the results.

    Parameters
    ----------
    inputs
        Image files, folders and patterns. A rerun skips the finished ones.
    method
        One that `gcut methods` lists.
    settings
        A setting of the method, as NAME=VALUE. Repeat it for more.
    regions
        The exact number of regions. By default the method chooses.
    min_size
        Regions of fewer pixels join a neighbour.
    markers
        Scribbles, as labels or in colours. Differently marked pixels end in different regions.
        A folder holds each image's own, under its name.
    seed
        Seeds the search.
    tile_size
        Work in tiles of this side. By default only an image that would not fit is tiled.
    scheduler
        Work in tiles on the Dask cluster at this address. Its workers must see the inputs.
    """
    from gcut.batch.recipes import Segmenting
    from gcut.cli.batches import run_batch
    from gcut.cli.cluster import connected_to

    settings += options.assigned(model=model, object_size=object_size)
    chosen = options.configured(method, settings)
    kinds, is_tiled = options.output_kinds(save, measuring), scheduler is not None
    recipe = Segmenting(
        chosen, reading, regions, min_size, seed, markers, tile_size, is_tiled, measuring, settings
    )
    with connected_to(scheduler):
        return run_batch(inputs, out, recipe, kinds, workers, overwrite)


def pick(
    results: list[Path],
    /,
    *,
    regions: Positive,
    out: Out = _OUT,
    save: Save = "labels,overlay",
    workers: Workers = None,
    overwrite: Overwrite = False,
    measuring: MeasuringOptions = options.ALL_REGIONS,
) -> int:
    """Take another number of regions from saved results, with no new search.

    Parameters
    ----------
    results
        Files that `gcut segment --save result` wrote, or folders of them.
    regions
        The exact number of regions. It ends the outputs' names.
    """
    from gcut.batch.recipes import Picking
    from gcut.cli.batches import run_batch

    kinds = options.output_kinds(save, measuring)
    return run_batch(results, out, Picking(regions, measuring), kinds, workers, overwrite)
