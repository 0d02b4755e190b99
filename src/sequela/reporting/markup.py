"""The templates behind the web page and the Word file. Whatever they print is escaped."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sequela.core.text import harmless

_TAG = re.compile(r"<[^>]*(?: id=\"|#)[^>]*>")
_ID = re.compile(r' id="|url\(#|href="#')


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("sequela.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: harmless(value) if type(value) is str else value,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["inline_svg"] = _inline_svg
    return environment


def _inline_svg(svg: str, prefix: str) -> Markup:
    """The drawing without its prologue, with ids that no other drawing on the page shares."""
    element = svg[svg.index("<svg") :]
    return Markup(_TAG.sub(lambda tag: _ID.sub(lambda start: f"{start[0]}{prefix}-", tag[0]), element))
