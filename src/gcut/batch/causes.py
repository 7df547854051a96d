"""Any error as one line for the user."""

from pathlib import Path

from gcut.types.errors import GcutError


def describe(error: Exception, path: Path | None = None) -> str:
    """The cause, after the name of the file that was being worked on."""
    if isinstance(error, GcutError):
        cause = str(error)
    elif isinstance(error, MemoryError):
        cause = "there is not enough memory"
    elif isinstance(error, OSError) and error.strerror:
        file = error.filename2 or error.filename
        cause = f"{file}: {error.strerror}" if file else error.strerror
    elif type(error).__module__.startswith("distributed."):  # A lost scheduler, or killed workers
        cause = f"the cluster failed: {' '.join(str(error).split())}"
    else:
        cause = f"a fault in gcut: {error!r}"
    return cause if path is None or cause.startswith(str(path)) else f"{path}: {cause}"
