"""Split an image into its natural regions, with nothing to tune."""

import lazy_loader

from gcut.runtime.forks import process_lock as _process_lock

__version__ = "0.3.0"

# The public names are listed in __init__.pyi and imported on first use.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    with _process_lock:
        return _load(name)
