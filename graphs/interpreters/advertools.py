"""advertools crawls: a row for each page, whose lists are joined by `@@`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crawlrank.graphs.arrays.columns import TEXT, whole
from crawlrank.graphs.interpreters.captures import CaptureCollector, microseconds
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter
from crawlrank.graphs.tables.sample import TableSample
from crawlrank.graphs.web import crawl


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

    @classmethod
    def recognised(cls, sample: TableSample) -> "AdvertoolsRows | None":
        headings = sample.headings or []
        fields = {name: headings.index(name) for name in _Page._fields if name in headings}
        return cls(fields) if "url" in fields and "links_url" in fields else None

    @property
    def columns(self) -> list[int]:
        return list(self.fields.values())

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        values = {name: whole(cells[column].cast(TEXT)).to_pylist() for name, column in self.fields.items()}
        collector = CaptureCollector()
        is_uneven = np.zeros(len(row_filter.remaining), bool)
        has_no_url = is_uneven.copy()
        for row in np.flatnonzero(row_filter.used()).tolist():
            page = _Page(**{name: column[row] or "" for name, column in values.items()})
            hrefs = _listed(page.links_url)
            flags = _listed(page.links_nofollow) or ["false"] * len(hrefs)
            if hrefs and len(flags) != len(hrefs):
                is_uneven[row] = True
            else:
                has_no_url[row] = not _collect(collector, page, hrefs, flags)
        row_filter.faults.add(has_no_url, "the url {} is not a web page's", cells[self.fields["url"]])
        row_filter.faults.add(is_uneven, "links_url and links_nofollow have different lengths")
        return collector.batch()


def _collect(collector: CaptureCollector, page: _Page, hrefs: list[str], nofollow_flags: list[str]) -> bool:
    """Add a page, its links and the redirects that led to it. Return whether its URL is a web page's."""
    time = microseconds(page.crawl_time)
    url = collector.capture(page.url, crawl.PAGE_CAPTURE, time)
    if not url:
        return False
    kinds = [crawl.NOFOLLOW if flag.lower() == "true" else crawl.LINK for flag in nofollow_flags]
    collector.add(zip(hrefs, kinds, strict=False))
    if page.canonical:
        collector.add([(_listed(page.canonical)[0], crawl.CANONICAL)])
    for earlier in _listed(page.redirect_urls):
        # Dated just before the page itself, in case the chain went through it.
        if collector.capture(earlier, crawl.OTHER_CAPTURE, time - 1):
            collector.add([(url, crawl.REDIRECT)])
    return True


def _listed(joined: str) -> list[str]:
    return joined.split("@@") if joined else []
