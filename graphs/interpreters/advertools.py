"""advertools crawls: a row for each page, whose lists are joined by `@@`; or, once exploded, a row for each link."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, texts, whole
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.interpreters.captures import CaptureCollector, microseconds
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter
from crawlrank.graphs.tables.sample import TableSample
from crawlrank.graphs.web import crawl

_JOINT = "@@"
# A list as pandas saves it in a text file, such as ['/a', '/b'] or [False, True]; and one of its items.
_SAVED_LIST = re.compile(r"""\[\s*(['"\]]|true\b|false\b)""", re.IGNORECASE)
_SAVED_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|(\w+)""")
_UNEVEN = "links_url and links_nofollow have different lengths. If one was split or exploded, do the same to the other"

Hrefs = list[tuple[str, int]]
"""A page's links, each with its kind."""


class _Page(NamedTuple):
    """A row. The fields have the names of its columns."""

    url: str = ""
    links_url: str = ""
    links_nofollow: str = ""
    redirect_urls: str = ""
    canonical: str = ""
    crawl_time: str = ""


@dataclass(frozen=True)
class AdvertoolsRows:
    fields: dict[str, int]  # the column of each field of `_Page` that the table has
    is_exploded: bool  # a page's further rows add links, where otherwise they are later captures that replace it

    @classmethod
    def recognised(cls, sample: TableSample) -> "AdvertoolsRows | None":
        headings = sample.headings or []
        fields = {name: headings.index(name) for name in _Page._fields if name in headings}
        if "url" not in fields or "links_url" not in fields:
            return None
        return cls(fields, _is_exploded({name: sample.columns[column] for name, column in fields.items()}))

    @property
    def columns(self) -> list[int]:
        return list(self.fields.values())

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        values = {name: _joined(cells[column], name).to_pylist() for name, column in self.fields.items()}
        collector = CaptureCollector()
        is_uneven = np.zeros(len(row_filter.remaining), bool)
        has_no_url = is_uneven.copy()
        urls: dict[_Page, str | None] = {}  # of the pages whose links are spread over rows
        spread_links: dict[str, Hrefs] = {}  # by those URLs
        for row in np.flatnonzero(row_filter.used()).tolist():
            page = _Page(**{name: column[row] or "" for name, column in values.items()})
            links = _links_of(page)
            if links is None:
                is_uneven[row] = True
            elif self.is_exploded and len(links) == 1:
                page = page._replace(links_url="", links_nofollow="")
                if page not in urls:
                    urls[page] = _collect(collector, page, [])
                if url := urls[page]:
                    spread_links.setdefault(url, []).extend(links)
                has_no_url[row] = url is None
            else:
                has_no_url[row] = _collect(collector, page, links) is None
        if spread_links:
            collector.add_lasting(spread_links)
        row_filter.faults.add(has_no_url, "the url {} is not a web page's", cells[self.fields["url"]])
        row_filter.faults.add(is_uneven, _UNEVEN)
        return collector.batch()


def _is_exploded(first_cells: dict[str, list[str]]) -> bool:
    """Whether no first row lists its links; unless pages recur, and each time with another `crawl_time`."""
    if any(_JOINT in cell or _SAVED_LIST.match(cell) for cell in first_cells["links_url"]):
        return False
    urls = first_cells["url"]
    captures = set(zip(urls, first_cells.get("crawl_time", urls), strict=False))
    return not len(set(urls)) < len(captures) == len(urls)


def _joined(column: pa.Array, name: str) -> pa.Array:
    """A column as advertools writes it, also where its cells have been split into lists."""
    column = whole(column)
    try:
        if pa.types.is_nested(column.type):
            return pc.binary_join(column.cast(pa.large_list(TEXT)), texts([_JOINT])[0])
        return column.cast(TEXT)
    except pa.ArrowException:
        raise InputError(f"the column {name} holds {column.type} values, not text or lists of text") from None


def _links_of(page: _Page) -> Hrefs | None:
    """None if the row does not have a nofollow flag for each link."""
    hrefs = _listed(page.links_url)
    flags = _listed(page.links_nofollow) or ["false"] * len(hrefs)
    if hrefs and len(flags) != len(hrefs):
        return None
    kinds = [crawl.NOFOLLOW if flag.lower() == "true" else crawl.LINK for flag in flags]
    return list(zip(hrefs, kinds, strict=False))


def _collect(collector: CaptureCollector, page: _Page, links: Hrefs) -> str | None:
    """Add a page, its links and the redirects that led to it. Return its URL, or None if that is not a web page's."""
    time = microseconds(page.crawl_time)
    url = collector.capture(page.url, crawl.PAGE_CAPTURE, time)
    if not url:
        return None
    collector.add(links)
    if canonicals := _listed(page.canonical):
        collector.add([(canonicals[0], crawl.CANONICAL)])
    for earlier in _listed(page.redirect_urls):
        # Dated just before the page itself, in case the chain went through it.
        if collector.capture(earlier, crawl.OTHER_CAPTURE, time - 1):
            collector.add([(url, crawl.REDIRECT)])
    return url


def _listed(cell: str) -> list[str]:
    if cell.endswith("]") and _SAVED_LIST.match(cell):
        return ["".join(groups) for groups in _SAVED_ITEM.findall(cell)]
    return cell.split(_JOINT) if cell else []
