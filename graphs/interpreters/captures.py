"""Collects a crawler's captures, and the links found in each, into a batch."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from urllib.parse import unquote
from uuid import uuid4

import numpy as np
import xxhash

from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.tables.batch import Batch, CrawlFacts
from crawlrank.graphs.tables.rows import Rows
from crawlrank.graphs.web import crawl
from crawlrank.graphs.web.urls import WEB, resolved

BATCH_ROWS = 1 << 18
BATCH_BYTES = 16 << 20
_ESCAPED = re.compile("%(7C|5E|7B|7D|5B|5D)")
_ROOTED = "/", *WEB
# In place of a URL's code, for an href that leads to no web page.
_NOT_WEB = -1
_UNPARSABLE = -2
_REASONS = {_NOT_WEB: "not_http", _UNPARSABLE: "unparsable_href"}


class CaptureCollector:
    """Call `capture` for each fetched URL, and then `add` for the links found in it."""

    def __init__(self) -> None:
        self.codes: dict[str, int] = {}  # a number for each URL
        self.known: dict[str, dict[str, int]] = {}  # by origin or folder: hrefs that mean the same on all its pages
        self.sources: list[int] = []
        self.targets: list[int] = []
        self.kinds: list[int] = []
        self.times: list[int] = []
        self.digests: list[int] = []
        self.left_out: Counter[str] = Counter()
        self.size = 0  # roughly, in bytes of memory

    @property
    def is_full(self) -> bool:
        return len(self.kinds) >= BATCH_ROWS or self.size >= BATCH_BYTES

    def capture(self, address: str, kind: int, time: int, digest: str | None = None) -> str | None:
        """Begin a capture, and return its URL; or None if that is not a web page's."""
        url = resolved(address, address)
        if url is None or not url.startswith(WEB):
            return None
        if kind == crawl.PAGE_CAPTURE and (linked := _ESCAPED.sub(lambda match: unquote(match[0]), url)) != url:
            # wget escapes characters that a browser leaves alone, so links spell this page otherwise.
            self.capture(linked, crawl.OTHER_CAPTURE, -1)
            self.add([(url, crawl.RESPELLING)])
        self._begin(url, kind, time, digest)
        return url

    def add(self, links: Iterable[tuple[str, int]], base: str | None = None) -> None:
        """The hrefs and kinds of the current capture's links. `base` is the href of its <base>."""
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
        kinds = self.kinds
        for href, kind in links:
            if href.startswith(_ROOTED):
                known = known_in_origin
            elif href[:1] > "?" and ":" not in href:  # A relative path: letters sort after "?", "#" and spaces.
                known = known_in_folder
            else:
                known = known_in_page
            if (code := known.get(href)) is None:
                code = known[href] = self._target_code(base, href)
                self.size += len(href) + 50
            if code < 0:
                self.left_out[_REASONS[code]] += 1
            else:
                targets.append(code)
                kinds.append(kind)
        self.sources += [self.page] * (len(targets) - len(self.sources))

    def add_lasting(self, links_by_url: Mapping[str, Iterable[tuple[str, int]]]) -> None:
        """Add links that no later capture of their pages replaces. The URLs are those that `capture` returned."""
        # A row counts if the capture above it does. This capture makes no page, and no other shares its name.
        self._begin(uuid4().urn, crawl.OTHER_CAPTURE, 0, None)
        for url, links in links_by_url.items():
            self.url = url
            self.page = self._code(url)
            self.add(links)

    def batch(self) -> Batch:
        names = texts(list(self.codes))
        rows = Rows(*(names.take(to_arrow(np.array(codes, np.int64))) for codes in (self.sources, self.targets)))
        times = np.array(self.times, np.int64)
        digests = np.array(self.digests, np.uint64)
        kinds = np.array(self.kinds, np.uint8)
        facts = CrawlFacts(
            positions=np.zeros(len(kinds), np.uint8),
            statuses=np.zeros(len(kinds), np.uint16),
            robots=np.zeros(len(times), np.uint8),
            titles=texts([""] * len(times)),
        )
        return Batch(rows, kinds=kinds, times=times, digests=digests, facts=facts, left_out=self.left_out)

    def _begin(self, url: str, kind: int, time: int, digest: str | None) -> None:
        self.url = url
        self.page = self._code(url)
        self.times.append(time)
        self.digests.append(xxhash.xxh3_64_intdigest(digest.encode(errors="replace")) if digest else 0)
        self.sources.append(self.page)
        self.targets.append(self.page)
        self.kinds.append(kind)

    def _target_code(self, base: str, href: str) -> int:
        url = resolved(base, href)
        if url is None:
            return _UNPARSABLE
        return self._code(url) if url.startswith(WEB) else _NOT_WEB

    def _code(self, url: str) -> int:
        self.size += len(url)
        return self.codes.setdefault(url, len(self.codes))


def microseconds(moment: object) -> int:
    """Of an ISO date and time, in UTC unless it says otherwise. One that is missing or odd counts as the earliest."""
    try:
        parsed = datetime.fromisoformat(str(moment))
        return round(parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp() * 1e6)
    except (ValueError, OverflowError):
        return 0
