"""The result of tracking."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

from gcut.io.encoders.series import Tracked
from gcut.io.series_outputs import write_series
from gcut.types.arrays import Array, Int32


@dataclass(frozen=True, eq=False, repr=False)
class Series(Tracked):
    """Objects followed through time.

    Attributes
    ----------
    labels : (time, [depth,] height, width) int32 array
        Each object's number, and 0 for the background and where a frame is masked. It is mapped
        from a temporary file, so it may be larger than the memory.
    n_frames, n_tracks : int
        The tracks are numbered from 1 to `n_tracks`, in the order in which they begin.
    holds_objects : bool
        False if every region is followed, as in a photographic video.
    image : Image
        The first frame.
    settings : mapping
        The method's name and settings, with the model and scale that were chosen for the series.
    """

    def __repr__(self) -> str:
        size = " x ".join(map(str, self.image.shape))
        return f"<Series of {self.n_frames} frames of {size} pixels: {self.n_tracks} tracks>"

    @cached_property
    def labels(self) -> Int32:
        return self.spool.mapped()

    @property
    def n_frames(self) -> int:
        return len(self.spool)

    def table(self) -> dict[str, Array]:
        """One row for each object and time, as columns by name, in order of time and label.

        Beside these, it has the columns of `Segmentation.table`, except `background` and
        `neighbours`.

        Returns
        -------
        time, label
            The frame, counted from 0, and the object's number.
        parent
            The number of the object whose division gave this one, or 0.
        step_plane, step_row, step_column
            How many pixels a frame the centroid has moved since the object was last seen. NaN in
            its first frame.
        speed
            The length of that step, in `image.unit` if the pixels' size is known.
        """
        return {name: column.copy() for name, column in self.columns.items()}

    def write(self, path: str | PathLike[str]) -> None:
        """Write the series in the format that the end of the name asks for.

        Labels are `.tif` or `.ome.zarr`, the table `.csv`, the animated overlay `.gif`, the report
        `.html`, the Cell Tracking Challenge's folder `.ctc`, and the record `.json`. The overlay
        and the report read the frames again. A file appears whole or not at all, and replaces any
        of that name but a frame. A folder is never replaced.
        """
        write_series(self, Path(path))
