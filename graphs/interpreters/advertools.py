"""advertools crawls: a row for each page, whose lists are joined by `@@`; or, once exploded, a row for each link."""

import re
from dataclasses import dataclass, replace
from itertools import chain, pairwise, repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, texts, whole
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.interpreters.captures import CaptureCollector, PageLinks, microseconds, web_url
from crawlrank.graphs.interpreters.sublists import positions_by_sublists
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter
from crawlrank.graphs.tables.cells import MISSING_MARKS
from crawlrank.graphs.tables.headings import squashed
from crawlrank.graphs.tables.sample import TableSample
from crawlrank.graphs.web import crawl
from crawlrank.graphs.web.capture_facts import CaptureFacts, http_status, page_title
from crawlrank.graphs.web.positions import FOOTER, HEADER, NAVIGATION
from crawlrank.graphs.web.robots import robots_directives

_JOINT = "@@"
# A list as pandas saves it in a text file, such as ['/a', '/b'] or [False, True]; and one of its items.
_SAVED_LIST = re.compile(r"""\[\s*(['"\]]|true\b|false\b)""", re.IGNORECASE)
_SAVED_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|(\w+)""")
_UNEVEN = "links_url and links_nofollow have different lengths. If one was split or exploded, do the same to the other"

_LINK_FIELDS = "url", "links_url", "links_nofollow", "redirect_urls", "canonical", "crawl_time"
_LANDMARK_FIELDS = {NAVIGATION: "nav_links_url", HEADER: "header_links_url", FOOTER: "footer_links_url"}
# Its case depends on the version of Scrapy, so a table that was joined from two crawls may have both.
_ROBOTS_HEADINGS = "resp_headers_X-Robots-Tag", "resp_headers_x-robots-tag"


class _Page(NamedTuple):
    """A row. The fields have the names of its columns, but for the last."""

    url: str = ""
    links_url: str = ""
    links_nofollow: str = ""
    redirect_urls: str = ""
    canonical: str = ""
    crawl_time: str = ""
    status: str = ""
    errors: str = ""
    title: str = ""
    redirect_reasons: str = ""
    nav_links_url: str = ""
    header_links_url: str = ""
    footer_links_url: str = ""
    meta_robots: str = ""  # only there if the user extracted it with a selector
    robots_header: str = ""


@dataclass(frozen=True)
class AdvertoolsRows:
    fields: dict[int, str]  # the field of `_Page` that each column fills
    is_exploded: bool  # a page's further rows add links, where otherwise they are later captures that replace it
    knows_positions: bool
    knows_meta_robots: bool

    @classmethod
    def recognised(cls, sample: TableSample) -> "AdvertoolsRows | None":
        headings = sample.headings or []
        if "url" not in headings or "links_url" not in headings:
            return None
        first_cells = {name: sample.columns[headings.index(name)] for name in _LINK_FIELDS if name in headings}
        is_exploded = _is_exploded(first_cells)
        knows_positions = not is_exploded and any(name in headings for name in _LANDMARK_FIELDS.values())
        return cls(_fields(headings, is_exploded), is_exploded, knows_positions, "meta_robots" in headings)

    def with_absent_keys(self, headings: list[str]) -> tuple["AdvertoolsRows", list[str]]:
        """For JSON, where a row has only the keys that apply to it: also read those that the first rows lack."""
        extended = list(dict.fromkeys([*headings, *_Page._fields[:-1], *_ROBOTS_HEADINGS]))
        return replace(self, fields=_fields(extended, self.is_exploded)), extended

    @property
    def columns(self) -> list[int]:
        return list(self.fields)

    @property
    def fact_columns(self) -> list[int]:
        return [column for column, name in self.fields.items() if name not in _LINK_FIELDS]

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        pages = self._pages(cells, len(row_filter.remaining))
        collector = CaptureCollector()
        is_uneven = np.zeros(len(pages), bool)
        has_no_url = is_uneven.copy()
        urls: dict[_Page, str | None] = {}  # of the pages whose links are spread over rows
        spread_links: dict[str, tuple[list[str], list[int]]] = {}  # hrefs and kinds, by those URLs
        for row in np.flatnonzero(row_filter.used()).tolist():
            page = pages[row]
            links = self._links_of(page)
            if links is None:
                is_uneven[row] = True
            elif _is_failed_fetch(page):
                has_no_url[row] = web_url(page.url) is None
            elif self.is_exploded and len(links.hrefs) == 1:
                page = page._replace(links_url="", links_nofollow="")
                if page not in urls:
                    urls[page] = self._collect(collector, page, PageLinks([], []))
                if url := urls[page]:
                    hrefs, kinds = spread_links.setdefault(url, ([], []))
                    hrefs += links.hrefs
                    kinds += links.kinds
                has_no_url[row] = url is None
            else:
                has_no_url[row] = self._collect(collector, page, links) is None
        if spread_links:
            collector.add_lasting({url: PageLinks(*links) for url, links in spread_links.items()})
        row_filter.faults.add(has_no_url, "the url {} is not a web page's", cells[self.columns[0]])
        row_filter.faults.add(is_uneven, _UNEVEN)
        return collector.batch()

    def _pages(self, cells: Cells, count: int) -> list[_Page]:
        values: dict[str, list[str]] = {}
        for column, name in self.fields.items():
            column_texts = [cell or "" for cell in _joined(cells[column], name).to_pylist()]
            if name in values:
                column_texts = list(map(_JOINT.join, zip(values[name], column_texts, strict=True)))
            values[name] = column_texts
        blank = [""] * count
        return list(map(_Page._make, zip(*(values.get(name, blank) for name in _Page._fields), strict=True)))

    def _links_of(self, page: _Page) -> PageLinks | None:
        """None if the row does not have a nofollow flag for each link."""
        hrefs = _listed(page.links_url)
        flags = _listed(page.links_nofollow) or ["false"] * len(hrefs)
        if hrefs and len(flags) != len(hrefs):
            return None
        kinds = [crawl.NOFOLLOW if flag.lower() == "true" else crawl.LINK for flag in flags[: len(hrefs)]]
        has_landmarks = page.nav_links_url or page.header_links_url or page.footer_links_url
        if not (self.knows_positions or has_landmarks):
            return PageLinks(hrefs, kinds)
        sublists = {position: _listed(getattr(page, name)) for position, name in _LANDMARK_FIELDS.items()}
        return PageLinks(hrefs, kinds, positions_by_sublists(hrefs, sublists))

    def _collect(self, collector: CaptureCollector, page: _Page, links: PageLinks) -> str | None:
        """Add a page, its links and the redirects that led to it. Return its URL, or None if it has no web URL."""
        time = microseconds(page.crawl_time)
        status = http_status(page.status)
        title = page_title(page.title.partition(_JOINT)[0])  # The titles of inline SVG images follow the page's.
        facts = CaptureFacts(status, self._robots(page, status), title)
        url = collector.capture(page.url, crawl.PAGE_CAPTURE, time, facts=facts)
        if not url:
            return None
        collector.add(links)
        if canonicals := _listed(page.canonical):
            collector.add_target(canonicals[0], crawl.CANONICAL)
        if page.redirect_urls:
            # Dated just before the page itself, in case the chain went through it.
            _add_redirects(collector, page, url, time - 1)
        return url

    def _robots(self, page: _Page, status: int) -> int:
        if status and not 200 <= status < 300:
            return crawl.ROBOTS_UNKNOWN
        if "noindex" in robots_directives([*_listed(page.robots_header), *_listed(page.meta_robots)]):
            return crawl.NOINDEX
        return crawl.INDEX if self.knows_meta_robots or page.meta_robots else crawl.ROBOTS_UNKNOWN


def _fields(headings: list[str], is_exploded: bool) -> dict[int, str]:
    """The field that each column fills, with `url` first."""
    names = [name for name in _Page._fields[:-1] if name in headings]
    if is_exploded:  # A row does not show which occurrence of its link it is, so positions are not known.
        names = [name for name in names if name not in _LANDMARK_FIELDS.values()]
    fields = {headings.index(name): name for name in names}
    for column, heading in enumerate(headings):
        if squashed(heading) == squashed(_ROBOTS_HEADINGS[0]):
            fields[column] = "robots_header"
    return fields


def _is_failed_fetch(page: _Page) -> bool:
    has_error = bool(page.errors) and page.errors not in MISSING_MARKS
    return has_error and not http_status(page.status) and not page.links_url


def _add_redirects(collector: CaptureCollector, page: _Page, url: str, time: int) -> None:
    """Each hop leads to the next. A URL that the chain passes twice counts by its last hop, which leads on."""
    statuses = chain(_redirect_statuses(page.redirect_reasons), repeat(0))
    hops = zip(map(web_url, _listed(page.redirect_urls)), statuses, strict=False)
    web_hops = [(address, status) for address, status in hops if address]
    for (address, status), (target, _) in pairwise([*web_hops, (url, 0)]):
        collector.capture(address, crawl.OTHER_CAPTURE, time, facts=CaptureFacts(status))
        collector.add_target(target, crawl.REDIRECT)


def _redirect_statuses(cell: str) -> list[int]:
    """Scrapy gives each redirect's status, or the words `meta refresh` for a page that was served."""
    reasons = [reason.strip("[]'\" ") for reason in re.split(f"{_JOINT}|, ", cell)]
    return [200 if reason == "meta refresh" else http_status(reason) for reason in reasons]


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
        if name not in _LINK_FIELDS:
            return pa.nulls(len(column), TEXT)
        raise InputError(f"the column {name} holds {column.type} values, not text or lists of text") from None


def _listed(cell: str) -> list[str]:
    if cell.endswith("]") and _SAVED_LIST.match(cell):
        return ["".join(groups) for groups in _SAVED_ITEM.findall(cell)]
    return cell.split(_JOINT) if cell else []
