"""`gcut methods`."""

import inspect
import math
from dataclasses import Field, fields
from typing import Any, Literal, get_args, get_origin

_MARKERS = {"refused": "", "optional": "Takes markers.", "needed": "Needs markers."}


def methods(name: str | None = None, /) -> None:
    """List the methods and their settings.

    Parameters
    ----------
    name
        One method, to describe alone.
    """
    from rich.console import Console
    from rich.table import Table

    from gcut.methods import METHODS, find_method

    table = Table.grid(padding=(0, 3))
    table.add_column(no_wrap=True)
    for method in [type(find_method(name))] if name else METHODS.values():
        summary = (inspect.getdoc(method) or "").partition("\n")[0]
        table.add_row(method.name, summary, style="bold")
        takes = ["Takes volumes." * method.takes_volumes, _MARKERS[method.markers]]
        if any(takes):
            table.add_row("", " ".join(takes).strip())
        for field in fields(method):
            if field.metadata:
                default = "" if field.default is None else f"={field.default}"
                table.add_row(f"  {field.name}{default}", describe_setting(field))
        table.add_row()
    Console(markup=False).print(table)
    print("Use one with: gcut segment INPUT -o DIR --method NAME --set SETTING=VALUE")


def describe_setting(field: Field[Any]) -> str:
    low, high = field.metadata["low"], field.metadata["high"]
    if get_origin(field.type) is Literal:
        takes = f" One of {', '.join(map(str, get_args(field.type)))}."
    elif high < math.inf:
        takes = f" From {low:g} to {high:g}."
    else:
        takes = f" At least {low:g}." if low > -math.inf else ""
    return f"{field.metadata['about']}{takes}"
