"""Render the HTML pages in `templates/`. Each is one self-contained file, in which the user's text is escaped."""

import base64
from typing import Any

import jinja2
from markupsafe import Markup


def render_page(template: str, title: str, **context: Any) -> bytes:
    """Fill the Jinja template of this name.

    In a template, `verbatim(name)` inserts a style sheet or script, and the filter `png` turns bytes into a data URL.
    """
    loader = jinja2.PackageLoader("aristotelian")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.globals["verbatim"] = lambda name: Markup(loader.get_source(environment, name)[0])
    environment.filters["png"] = lambda content: f"data:image/png;base64,{base64.b64encode(content).decode()}"
    return environment.get_template(template).render(title=title, **context).encode(errors="replace")
