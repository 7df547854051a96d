"""OME-Zarr images as the specification lays them out."""

import zarr

TYPES = {"t": "time", "c": "channel"}


def save_ome_zarr(path, array, axes, scale=None, version="0.5", labels=(), chunks="auto"):
    """Two levels, in micrometres if there is a scale."""
    described = [{"name": axis, "type": TYPES.get(axis, "space")} for axis in axes]
    for axis in described:
        if scale and axis["type"] == "space":
            axis["unit"] = "micrometer"
    group = zarr.create_group(path, zarr_format=2 if version == "0.4" else 3)
    datasets = []
    for name, step in (("s0", 1), ("s1", 2)):
        group.create_array(name, data=array[..., ::step, ::step], chunks=chunks)
        sizes = list(scale or [1] * len(axes))
        sizes[-2:] = [size * step for size in sizes[-2:]]
        steps = [{"type": "scale", "scale": sizes}]
        datasets.append({"path": name, "coordinateTransformations": steps})
    ome = {"multiscales": [{"axes": described, "datasets": datasets}]}
    if labels:
        ome["omero"] = {"channels": [{"label": label} for label in labels]}
    (ome["multiscales"][0] if version == "0.4" else ome)["version"] = version
    group.attrs.update(ome if version == "0.4" else {"ome": ome})
    return path
