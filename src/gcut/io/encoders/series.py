"""A tracked series as files. Each writer holds one frame at a time."""

import csv
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import tifffile
from PIL.GifImagePlugin import getdata, getheader

from gcut import __version__
from gcut.io.encoders.labels import label_type, tiff_options, write_tiff
from gcut.io.encoders.record import plain
from gcut.io.encoders.reports import write_page
from gcut.io.encoders.tables import as_text
from gcut.io.frames import Frames
from gcut.io.spool import Spool
from gcut.render.tracks import draw_tracks
from gcut.report.page import series_report
from gcut.types.arrays import Array, Int32
from gcut.types.errors import OutputError
from gcut.types.image import Image
from gcut.types.strips import row_strips

_MILLISECONDS_A_FRAME = 150


@dataclass(frozen=True, eq=False, repr=False)
class Tracked:
    """What the writers need of a `Series`."""

    image: Image
    holds_objects: bool
    settings: Mapping[str, Any]
    frames: Frames
    spool: Spool
    columns: Mapping[str, Array]

    @property
    def n_tracks(self) -> int:
        return int(self.columns["label"].max(initial=0))


def write_stack(series: Tracked, path: Path) -> None:
    """An ImageJ hyperstack."""
    spool, dtype = series.spool, label_type(series.n_tracks)
    pages = (
        page for labels in spool for page in labels.astype(dtype).reshape(-1, *spool.shape[-2:])
    )
    options = tiff_options(series.image, dtype, len(spool))
    with path.open("xb") as file:
        tifffile.imwrite(file, pages, shape=(len(spool), *spool.shape), dtype=dtype, **options)


def write_zarr(series: Tracked, path: Path) -> None:
    from gcut.io.encoders.ome_zarr import write_ome_zarr_series

    write_ome_zarr_series(series.spool, label_type(series.n_tracks), series.image, path)


def write_table(series: Tracked, path: Path) -> None:
    columns, image = series.columns, series.image
    unit = as_text(image.unit or ("" if image.spacing else "pixel"))
    with path.open("x", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(as_text, [*columns, "unit"]))
        for rows in row_strips(len(columns["time"]), len(columns), most=1 << 14):
            cells = (column[rows].tolist() for column in columns.values())
            writer.writerows((*row, unit) for row in zip(*cells, strict=True))


def write_ctc(series: Tracked, path: Path) -> None:
    """The Cell Tracking Challenge's layout. It allows no gaps, so what follows one is a child."""
    times, labels, parents = (series.columns[name] for name in ("time", "label", "parent"))
    tracks = {label: [0, 0, 0] for label in range(1, series.n_tracks + 1)}  # First, last, parent
    current = np.zeros(series.n_tracks + 1, np.uint32)  # Each object's number in this layout
    digits = max(len(str(len(series.spool) - 1)), 3)
    path.mkdir()
    for time, frame in enumerate(series.spool):
        rows = slice(*times.searchsorted([time, time + 1]))
        for label, parent in zip(labels[rows].tolist(), parents[rows].tolist(), strict=True):
            if not (number := int(current[label])):
                tracks[number := label] = [time, time, int(current[parent])]
            elif tracks[number][1] < time - 1:
                tracks[len(tracks) + 1], number = [time, time, number], len(tracks) + 1
            tracks[number][1], current[label] = time, number
        with (path / f"mask{time:0{digits}}.tif").open("xb") as file:
            write_tiff(current[frame], label_type(len(tracks)), series.image, file)
    lines = (" ".join(map(str, (number, *track))) + "\n" for number, track in tracks.items())
    (path / "res_track.txt").write_text("".join(lines))


def write_overlay(series: Tracked, path: Path) -> None:
    """A GIF, by Pillow's functions for single frames: its `save` would hold them all."""
    with path.open("xb") as file:
        for time, (image, labels) in enumerate(_with_images(series)):
            picture = draw_tracks(labels, image, f"time {time}")
            picture = picture.quantize(method=PIL.Image.Quantize.FASTOCTREE)
            if not time:
                file.writelines(getheader(picture, info={"loop": 0})[0])
            file.writelines(
                getdata(picture, duration=_MILLISECONDS_A_FRAME, include_color_table=True)
            )
        file.write(b";")


def write_report(series: Tracked, path: Path) -> None:
    names = [file.name for file in series.frames.files] or ["Series"]
    name = " to ".join(dict.fromkeys([names[0], names[-1]]))
    described = len(series.spool), series.columns, series.settings, series.holds_objects
    write_page(series_report(name, _with_images(series), *described), path)


def _with_images(series: Tracked) -> Iterator[tuple[Image, Int32]]:
    if series.frames.is_read_once:
        raise OutputError("this output reads the frames again: pass a list, not an iterator")
    return zip(series.frames, series.spool, strict=True)


def write_record(series: Tracked, path: Path) -> None:
    image = series.image
    record = {
        "gcut_version": __version__,
        "n_frames": len(series.spool),
        "n_tracks": series.n_tracks,
        "objects": series.holds_objects,
        "files": [file.name for file in series.frames.files],
        "shape": image.shape,
        "bands": image.band_names,
        "spacing": image.spacing,
        "unit": image.unit,
        "settings": series.settings,
    }
    path.write_text(json.dumps(plain(record), indent=2) + "\n")
