"""Render self-contained HTML. Page names are untrusted, so all text is escaped, and none becomes a link."""

import base64
import hashlib
import math
import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from crawlrank.graphs.charts.style import CHART_STYLE
from crawlrank.graphs.questions.answer import counted, percent
from crawlrank.pipeline.messages.printable import printable

NAME_LENGTH = 240
MOST_BYTES = 5_000_000
MOST_MARKUP_BYTES = 2_500_000  # the rest is kept for the page index
LEAST_SHOWN_RANK = 1e-9
_STYLES = "style.css", "diagram.css"
_SCRIPTS = "tables.js", "pages.js"
_TEMPLATES = Path(__file__).parent / "templates"
# Text is escaped, so only a template can have written these.
_LONG_VALUE = re.compile(r' data-value="[^"]{100,}"')
_NOTICE_PLACE = "<!-- notice -->"
_NOTICE = (
    '<p class="notice">Some names are too long for a file of this size. They are shortened in the downloads too.</p>'
)


def page(template: str, **values: Any) -> str:
    return _within_limit(environment().get_template(template).render(values))


def _within_limit(html: str) -> str:
    """Tables have few rows, and show short names. Only the whole names, kept for downloads, can outgrow the limit."""
    excess = len(html.encode()) - MOST_MARKUP_BYTES
    if excess <= 0:
        return html
    dropped = set()
    for value in sorted(_LONG_VALUE.findall(html), key=len, reverse=True):
        if excess <= 0:
            break
        dropped.add(value)
        excess -= len(value.encode())
    html = _LONG_VALUE.sub(lambda match: "" if match[0] in dropped else match[0], html)
    return html.replace(_NOTICE_PLACE, _NOTICE)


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
    script = "".join((_TEMPLATES / name).read_text("utf-8") for name in _SCRIPTS)
    jinja.globals |= {
        "style": Markup("".join([*((_TEMPLATES / name).read_text("utf-8") for name in _STYLES), CHART_STYLE])),
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    jinja.filters |= {"number": "{:,}".format, "percent": percent, "counted": counted, "name": shortened}
    jinja.filters |= {"whole": _whole, "fine_percent": _fine_percent}
    return jinja


def shortened(name: object, length: int = NAME_LENGTH) -> str:
    """A name to show. It takes at most two bytes of HTML for each character of `length`."""
    text = printable(name)
    most_bytes = 2 * length
    while len(escape(without_middle(text, length)).encode()) > most_bytes:
        length = length * 3 // 4
    return without_middle(text, length)


def without_middle(text: str, length: int) -> str:
    """A long name loses its middle, since URLs differ at their ends."""
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-length // 2 :]}"


def _whole(name: object) -> Markup:
    """A name for an attribute. A browser would turn a bare carriage return into a line feed, and cannot hold a NUL."""
    text = str(name).replace("\0", printable("\0")).encode(errors="backslashreplace").decode()
    return Markup(str(escape(text)).replace("\r", "&#13;"))


def _fine_percent(share: float) -> str:
    """To three digits, and in percent however small it is."""
    if share <= 0:
        return "0%"
    if share < LEAST_SHOWN_RANK:
        return f"<{LEAST_SHOWN_RANK:.7%}"
    return f"{share:.{max(-math.floor(math.log10(float(f'{share:.3g}'))), 0)}%}"
