"""Fills a template that extends `page.html`, giving one file that loads nothing else."""

import base64
import functools
import hashlib
import importlib.resources
from collections.abc import Sequence
from typing import Any

import jinja2
from markupsafe import Markup

from docscore.transforms import storage
from docscore.transforms.core.text import printable


def render_page(
    template: str, *, styles: Sequence[str] = (), scripts: Sequence[str] = (), **context: Any
) -> str:
    """Fill a file of templates/. `styles` and `scripts` name files of static/ to put into it."""
    style = "\n".join(map(_static, ("page.css", *styles)))
    sources = [_static(name) for name in (*scripts, "page.js")]
    # Only these very scripts and styles may run, whatever else gets into the page.
    policy = (
        f"default-src 'none'; img-src data:; style-src {_digest(style)}; "
        f"script-src {' '.join(map(_digest, sources))}; base-uri 'none'; form-action 'none'"
    )
    frame = {"policy": policy, "style": Markup(style), "scripts": [*map(Markup, sources)]}
    return _environment().get_template(template).render(frame=frame, **context)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


def _visible(value: Any) -> Any:
    """Escape control characters as in the terminal, so that none hides or reorders text."""
    return printable(value) if type(value) is str else value


def _static(name: str) -> str:
    return (importlib.resources.files(__package__) / "static" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def write_page(location: str, page: str) -> str:
    """Write a page to a local or gs:// path, and return that path in full."""
    path = storage.absolute(location)
    storage.write_bytes(path, page.encode())
    return path
