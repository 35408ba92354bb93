"""advertools crawls: a row for each page, whose lists are joined by `@@`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import pyarrow as pa

from crawlrank.graphs import crawl
from crawlrank.graphs.columns import TEXT, whole
from crawlrank.graphs.tables.captures import CaptureCollector, microseconds
from crawlrank.pipeline.readers.batch import Batch, RowFilter

FIELDS = "url", "links_url", "links_nofollow", "redirect_urls", "canonical", "crawl_time"


@dataclass(frozen=True)
class AdvertoolsRows:
    fields: dict[str, int]

    @classmethod
    def under(cls, headings: Sequence[str]) -> "AdvertoolsRows | None":
        fields = {name: list(headings).index(name) for name in FIELDS if name in headings}
        return cls(fields) if {"url", "links_url"} <= set(fields) else None

    @property
    def columns(self) -> list[int]:
        return list(self.fields.values())

    def batch(self, cells: dict[int, pa.Array], row_filter: RowFilter) -> Batch:
        values = {name: whole(cells[column].cast(TEXT)).to_pylist() for name, column in self.fields.items()}
        found, no_url, uneven = (
            CaptureCollector(),
            np.zeros(len(row_filter.open), bool),
            np.zeros(len(row_filter.open), bool),
        )
        for row in np.flatnonzero(row_filter.used()).tolist():
            url, links, nofollow, redirects, canonical, moment = (
                (name in values and values[name][row]) or "" for name in FIELDS
            )
            hrefs, flags, time = _listed(links), _listed(nofollow), microseconds(moment)
            if hrefs and flags and len(flags) != len(hrefs):
                uneven[row] = True
            elif url := found.capture(url, crawl.PAGE_CAPTURE, time):
                kinds = [crawl.NOFOLLOW if flag.lower() == "true" else crawl.LINK for flag in flags] or repeat(
                    crawl.LINK
                )
                found.add(zip(hrefs, kinds, strict=False))
                found.add((href, crawl.CANONICAL) for href in _listed(canonical)[:1])
                for earlier in _listed(redirects):
                    # Just before the page itself, in case the chain went through it.
                    if found.capture(earlier, crawl.OTHER_CAPTURE, time - 1):
                        found.add([(url, crawl.REDIRECT)])
            else:
                no_url[row] = True
        row_filter.faults.add(no_url, "the url {} is not a web page's", cells[self.fields["url"]])
        row_filter.faults.add(uneven, "links_url and links_nofollow have different lengths")
        return found.batch()


def _listed(joined: str) -> list[str]:
    return joined.split("@@") if joined else []
