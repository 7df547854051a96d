"""The one way in which gcut compiles a function.

Numba's public cache loads its whole compiler at every start, so this file uses its internals, and
pyproject.toml caps its version.
"""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.types.containers import BaseNamedTuple
from numba.extending import overload_method

from gcut.runtime import progress

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_METHODS: set[Callable[..., Any]] = set()
_USE = re.compile(r"\nfrom (numba|gcut\.runtime\.kernel)\b")
_IMPORT = re.compile(r"\nfrom gcut\.([\w.]+) import (\([^)]*|.*)")

# In a kernel `int(x)` keeps x's type, so bytes would wrap and each type would compile anew.
as_int = cast(Callable[[Any], int], np.int64)


def kernel(function: Function, counts_references: bool = True) -> Function:
    """Compile `function` on first use, keep it on disk, and run it without the GIL.

    A kernel that Python calls returns a scalar or one array, or fills its caller's arrays:
    Ctrl-C crashes the process while Numba builds a tuple. Calls should last under 100 ms.
    """
    dispatcher = numba.njit(nogil=True, _nrt=counts_references, **_OPTIONS)(function)
    shared_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_folder())
    with suppress(RuntimeError):  # Nowhere is writable, so each process compiles.
        dispatcher._cache = _QuickCache(function)
    numba.config.CACHE_DIR = shared_folder
    return cast(Function, dispatcher)


def in_place_kernel(function: Function) -> Function:
    """A kernel that neither makes nor returns arrays, which is quicker to compile."""
    return kernel(function, counts_references=False)


def kernel_part(function: Function) -> Function:
    """Compile a function that only kernels call, and that neither makes nor returns arrays.

    It counts no references to arrays, which otherwise takes most of the time of a small function.
    """
    compiler = numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)
    return cast(Function, compiler(function))


def kernel_method(method: Function) -> Function:
    """Let kernels call this method of a named tuple, so that one kernel serves several rules."""
    if method.__name__ not in {other.__name__ for other in _METHODS}:
        choose = wraps(method)(lambda *types: _method_of(types[0], method.__name__))
        options = _OPTIONS | {"_nrt": False}
        overload_method(BaseNamedTuple, method.__name__, strict=False, jit_options=options)(choose)
    _METHODS.add(method)
    return method


def _method_of(named_tuple: Any, name: str) -> Any:
    method = getattr(named_tuple.instance_class, name)
    assert method in _METHODS, "without @kernel_method, an edit would leave the cache stale"
    return method


def compiled_sources(package: Path) -> dict[Path, str]:
    """The files that compiled code can depend on, and their text.

    These are the files that use Numba or this module, and the files from which those import
    named tuples, constants or whole modules, since Numba builds such values into the code.
    """
    sources = {path: path.read_text("utf-8") for path in package.rglob("*.py")}
    kernels = {path for path, text in sources.items() if _USE.search(text)}
    used = set(kernels)
    for module, names in _IMPORT.findall("".join(sources[path] for path in kernels)):
        stem = package.joinpath(*module.split("."))
        used.update(stem / f"{name}.py" for name in re.findall(r"\w+", names))
        file = stem.with_suffix(".py")
        if re.search(r"\b[A-Z_0-9]+\b", names) or "(NamedTuple)" in sources.get(file, ""):
            used.add(file)
    return {path: sources[path] for path in sorted(used & sources.keys())}


@cache
def _cache_folder() -> Path:
    """A folder named by the sources, as Numba's own check misses a change in a kernel's callee."""
    sources = compiled_sources(Path(__file__).parents[1])
    digest = hashlib.sha256(repr([numba.config.BOUNDSCHECK, *sources.values()]).encode())
    root = numba.config.CACHE_DIR or platformdirs.user_cache_path("gcut")
    return Path(root, digest.hexdigest()[:16])


class _WithoutCallees(CompileResult):  # type: ignore[misc]
    """Only a function that Python calls reads its globals. Its callees' would be imported too."""

    def _find_referenced_environments(self) -> list[Any]:
        return []


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads a kernel without first importing all of the compiler and SciPy, as Numba does."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        compiled = _WithoutCallees(*compiled)
        with suppress(OSError):  # On a full disk the run goes on, and the next one compiles again.
            super().save_overload(signature, compiled)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("gcut."):
            progress.report(progress.COMPILING)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
