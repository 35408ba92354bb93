"""The crawl model in plain Python, straight from its description, with a dense solve."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit as split_url

import pandas as pd

from tests.oracles import dense_pagerank

urlsplit = cache(split_url)
OLD_MODEL = {"self_links": "keep", "repeats": "count", "canonicals": "keep", "nofollow": "drop", "outside": "keep"}


class Link(NamedTuple):
    source: str
    target: str
    follow: bool = True
    position: str = "content"


@dataclass
class Crawl:
    links: list
    redirects: dict = field(default_factory=dict)
    canonicals: dict = field(default_factory=dict)
    statuses: dict = field(default_factory=dict)
    noindex: set = field(default_factory=set)
    titles: dict = field(default_factory=dict)

    def export(self):
        """As Screaming Frog's All Inlinks."""
        rows = [("Hyperlink", *link[:2], link.follow, link.position.capitalize()) for link in self.links]
        rows += [("HTTP Redirect", url, target, True, "") for url, target in self.redirects.items()]
        rows += [("HTML Canonical", url, target, True, "Head") for url, target in self.canonicals.items()]
        frame = pd.DataFrame(rows, columns=["Type", "Source", "Destination", "Follow", "Link Position"])
        frame.insert(3, "Status Code", [self.statuses.get(url, 0) for url in frame["Destination"]])
        return frame

    def internal_all(self):
        rows = [
            (url, status, "noindex" if url in self.noindex else "index", self.titles.get(url))
            for url, status in self.statuses.items()
        ]
        return pd.DataFrame(rows, columns=["Address", "Status Code", "Meta Robots 1", "Title 1"])


def _end(url, onward):
    """A URL on a loop is its own end, and a chain ends where it joins a loop."""
    passed = []
    while url in onward and url not in passed:
        passed.append(url)
        url = onward[url]
    return url


class Model:
    def __init__(self, crawl, site=None, position_weights=None, pages=(), **given):
        self.crawl = crawl
        settings = {"self_links": "drop", "repeats": "collapse", "canonicals": "fold", "nofollow": "evaporate"}
        self.settings = settings = settings | {"outside": "evaporate"} | given
        self._hosts = {urlsplit(link.source).hostname for link in crawl.links if link.source not in crawl.redirects}
        self._sources = {link.source for link in crawl.links}
        self._site = site
        self.onward = dict(crawl.redirects)
        for url, canonical in crawl.canonicals.items() if settings["canonicals"] == "fold" else ():
            landing = self.landing(canonical)
            if url not in crawl.redirects and landing != url and not self._is_off(url) and not self._is_off(landing):
                self.onward[url] = canonical

        self._served = {self.end(url) for url in {*self._sources, *crawl.canonicals} if url not in crawl.redirects}
        links = [link for link in crawl.links if link.follow or settings["nofollow"] != "drop"]
        names = {self.end(url) for link in links for url in link[:2]} | {self.end(url) for url in pages}
        if site or settings["outside"] != "keep":
            links = [link for link in links if not self.is_outside(link.source)]
            linked = {self.end(link.target) for link in links} if settings["outside"] == "keep" else set()
            names = {name for name in names if not self.is_outside(name) or name in linked}
        if settings["outside"] == "drop":
            links = [link for link in links if not self.is_outside(link.target)]
        self.pages = sorted(names)
        self.pairs = defaultdict(list)  # the links from one page to one end, each with its weight
        for link in links:
            weight = (position_weights or {}).get(link.position, 1)
            if "sitewide" in (position_weights or {}) and self.is_sitewide(link):
                weight *= position_weights["sitewide"]
            pair = self.end(link.source), self.end(link.target)
            if weight and (pair[0] != pair[1] or settings["self_links"] == "keep"):
                self.pairs[pair].append((link, weight))
        self._solve()

    def landing(self, url):
        return _end(url, self.crawl.redirects)

    def end(self, url):
        return _end(url, self.onward)

    def _is_off(self, url):
        host = urlsplit(url).hostname
        if self._site:
            return host != self._site and not host.endswith(f".{self._site}")
        return bool(self._hosts) and host not in self._hosts

    def is_outside(self, url):
        return self._is_off(self.end(url))

    def is_followed(self, link):
        return link.follow or self.settings["nofollow"] == "keep"

    def is_sitewide(self, link):
        if not hasattr(self, "_holders"):
            self._holders = defaultdict(set)
            self._linking = defaultdict(set)
            for other in self.crawl.links:
                page = self.end(other.source)
                self._holders[urlsplit(page)[:2], self.end(other.target), other.position].add(page)
                self._linking[urlsplit(page)[:2]].add(page)
        origin = urlsplit(self.end(link.source))[:2]
        holders = self._holders[origin, self.end(link.target), link.position]
        return len(holders) >= 5 and 2 * len(holders) >= len(self._linking[origin])

    def shares(self, pair):
        """The weights that this pair's links take: followed, and not followed."""
        followed = [weight for link, weight in self.pairs[pair] if self.is_followed(link)]
        others = [weight for link, weight in self.pairs[pair] if not self.is_followed(link)]
        if self.settings["repeats"] == "count":
            return sum(followed), sum(others)
        return (max(followed), 0) if followed else (0, max(others))

    def _solve(self):
        """An evaporating link is one to every page, with its weight spread over them."""
        number = {page: index for index, page in enumerate(self.pages)}
        self.out_weight = defaultdict(float)
        self.followed = {}
        evaporating = defaultdict(float)
        for source, target in self.pairs:
            followed, lost = self.shares((source, target))
            self.out_weight[source] += followed + lost
            if followed and target in number:
                self.followed[source, target] = followed
                evaporating[source] += lost
            else:
                evaporating[source] += followed + lost
        links = [(number[source], number[target], weight) for (source, target), weight in self.followed.items()]
        links += [(number[source], slice(None), weight / len(number)) for source, weight in evaporating.items()]
        scores = dense_pagerank(len(number), links).astype(float) if number else []
        self.scores = dict(zip(self.pages, scores, strict=True))

    def flow(self, source, weight):
        return 0.85 * self.scores[source] * weight / self.out_weight[source]

    def kind(self, link):
        crawl = self.crawl
        end = self.end(link.target)
        status = crawl.statuses.get(end, 0)
        is_fetched = status or end in self._served
        rules = {
            "outside": self.is_outside(end),
            "nofollow": not self.is_followed(link),
            "broken": status >= 400,
            "redirect": end in crawl.redirects or status in (301, 302, 307, 308),
            "noindex": end in crawl.noindex,
            "unfetched": not is_fetched,
        }
        return next(
            (kind for kind, holds in rules.items() if holds), "redirect" if link.target in crawl.redirects else None
        )

    def leaks(self):
        """The flow of each leak, by its kind, its source's page and its target."""
        leaks = {}
        for pair, links in self.pairs.items():
            followed, lost = self.shares(pair)
            weights = defaultdict(float)
            for link, weight in links:
                kind = self.kind(link)
                if kind and not (kind == "nofollow" and not lost):
                    weights[kind, pair[0], link.target] += weight
            for key, weight in weights.items():
                is_counted = self.settings["repeats"] == "count"
                leaks[key] = self.flow(pair[0], weight if is_counted else (followed + lost) / len(weights))
        return leaks

    def depths(self, start):
        """Of the pages that clicks lead to."""
        onward = defaultdict(list)
        for link in self.crawl.links:
            if self.is_followed(link) and not self.is_outside(link.source):
                onward[self.landing(link.source)].append(self.landing(link.target))
        depths = {self.landing(start): 0}
        queue = deque(depths)
        while queue:
            url = queue.popleft()
            for other in onward[url]:
                if other not in depths:
                    depths[other] = depths[url] + 1
                    queue.append(other)
        nearest = {self.end(url): depth for url, depth in reversed(depths.items())}
        found = {page: depths.get(self.landing(page), nearest.get(page)) for page in self.pages} | {self.end(start): 0}
        return {page: depth for page, depth in found.items() if depth is not None}


def leaks_of(audit, model):
    """An audit's leaks, in the form of `Model.leaks`."""
    rows = audit.leaks.query("flow > 0")
    keys = list(zip(rows["kind"], map(model.end, rows["source"]), rows["target"], strict=True))
    assert len(set(keys)) == len(keys)
    return dict(zip(keys, rows["flow"], strict=True))


def depths_of(ranks):
    return ranks.dropna(subset="depth").set_index("node")["depth"].to_dict()
