"""Collects a crawler's captures, and the links found in each, into a batch."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import unquote
from uuid import uuid4

import numpy as np
import xxhash

from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.tables.batch import Batch, CrawlFacts
from crawlrank.graphs.tables.rows import Rows
from crawlrank.graphs.web import crawl
from crawlrank.graphs.web.capture_facts import CaptureFacts
from crawlrank.graphs.web.positions import UNKNOWN_POSITION
from crawlrank.graphs.web.urls import WEB, resolved

BATCH_ROWS = 1 << 18
BATCH_BYTES = 16 << 20
_ESCAPED = re.compile("%(7C|5E|7B|7D|5B|5D)")
_ROOTED = "/", *WEB
# In place of a URL's code, for an href that leads to no web page.
_NOT_WEB = -1
_UNPARSABLE = -2
_REASONS = {_NOT_WEB: "not_http", _UNPARSABLE: "unparsable_href"}
_NO_FACTS = CaptureFacts()


class PageLinks(NamedTuple):
    hrefs: Sequence[str]
    kinds: Sequence[int]
    positions: bytes | None = None  # if they are known


class CaptureCollector:
    """Call `capture` for each fetched URL, and then `add` for the links found in it."""

    def __init__(self) -> None:
        self.codes: dict[str, int] = {}  # a number for each URL
        self.known: dict[str, dict[str, int]] = {}  # by origin or folder: hrefs that mean the same on all its pages
        self.sources: list[int] = []  # one for each run of rows
        self.run_lengths: list[int] = []
        self.targets: list[int] = []  # A row whose target is negative is left out when the batch is made.
        self.kinds = bytearray()
        self.positions = bytearray()
        self.times: list[int] = []
        self.digests: list[int] = []
        self.page_facts: list[CaptureFacts] = []
        self.left_out: Counter[str] = Counter()
        self.size = 0  # roughly, in bytes of memory

    @property
    def is_full(self) -> bool:
        return len(self.kinds) >= BATCH_ROWS or self.size >= BATCH_BYTES

    def capture(
        self, address: str, kind: int, time: int, digest: str | None = None, facts: CaptureFacts = _NO_FACTS
    ) -> str | None:
        """Begin a capture, and return its URL; or None if that is not a web page's."""
        url = web_url(address)
        if url is None:
            return None
        if kind == crawl.PAGE_CAPTURE and (linked := _ESCAPED.sub(lambda match: unquote(match[0]), url)) != url:
            # wget escapes characters that a browser leaves alone, so links spell this page otherwise.
            self.capture(linked, crawl.OTHER_CAPTURE, -1)
            self.add_target(url, crawl.RESPELLING)
        self._begin(url, kind, time, digest, facts)
        return url

    def add(self, links: PageLinks, base: str | None = None) -> None:
        """Add links of the current capture. `base` is the href of its <base>."""
        if base is not None:
            base = resolved(self.url, base)
        base = base or self.url
        # Resolving is the slow step, and a site's pages share most of their hrefs, so the results are kept.
        origin = "/".join(base.split("/", 3)[:3])
        folder = base.partition("?")[0].rpartition("/")[0] + "/"
        known_in_origin = self.known.setdefault(origin, {})
        known_in_folder = self.known.setdefault(folder, {})
        known_in_page: dict[str, int] = {}
        targets = self.targets
        for href in links.hrefs:
            code = known_in_origin.get(href)
            if code is None:
                # Fragments are dropped, so all are alike. The "#" stays, since a space before it is part of the URL.
                address = href[: href.index("#") + 1] if "#" in href else href
                if address.startswith(_ROOTED):
                    known = known_in_origin
                elif address[:1] > "?" and ":" not in address:  # A relative path: letters sort after "?" and "#".
                    known = known_in_folder
                else:
                    known = known_in_page
                if (code := known.get(address)) is None:
                    code = known[address] = self._target_code(base, address)
                    self.size += len(address) + 50
            targets.append(code)
        count = len(links.hrefs)
        self.sources.append(self.page)
        self.run_lengths.append(count)
        self.kinds.extend(links.kinds)
        self.positions += links.positions or bytes([UNKNOWN_POSITION]) * count

    def add_target(self, href: str, kind: int, base: str | None = None) -> None:
        """Add where the current capture redirects to, or its canonical URL."""
        self.add(PageLinks([href], [kind]), base)

    def add_lasting(self, links_by_url: Mapping[str, PageLinks]) -> None:
        """Add links that no later capture of their pages replaces. The URLs are those that `capture` returned."""
        # A row counts if the capture above it does. This capture makes no page, and no other shares its name.
        self._begin(uuid4().urn, crawl.OTHER_CAPTURE, 0, None, _NO_FACTS)
        for url, links in links_by_url.items():
            self.url = url
            self.page = self._code(url)
            self.add(links)

    def batch(self) -> Batch:
        targets = np.array(self.targets, np.int64)
        is_web = targets >= 0
        skipped = Counter({reason: int(np.count_nonzero(targets == code)) for code, reason in _REASONS.items()})
        names = texts(list(self.codes))
        sources = np.repeat(np.array(self.sources, np.int64), np.array(self.run_lengths, np.int64))
        rows = Rows(names.take(to_arrow(sources[is_web])), names.take(to_arrow(targets[is_web])))
        kinds = np.array(self.kinds, np.uint8)[is_web]
        statuses = np.zeros(len(kinds), np.uint16)
        statuses[kinds >= crawl.PAGE_CAPTURE] = [page.status for page in self.page_facts]
        facts = CrawlFacts(
            positions=np.array(self.positions, np.uint8)[is_web],
            statuses=statuses,
            robots=np.array([page.robots for page in self.page_facts], np.uint8),
            titles=texts([page.title for page in self.page_facts]),
        )
        times = np.array(self.times, np.int64)
        digests = np.array(self.digests, np.uint64)
        return Batch(rows, kinds=kinds, times=times, digests=digests, facts=facts, left_out=self.left_out + skipped)

    def _begin(self, url: str, kind: int, time: int, digest: str | None, facts: CaptureFacts) -> None:
        self.url = url
        self.page = self._code(url)
        self.times.append(time)
        self.digests.append(xxhash.xxh3_64_intdigest(digest.encode(errors="replace")) if digest else 0)
        self.sources.append(self.page)
        self.run_lengths.append(1)
        self.targets.append(self.page)
        self.kinds.append(kind)
        self.positions.append(UNKNOWN_POSITION)
        self.page_facts.append(facts)
        self.size += len(facts.title) + 100

    def _target_code(self, base: str, href: str) -> int:
        url = resolved(base, href)
        if url is None:
            return _UNPARSABLE
        return self._code(url) if url.startswith(WEB) else _NOT_WEB

    def _code(self, url: str) -> int:
        self.size += len(url)
        return self.codes.setdefault(url, len(self.codes))


def web_url(address: str) -> str | None:
    """In its standard spelling; or None if it is not a web page's."""
    url = resolved(address, address)
    return url if url and url.startswith(WEB) else None


def microseconds(moment: object) -> int:
    """Of an ISO date and time, in UTC unless it says otherwise. One that is missing or odd counts as the earliest."""
    try:
        parsed = datetime.fromisoformat(str(moment))
        return round(parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp() * 1e6)
    except (ValueError, OverflowError):
        return 0
