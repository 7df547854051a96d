"""Videos, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from gcut.io.decoders.raster import Raster
from gcut.io.decoders.request import Request
from gcut.types.errors import InputError

# A playlist under a video's name would make FFmpeg open other files and addresses.
_CONTAINERS = {"format_whitelist": "asf,avi,matroska,mov,mpeg,mpegts,ogg"}
_SLACK = 0.5  # In seconds


def count_frames(path: Path) -> int | None:
    """What the header says, if it does."""
    with _opened(path) as (_, stream):
        return stream.frames or None


def decode_frames(path: Path, request: Request) -> Iterator[Raster]:
    """Each frame upright, in grey or RGB of 8 or 16 bits."""
    with _opened(path) as (container, stream):
        codec = stream.codec_context
        request.check_size(codec.height or 1, codec.width or 1, 3)
        codec.options = {"err_detect": "explode"}  # Or it would paint over damage.
        codec.thread_count = 1  # With more, the H.264 decoder reports none.
        end = 0.0
        for packet in container.demux():
            end = max(end, float(((packet.pts or 0) + (packet.duration or 0)) * packet.time_base))
            for frame in stream.decode(packet) if packet.stream is stream else ():
                if packet.is_corrupt or frame.is_corrupt:
                    raise EOFError("some of the frame's data is missing")
                yield _raster(frame)
        # FFmpeg takes a Matroska file that is cut short for a whole one.
        duration = (container.duration or 0) / av.time_base
        if "matroska" in container.format.name and end < duration - _SLACK:
            raise EOFError(f"it ends after {end:.1f} of its {duration:.1f} seconds")


@contextmanager
def _opened(path: Path) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
    with path.open("rb") as file, av.open(file, "r", container_options=_CONTAINERS) as container:
        if not container.streams.video:
            raise InputError("it holds no video")
        yield container, container.streams.video[0]


def _raster(frame: av.VideoFrame) -> Raster:
    parts = frame.format.components
    is_grey, is_deep = len(parts) == 1 and not frame.format.has_palette, parts[0].bits > 8
    form = (("rgb24", "rgb48le"), ("gray", "gray16le"))[is_grey][is_deep]
    samples = np.atleast_3d(frame.to_ndarray(format=form))
    if frame.rotation:  # It leaves out whether the picture is also mirrored.
        a, b, _, c, d, *_ = np.frombuffer(bytes(frame.side_data["DISPLAYMATRIX"]), "i4").tolist()
        samples = np.rot90(samples[:: -1 if a * d < b * c else 1], round(frame.rotation / 90))
    return Raster(samples, "bands" if is_grey else "rgb")
