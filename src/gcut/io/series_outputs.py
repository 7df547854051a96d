"""The kinds of output of a tracked series, listed once."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gcut.io.encoders import series as writers
from gcut.io.encoders.series import Tracked
from gcut.io.outputs import holds
from gcut.types.atomic import write_atomically
from gcut.types.errors import OptionError, OutputError
from gcut.types.extras import Extra, require_extra


class SeriesOutput(NamedTuple):
    suffix: str
    write: Callable[[Tracked, Path], None]
    extra: Extra | None = None


SERIES_OUTPUTS = {
    "labels": SeriesOutput(".tif", writers.write_stack),
    "zarr": SeriesOutput(".ome.zarr", writers.write_zarr, "dask"),
    "table": SeriesOutput(".csv", writers.write_table),
    "overlay": SeriesOutput(".gif", writers.write_overlay),
    "report": SeriesOutput(".html", writers.write_report),
    "ctc": SeriesOutput(".ctc", writers.write_ctc),
    "record": SeriesOutput(".json", writers.write_record),
}


def write_series(series: Tracked, path: Path) -> None:
    """See `Series.write`."""
    ending = path.suffix.lower().replace(".tiff", ".tif") or "none"
    output = next((o for o in SERIES_OUTPUTS.values() if o.suffix.endswith(ending)), None)
    if not output:
        endings = ", ".join(each.suffix for each in SERIES_OUTPUTS.values())
        raise OptionError(f"cannot tell a format from the name {path.name}: end it in {endings}")
    if output.extra:
        require_extra(output.extra, f"writing {path.name}", OutputError)
    if path.is_dir():
        raise OutputError(f"{path} is a folder: move it, or choose another name")
    if any(holds(path, file) for file in series.frames.files):
        raise OutputError(f"{path} holds the frames themselves: choose another name")
    write_atomically(path, partial(output.write, series))
