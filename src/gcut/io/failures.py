"""Turning whatever a decoder raises or logs into one line that names the file."""

import errno
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from pathlib import Path

from gcut.runtime.forks import process_lock
from gcut.types.errors import GcutError, InputError

_logged_errors: ContextVar[list[str] | None] = ContextVar("logged_errors", default=None)


class UnknownFormatError(InputError):
    """The file is not of a kind that is read, as opposed to one that cannot be used."""


@contextmanager
def blaming(path: str | PathLike[str] | None) -> Iterator[None]:
    """Report any failure inside as a fault of the file at `path`."""
    name = "" if path is None else f"{path}: "
    errors: list[str] = []
    token = _logged_errors.set(errors)
    try:
        yield
        if errors:  # tifffile logs that a file is cut short, and returns what there is.
            raise EOFError(errors[0])
    except GcutError as error:
        raise type(error)(f"{name}{error}") from None
    except MemoryError as error:
        raise InputError(f"{name}there is not enough memory to read it") from error
    except Exception as error:  # Damaged data makes the libraries raise errors of every type.
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name}{error.strerror}") from error
        is_wrapped = "See previous exception" in str(error)  # rasterio, of GDAL's error
        detail = (
            " ".join(str(error.__cause__ if is_wrapped else error).split()) or type(error).__name__
        )
        raise InputError(f"{name}the file is damaged or unsupported ({detail})") from error
    finally:
        _logged_errors.reset(token)


def text_path(path: Path) -> str:
    """For GDAL and ITK. ITK would end the process on a name that is not UTF-8."""
    if str(path).encode(errors="replace").decode() != str(path):
        raise OSError(errno.EILSEQ, "its path is not valid UTF-8, as this format's library needs")
    return str(path)


@contextmanager
def unwarned() -> Iterator[None]:
    """Silence the libraries' warnings. That is a setting of the process, so threads take turns."""
    with process_lock, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL|rasterio|gcut")
        yield


def _intercept(record: logging.LogRecord) -> bool:
    """Keep a library's log quiet during our reads, and leave other callers' alone."""
    if (errors := _logged_errors.get()) is None:
        return True
    is_unknown_tag = "invalid data type" in record.getMessage()  # TIFF says to skip those.
    if record.levelno >= logging.ERROR and not is_unknown_tag:
        errors.append(record.getMessage())
    return False


for _library in ("tifffile", "imagecodecs", "bioio.bio_image", "liffile"):
    logging.getLogger(_library).addFilter(_intercept)
