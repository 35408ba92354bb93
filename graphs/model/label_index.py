"""Between the labels by which a user knows pages, and the graph's names and page numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.names.near import near_names
from crawlrank.graphs.site.site import Site
from crawlrank.graphs.site.url_facts import OUTSIDE
from crawlrank.graphs.web.folding import as_pages
from crawlrank.graphs.web.settings import GraphSettings

if TYPE_CHECKING:
    import pandas as pd

MOST_ALIASES = 3  # that are spelled out


@dataclass(frozen=True)
class LabelIndex:
    names: NameTable
    settings: GraphSettings
    objects: "pd.Index | None" = None  # the labels of the pages named 0, 1, 2 and so on
    is_text: bool = False  # the labels are text, even if every one spells an integer
    site: Site | None = None  # which knows the other URLs that count as each page

    def labels(self, names: pa.Array) -> "pd.Index":
        import pandas as pd

        if self.objects is not None:
            return self.objects.take(names.to_numpy())
        return pd.Index((names.cast(TEXT) if self.is_text else names).to_pandas())

    def printable(self, pages: Array) -> pa.Array:
        """The pages' labels, as text if Arrow cannot hold them."""
        names = self.names.take(pages)
        return names if self.objects is None else texts([str(label) for label in self.labels(names)])

    def names_of(self, labels: Sequence[Any]) -> pa.Array:
        """What the graph calls each of these, or would call it."""
        if self.objects is None:
            names = as_pages(texts([_spelled(label) for label in labels]), self.settings)
            return names if self.site is None else self.site.with_whole_urls(names)
        return to_arrow(self.objects.get_indexer(_objects(labels)))

    def find(self, labels: Sequence[Any]) -> Array:
        """The page that each label names or counts as, or -1."""
        return self._find(self.names_of(labels))

    def find_names(self, names: pa.Array) -> Array:
        """As `find`, for a column of `TEXT`."""
        return self.find(names.to_pylist()) if self.objects is not None else self._find(as_pages(names, self.settings))

    def _find(self, names: pa.Array) -> Array:
        pages = self.names.find(names)
        unknown = np.flatnonzero(pages < 0)
        if len(unknown) and self.site is not None and self.objects is None:
            pages[unknown] = self.site.pages_of(self.site.find(names.take(to_arrow(unknown))))
        return pages

    def pages(self, labels: Sequence[Any]) -> Array:
        """The page of each label. Raises `InputError`, with the reason or with near names, for one that is no page."""
        pages = self.find(labels)
        unknown = np.flatnonzero(pages < 0)
        if len(unknown):
            label = labels[unknown[0]]
            raise InputError(f"{shown(label)} is not a page of the graph.{self.why_no_page(label)}")
        return pages

    def why_no_page(self, label: Any) -> str:
        if self.site is not None and self.objects is None:
            url = self.site.find(self.names_of([label]))
            if url[0] >= 0 and self.site.facts.has(OUTSIDE, url)[0]:
                how = "is" if self.site.landings[url[0]] == url[0] else "redirects to a URL"
                return f" It {how} outside the site."
        return self.suggestion(label)

    def counted_as(self, labels: Sequence[Any]) -> list[str]:
        """Sentences for the first few labels that are not their page's own name, and one for the rest."""
        if self.site is None or self.objects is not None:
            return []
        labels = list(dict.fromkeys(labels))
        names = self.names_of(labels)
        urls = self.site.find(names)
        pages = self.site.pages_of(urls)
        aliases = np.flatnonzero((pages >= 0) & (self.names.find(names) < 0)).tolist()
        lines = [
            f"{labels[row]} counts as {self.names.name(pages[row])}, {self.site.relation(urls[row])}."
            for row in aliases[:MOST_ALIASES]
        ]
        if len(aliases) > MOST_ALIASES:
            lines.append(f"Further URLs that count as other pages: {len(aliases) - MOST_ALIASES:,}.")
        return lines

    def suggestion(self, label: Any) -> str:
        near = near_names(self.names, str(label)) if self.objects is None else []
        return f" Did you mean {' or '.join(map(shown, near))}?" if near else ""

    def joined(self, other: "LabelIndex") -> Array:
        """For each page of another graph, the page of the same name here, or -1."""
        if self.objects is None and other.objects is None:
            return np.concatenate([self.names.find(part) for part in other.names.parts])
        return self.find(other.labels(other.names.take(np.arange(len(other.names)))).tolist())

    def of_urls(self, site: Site) -> Self:
        """An index whose pages are all of a site's URLs, for showing or matching those."""
        return replace(self, names=site.urls, site=None)

    def including(self, labels: Sequence[Any]) -> Self:
        """An index that can spell these labels, whether or not they are pages."""
        return self if self.objects is None else replace(self, objects=_objects([*self.objects, *labels]).unique())


def _spelled(label: Any) -> str:
    """pandas makes floats of integers that once had a gap."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _objects(labels: Sequence[Any]) -> "pd.Index":
    import pandas as pd

    return pd.Index(labels, dtype=object, tupleize_cols=False)
