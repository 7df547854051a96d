"""The measures that are taken only on request."""

from collections.abc import Collection

from gcut.types.errors import OptionError

EXTRA = ("median", "solidity")


def checked_extra(extra: str | Collection[str]) -> Collection[str]:
    names = [extra] if isinstance(extra, str) else extra
    for name in names:
        if name not in EXTRA:
            raise OptionError(f"there is no extra measure {name!r}: choose from {', '.join(EXTRA)}")
    return names
