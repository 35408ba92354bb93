"""What a crawl records of a page besides its links."""

import re
from typing import NamedTuple

from crawlrank.graphs.web import crawl

_STATUS = re.compile(r"([1-9][0-9][0-9])(?:[.,]0+)?")  # sites also answer with codes of their own, such as 999
_WHITESPACE = re.compile(r"[ \t\n\f\r]+")


class CaptureFacts(NamedTuple):
    status: int = 0
    robots: int = crawl.ROBOTS_UNKNOWN
    title: str = ""


def http_status(text: str) -> int:
    """The status that a cell holds, perhaps written as a float; or 0 if it holds none."""
    status = _STATUS.fullmatch(text.strip())
    return int(status[1]) if status else 0


def page_title(text: str) -> str:
    """With whitespace collapsed as browsers do, and no longer than is kept."""
    return _WHITESPACE.sub(" ", text).strip(" ")[: crawl.MAX_TITLE]
