"""The `dask` extra, which is looked for without being imported."""

from importlib.util import find_spec

from gcut.model.errors import GcutError, InputError


def has_dask_extra() -> bool:
    return all(map(find_spec, ("dask", "distributed", "zarr")))


def require_dask_extra(purpose: str, error: type[GcutError] = InputError) -> None:
    if not has_dask_extra():
        raise error(
            f"{purpose} needs the extra gcut[dask]: pip install 'dask[array,distributed]' zarr"
        )
