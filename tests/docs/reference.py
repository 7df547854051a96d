"""Write docs/api.md from the docstrings: python -m tests.docs.reference"""

import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields
from functools import cached_property

from docstring_parser import DocstringStyle, parse

import gcut
from tests.docs.pages import ROOT

PATH = ROOT / "docs/api.md"

_FIRST = ("segment", "read", "write", "load", "Segmentation")
_PREFACE = """<!-- Written by `python -m tests.docs.reference`. -->
# API reference

This page lists every public name. Python's `help`, as in `help(gcut.segment)`, explains each
argument and attribute."""
_METHODS = """Pass one of these classes from `gcut.methods`, or its name, as the `method` of
`gcut.segment`. `gcut.methods.METHODS` maps the names to the classes."""
_SETTINGS = "`gcut methods NAME` also shows the values that each setting allows."


def reference() -> str:
    public = {name: getattr(gcut, name) for name in (*_FIRST, *gcut.__all__)}
    errors = [name for name in public if name.endswith("Error")]
    parts = [_PREFACE, "## Functions"]
    parts.append(listed(item(name, it) for name, it in public.items() if inspect.isfunction(it)))
    for name, it in public.items():
        if inspect.isclass(it) and name not in errors:
            parts += [f"## `gcut.{name}`", summary(it), listed(members(it))]
    parts += ["## Errors", listed(error(public[name]) for name in errors)]
    parts += ["## Methods", _METHODS, listed(map(method, gcut.methods.METHODS.values()))]
    parts += ["## Settings", _SETTINGS, listed(settings())]
    metrics = (item(name, getattr(gcut.metrics, name)) for name in gcut.metrics.__all__)
    parts += ["## `gcut.metrics`", listed(metrics)]
    return "\n\n".join(parts) + "\n"


def item(name: str, it: object) -> str:
    if inspect.isclass(it):
        return f"`{name}`: {summary(it)} {attributes(it)}"
    return f"`{name}{signature(it)}`: {summary(it)}"


def summary(it: object) -> str:
    return inspect.getdoc(it).splitlines()[0]


def documented(cls: type) -> dict[str, object]:
    code = {
        name: getattr(cls, name)
        for name, it in vars(cls).items()
        if inspect.isroutine(it) or isinstance(it, property)
    }
    return {name: it for name, it in code.items() if it.__doc__ and not name.startswith("_")}


def is_property(it: object) -> bool:
    return isinstance(it, property | cached_property)


def attributes(cls: type) -> str:
    stored = parse(inspect.getdoc(cls), DocstringStyle.NUMPYDOC).params
    names = [name for each in stored for name in each.arg_name.split(", ")]
    names += [name for name, it in documented(cls).items() if is_property(it)]
    return f"Its attributes are {as_code(names)}."


def members(cls: type) -> list[str]:
    calls = (item(name, it) for name, it in documented(cls).items() if not is_property(it))
    return [attributes(cls), *calls]


def error(cls: type) -> str:
    return f"`{cls.__name__}({', '.join(base.__name__ for base in cls.__bases__)})`: {summary(cls)}"


def method(cls: type) -> str:
    defaults = ", ".join(f"{field.name}={field.default!r}" for field in fields(cls))
    return f'`"{cls.name}"`: `{cls.__name__}({defaults})`'


def settings() -> Iterator[str]:
    """Each once. Where methods give one name different meanings, they are named."""
    meanings = defaultdict(lambda: defaultdict(list))
    for name, cls in gcut.methods.METHODS.items():
        for field in fields(cls):
            if field.metadata:
                meanings[field.name][field.metadata["about"]].append(name)
    for setting, methods in sorted(meanings.items()):
        for about, names in methods.items():
            where = f" in {as_code(names)}" if len(methods) > 1 else ""
            yield f"`{setting}`{where}: {about}".replace("*", r"\*")


def signature(function: object) -> inspect.Signature:
    """Without annotations, which print differently from one version of Python to the next."""
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature(
        [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    )


def as_code(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def listed(items: Iterable[str]) -> str:
    return "\n".join(f"- {each}" for each in items)


if __name__ == "__main__":
    PATH.write_text(reference(), "utf-8")
