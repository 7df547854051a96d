"""Write docs/api.md from the docstrings: python -m tests.docs.reference"""

import inspect
from collections.abc import Iterator
from dataclasses import fields
from functools import cached_property

from docstring_parser import DocstringStyle, parse

import gcut
from gcut.cli.methods import describe_setting
from tests.docs.pages import ROOT

PATH = ROOT / "docs/api.md"

_FIRST = ("segment", "read", "write", "load", "Segmentation")
_ESCAPES = str.maketrans({"|": r"\|", "*": r"\*"})
_PREFACE = """<!-- Written from the docstrings by `python -m tests.docs.reference`. -->
# API reference

[Python](python.md) shows these names in use."""
_METHODS = """Pass one of these, or its name, as the `method` of `gcut.segment`. Settings are
keywords, and `gcut.methods.METHODS` maps each name to its class. [Methods](methods.md) says which
to pick."""


def reference() -> str:
    public = {f"gcut.{name}": getattr(gcut, name) for name in (*_FIRST, *gcut.__all__)}
    errors = {name: it for name, it in public.items() if name.endswith("Error")}
    parts = [_PREFACE]
    for heading, is_kind in (("Functions", inspect.isfunction), ("Classes", inspect.isclass)):
        parts.append(f"## {heading}")
        for name, it in public.items():
            parts += entry(name, it) if is_kind(it) and name not in errors else []
    rows = [(name, code(e.__bases__), e.__doc__) for name, e in errors.items()]
    parts += ["## Errors", table(("Error", "Derives from", "Meaning"), rows)]
    parts += ["## Methods", _METHODS]
    for method in gcut.methods.METHODS.values():
        parts += method_entry(method)
    parts += ["## Metrics", inspect.getdoc(gcut.metrics)]
    for name in gcut.metrics.__all__:
        parts += entry(f"gcut.metrics.{name}", getattr(gcut.metrics, name))
    return "\n\n".join(filter(None, parts)) + "\n"


def entry(name: str, it: object, level: str = "###") -> Iterator[str]:
    doc = parse(inspect.getdoc(it), DocstringStyle.NUMPYDOC)
    yield f"{level} `{name}`"
    if inspect.isroutine(it) and not isinstance(it, cached_property):
        yield f"`{name.rpartition('.')[2]}{signature(it)}`"
    yield from (doc.short_description, doc.long_description)
    rows = [(p.arg_name, p.type_name, p.description) for p in doc.params]
    yield table(("Attribute" if inspect.isclass(it) else "Parameter", "Type", "Meaning"), rows)
    yield table(("Returns", "Meaning"), [(r.type_name, r.description) for r in doc.many_returns])
    if doc.examples:
        lines = (line for each in doc.examples for line in (each.snippet, each.description) if line)
        yield "\n".join(["```text", *lines, "```"])
    for member, value in vars(it).items() if inspect.isclass(it) else ():
        is_code = inspect.isroutine(value) or isinstance(value, property)
        if is_code and value.__doc__ and not member.startswith("_"):
            yield from entry(f"{it.__name__}.{member}", getattr(it, member), "####")


def method_entry(method: type) -> Iterator[str]:
    yield f"### `gcut.methods.{method.__name__}`"
    yield f'`"{method.name}"`: {inspect.getdoc(method)}'
    rows = [(f.name, f"`{f.default!r}`", describe_setting(f)) for f in fields(method) if f.metadata]
    yield table(("Setting", "Default", "Meaning"), rows)


def signature(function: object) -> inspect.Signature:
    """Without annotations, which print differently from one version of Python to the next."""
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature(
        [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    )


def code(classes: tuple[type, ...]) -> str:
    return ", ".join(f"`{each.__name__}`" for each in classes)


def table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    """Nothing, if there are no rows. The first column is code."""
    body = [(f"`{name}`", *cells) for name, *cells in rows]
    lines = (
        " | ".join(" ".join((cell or "").split()).translate(_ESCAPES) for cell in line)
        for line in (headings, ["---"] * len(headings), *body)
    )
    return "\n".join(f"| {line} |" for line in lines) if rows else ""


if __name__ == "__main__":
    PATH.write_text(reference(), "utf-8")
