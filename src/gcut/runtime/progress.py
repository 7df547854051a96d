"""Lets long work say what it is doing, to whichever front is listening."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float | None], None]

COMPILING = "compiling (first run of this kind only)"

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(stage: str, done: float | None = None) -> None:
    """Name the stage under way and, if it is known, the share of it that is done."""
    if listener := _listener.get():
        listener(stage, done)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send this thread's reports, and those of its workers, to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def only(stage: str) -> Iterator[None]:
    """Keep quiet about the stages inside this one, such as those of each tile."""
    outer = _listener.get()

    def forward(inner: str, done: float | None) -> None:
        if outer and inner in (stage, COMPILING):
            outer(inner, done)

    with listening(forward):
        report(stage)
        yield
