"""What the pages share. Users' text enters them only escaped, or as JSON that is set as text."""

import io
from base64 import b64encode
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import PIL.Image


def opening(page: str, title: str, **parts: str) -> str:
    """A page's head, and its template filled with the `parts`, which are HTML."""
    head = {"title": escape(title), "style": _asset("base.css") + _asset(f"{page}.css")}
    return Template(_asset("head.html") + _asset(f"{page}.html")).substitute(head | parts)


def script(*names: str) -> str:
    return f'<script type="module">\n{"".join(_asset(f"{name}.js") for name in names)}</script>\n'


def data_url(picture: PIL.Image.Image, kind: str, **options: Any) -> str:
    picture.save(buffer := io.BytesIO(), kind, **options)
    return f"data:image/{kind};base64,{b64encode(buffer.getvalue()).decode()}"


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
