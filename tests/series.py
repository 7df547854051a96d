"""Time series whose tracks are known."""

import numpy as np

from gcut.methods import Gcut

OBJECTS = Gcut(model="objects", object_size=16)
SHAPE = (80, 112)


def frame_of(discs, brightness=900, seed=0, shape=SHAPE):
    """Bright discs, each given as its centre and then its radius, with noise."""
    grid, inside = np.indices(shape), np.zeros(shape)
    for *centre, radius in discs:
        distances = np.sqrt(sum((axis - at) ** 2 for axis, at in zip(grid, centre, strict=True)))
        inside = np.maximum(inside, np.clip((radius - distances) / 2 + 0.5, 0, 1))
    return np.random.default_rng(seed).normal(200 + brightness * inside, 5).astype(np.uint16)


def passing_discs(time):
    """Two that pass each other, so that their order in the raster changes, and one at rest."""
    return [(20 + 6 * time, 20, 8), (50 - 6 * time, 55, 8), (40, 90, 8)]


def passing(n_frames=5):
    return np.stack([frame_of(passing_discs(time), seed=time) for time in range(n_frames)])


def numbers_at(labels, discs):
    return [int(labels[*centre]) for *centre, _ in discs]


def save_video(path, frames, codec="mpeg4", pixel_format="yuv420p", **options):
    import av

    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, rate=10)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = pixel_format
        for frame in frames:
            form = "rgb24" if frame.ndim == 3 else "gray16le" if frame.itemsize == 2 else "gray"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format=form)))
        container.mux(stream.encode())
    return path
