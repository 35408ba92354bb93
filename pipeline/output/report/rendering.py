"""Render self-contained HTML. Page names are untrusted, so all text is escaped, and none becomes a link."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from crawlrank.graphs.charts.style import CHART_STYLE
from crawlrank.graphs.questions.answer import counted, percent
from crawlrank.pipeline.messages.printable import printable

NAME_LENGTH = 240
_STYLES = "style.css", "diagram.css"
_TEMPLATES = Path(__file__).parent / "templates"


def page(template: str, **values: Any) -> str:
    return environment().get_template(template).render(values)


@cache
def environment() -> jinja2.Environment:
    jinja = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # a template is rendered once, so optimizing it would not pay
    )
    script = (_TEMPLATES / "tables.js").read_text("utf-8")
    jinja.globals |= {
        "style": Markup("".join([*((_TEMPLATES / name).read_text("utf-8") for name in _STYLES), CHART_STYLE])),
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    jinja.filters |= {"number": "{:,}".format, "percent": percent, "counted": counted, "name": shortened}
    return jinja


def shortened(name: object, length: int = NAME_LENGTH) -> str:
    """A long name loses its middle, since URLs differ at their ends."""
    text = printable(name)
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-length // 2 :]}"
