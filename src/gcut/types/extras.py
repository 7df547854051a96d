"""The optional libraries, which are looked for without being imported."""

from importlib.util import find_spec
from typing import Literal

from gcut.types.errors import GcutError, InputError

Extra = Literal["dask", "deep", "heif", "medical", "microscopy", "train", "video"]

_MODULES: dict[Extra, tuple[str, ...]] = {
    "dask": ("dask", "distributed", "zarr"),
    "deep": ("torch", "transformers"),
    "heif": ("pillow_heif",),
    "medical": ("SimpleITK",),
    "microscopy": ("bioio", "bioio_czi", "bioio_lif", "bioio_nd2"),
    "train": ("torch", "onnx"),
    "video": ("av",),
}


def has_extra(extra: Extra) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require_extra(extra: Extra, purpose: str, error: type[GcutError] = InputError) -> None:
    if not has_extra(extra):
        raise error(
            f"{purpose} needs the {extra} extra: "
            f'in the folder of gcut\'s source, run pip install ".[{extra}]"'
        )
