"""JSON that is written as it is made."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def write_json(
    path: Path, head: Mapping[str, Any], lists: Mapping[str, Iterable[list[Any]]]
) -> None:
    """An object with the members of `head`, and then lists that come in batches of items."""
    with path.open("x", encoding="ascii", newline="") as file:
        file.write(_encode(head)[:-1])
        for name, batches in lists.items():
            file.write(f",{_encode(name)}:[")
            for number, batch in enumerate(filter(None, batches)):
                file.write("," * (number > 0) + _encode(batch)[1:-1])
            file.write("]")
        file.write("}\n")
