"""`gcut track`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from gcut.batch.reading import FrameReading
from gcut.cli import options
from gcut.cli.interrupts import finally_calling
from gcut.cli.options import ModelName, Natural, ObjectSize, Out, Workers
from gcut.cli.progress import showing_progress
from gcut.cli.terminal import counted, say
from gcut.types.errors import InputError, OptionError, OutputError

if TYPE_CHECKING:
    from gcut.io.frames import FrameSource
    from gcut.io.series_outputs import SeriesOutput
    from gcut.tracking.series import Series

_OUT = Path("gcut-out")


def track(
    inputs: list[Path],
    /,
    *,
    out: Out = _OUT,
    save: str = "labels,table,overlay,ctc",
    workers: Workers = None,
    overwrite: bool = False,
    model: ModelName = None,
    object_size: ObjectSize = None,
    objects: Annotated[bool | None, Parameter(negative="--no-objects")] = None,
    min_size: Natural | None = None,
    settings: Annotated[tuple[str, ...], Parameter("--set", show_default=False)] = (),
    seed: Natural = 0,
    reading: Annotated[FrameReading, options.READING] = options.WHOLE_FILE,
) -> None:
    """Follow the objects of a time series or a video, so that each keeps its number.

    Parameters
    ----------
    inputs
        A file with a time axis, a video, a folder of frames, or the frames' files.
    save
        The outputs, separated by commas: labels (TIFF), zarr, table, overlay (GIF), report
        (HTML), ctc (the Cell Tracking Challenge's layout).
    overwrite
        Replace earlier outputs of the same name.
    objects
        Follow objects on a background, or every region. By default the first frame decides.
    min_size
        Regions of fewer pixels join a neighbour.
    settings
        A setting of the method gcut, as NAME=VALUE. Repeat it for more.
    seed
        Seeds the search.
    """
    from gcut.io.frames import TRACKS
    from gcut.tracking import run
    from gcut.types.atomic import check_writable

    method = options.configured("gcut", settings, model=model, object_size=object_size)
    name, frames = _find_frames(inputs, reading.group)
    outputs = {out / f"{name}{TRACKS}{kind.suffix}": kind for kind in _kinds(save)}
    check_writable(out)
    _check_places(list(outputs), inputs, overwrite)
    with showing_progress():
        found = run.track(
            frames,
            method,
            objects=objects,
            min_size=min_size,
            bands=reading.band_list,
            mask=reading.mask,
            channel_axis=reading.band_axis,
            spacing=reading.pixel_size,
            series=reading.series,
            rng=seed,
            workers=workers,
        )
        _save(found, outputs, out)
    n_divisions = len(set(found.columns["parent"].tolist()) - {0})
    counts = counted(found.n_tracks, "track"), counted(n_divisions, "division")
    told = " and ".join(counts[: 1 + found.holds_objects])
    say(f"{name}: {told} in {counted(found.n_frames, 'frame')}, by {found.settings['model']}")
    for path in outputs:
        say(f"  {path}")


def _kinds(listed: str) -> list["SeriesOutput"]:
    """The record comes last, since it marks a set of outputs as whole."""
    from gcut.io.series_outputs import SERIES_OUTPUTS

    kinds = [word for word in options.split(listed) if word != "record"] + ["record"]
    options.check_kinds(kinds, SERIES_OUTPUTS)
    return [SERIES_OUTPUTS[kind] for kind in kinds]


def _find_frames(inputs: Sequence[Path], group: str | None) -> tuple[str, "FrameSource"]:
    """The name of a series, which is that of its file or folder, and its frames."""
    from gcut.batch.groups import group_inputs
    from gcut.batch.inputs import Found, Input
    from gcut.io.frames import frame_files, in_natural_order
    from gcut.io.naming import BandPattern, stem_of
    from gcut.io.search import is_searched, real_path

    first, *others = inputs
    if not (others or is_searched(first)):
        return stem_of(real_path(first) if first.name in ("", "..") else first), first
    if others and (folder := next(filter(is_searched, inputs), None)):
        raise OptionError(f"{folder} is a folder, and so a series of its own: give one at a time")
    files = in_natural_order(inputs) if others else frame_files(first)
    name = real_path(files[0].parent).name
    if not group:
        return name, files
    found = Found([Input(path, Path()) for path in files])
    group_inputs(found, group)
    if found.problems:
        raise InputError(found.problems[0])
    return name, [BandPattern(group).named(frame.files) for frame in found.inputs]


def _check_places(paths: Sequence[Path], inputs: Sequence[Path], overwrite: bool) -> None:
    from gcut.io.outputs import holds

    for path in filter(os.path.lexists, paths):
        if any(holds(path, place.absolute()) for place in inputs):
            raise OutputError(f"{path} holds the frames themselves: choose another folder with -o")
        if not overwrite:
            raise OutputError(f"{path} is there already: pass --overwrite, or another folder")


def _save(series: "Series", outputs: "dict[Path, SeriesOutput]", out: Path) -> None:
    """All outputs appear together, or none does."""
    from gcut.batch.staging import Staging
    from gcut.runtime import progress
    from gcut.types.atomic import writing

    staging = Staging(out)
    with finally_calling(staging.close), writing(out), staging.drafting() as drafts:
        for path, kind in outputs.items():
            progress.report(f"writing {path.name}")
            kind.write(series, drafts / path.name)
        with staging.turn():
            for path in outputs:
                if path.is_dir():
                    path.rename(drafts / f"{path.name}.old")
                (drafts / path.name).replace(path)
