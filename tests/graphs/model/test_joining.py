"""Tables by URL, joined to a graph's pages. `@` stands for the site's origin."""

import io
import itertools
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from crawlrank import InputError
from crawlrank.graphs.arrays.columns import texts
from crawlrank.graphs.interpreters.page_facts import INDEXABLE, INDEXABLE_UNKNOWN, NOT_INDEXABLE
from crawlrank.graphs.interpreters.page_table import PageTable
from crawlrank.graphs.model.joined import Joined
from crawlrank.graphs.model.joining import join_tables
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.web.crawl import INDEX, NOINDEX, ROBOTS_UNKNOWN
from crawlrank.graphs.web.settings import GraphSettings
from crawlrank.pipeline.storage.array_files import Batches, write_batches

SITE = "https://x.test"


def urls(names):
    return [name.replace("@", SITE) for name in names.split()]


def index_of(names, **settings):
    return LabelIndex(NameTable([texts(sorted(urls(names)))]), GraphSettings(**settings))


ABC = index_of("@/a @/b @/c")


def joined(*frames, index=ABC):
    return join_tables(index, [PageTable.of(frame, f"t{number}.csv") for number, frame in enumerate(frames, 1)])


def columns(result):
    return {name: column.to_pylist() for name, column in result.take(np.arange(result.page_count)).items()}


@pytest.fixture
def redirects(monkeypatch):
    """/old and /older count as /a, and /gone as /b."""
    targets = dict(zip(urls("@/old @/older @/gone"), urls("@/a @/a @/b"), strict=True))

    def find_names(index, names):
        return index.names.find(texts([targets.get(name, name) for name in names.to_pylist()]))

    monkeypatch.setattr(LabelIndex, "find_names", find_names)


CLICKS = {"url": urls("@/c @/a"), "clicks": [3, 1]}


@pytest.mark.parametrize(
    "frame",
    [
        CLICKS,
        pd.DataFrame(CLICKS),
        pd.DataFrame(CLICKS, index=[7, 4]),
        pd.DataFrame(CLICKS).astype({"url": "category", "clicks": str}),
        pd.DataFrame(CLICKS).set_index("url"),
        pd.DataFrame(CLICKS).set_index("url", drop=False),
        pd.Series([3, 1], CLICKS["url"], name="clicks"),
        pl.DataFrame(CLICKS),
        pl.DataFrame(CLICKS).lazy(),
        pa.table(CLICKS),
    ],
)
def test_every_kind_of_table_joins(frame):
    assert columns(joined(frame)) == {"clicks": [1, None, 3]}


def test_integers_with_gaps_stay_integers():
    taken = joined(pd.DataFrame({"url": urls("@/a @/b"), "words": [5, None]})).take(np.array([1, 0]))
    assert taken["words"].equals(pa.array([None, 5]))


def test_pages_named_by_number_are_not_found_by_a_column_of_counts():
    index = LabelIndex(NameTable([pa.array([1, 2, 3])]), GraphSettings())
    for key in "node", "paper":
        result = joined(pd.DataFrame({key: [3, 9, 8], "age": [1, 2, 3]}), index=index)
        assert columns(result) == {"age": [None, None, 1]}
        assert result.notes == ["t1.csv: 1 of 3 names joined"]


def test_labels_that_are_objects_join():
    index = LabelIndex(NameTable([pa.array([0, 1])]), GraphSettings(), pd.Index([7, (1, 2)], dtype=object))
    assert columns(joined({"node": [7], "size": [2]}, index=index)) == {"size": [2, None]}


def test_the_key_is_the_column_that_joins_most():
    result = joined({"page": ["One", "Two"], "where": urls("@/a @/b")})
    assert columns(result) == {"page": ["One", "Two", None]}


def test_a_canonical_is_never_the_key_beside_an_address():
    table = {"Canonical Link Element 1": urls("@/a @/b"), "Address": ["http://x.test/a", "http://x.test/b"]}
    with pytest.raises(InputError, match="under 'Address'"):
        joined(table)


@pytest.mark.parametrize("spelling", ["http://x.test/b", "https://www.x.test/b", "https://x.test/b/", "http://dev/b"])
def test_a_table_that_joins_nothing_shows_a_like_pair(spelling):
    with pytest.raises(InputError, match=re.escape(f"It has '{spelling}' under 'url', and the graph has '{SITE}/b'")):
        joined({"url": ["http://a.test/other", spelling], "clicks": [1, 2]})


def test_other_spellings_of_a_url_join():
    index = index_of("@/ @/caf%C3%A9 @/thé https://y.test/")
    names = urls("/ https://X.test:443/#top @/café /café#menu @/th%C3%A9 (other)")
    result = joined({"page": names, "clicks": [1, 2, 4, 8, 16, 32], "ctr": [0.1, 0.2, 0.3, 0.3, 0.5, 0.6]}, index=index)
    assert columns(result) == {"clicks": [3, 12, 16, None], "ctr": [0.1, 0.3, 0.5, None]}
    assert result.notes == ["t1.csv: 5 of 5 URLs joined"]


def test_several_rows_for_a_page_in_any_order(redirects):
    rows = [
        (SITE + "/old", 1, 0.1, "moved", 301, "Moved"),
        (SITE + "/a", 2, 0.2, "own", 200, "A"),
        (SITE + "/a", 4, 0.3, "own", 200, "A"),
        (SITE + "/gone", 8, 1.0, "folded", 301, "Gone"),
    ]
    revenues = set()
    for order in itertools.permutations(rows):
        result = joined(pd.DataFrame(order, columns=["url", "Clicks", "Revenue", "kind", "Status Code", "Title 1"]))
        found = columns(result)
        revenues.add(found.pop("Revenue")[0])
        assert found == {"Clicks": [7, 8, None], "kind": ["own", "folded", None]}
        assert result.statuses.tolist() == [200, 0, 0]
        assert result.titles(np.arange(3)).to_pylist() == ["A", None, None]
        assert result.notes == ["t1.csv: 3 of 3 URLs joined, 2 of them through a redirect or canonical"]
    assert list(revenues) == [pytest.approx(0.6)]


def test_rows_that_disagree_give_null(redirects):
    table = {"url": urls("@/a @/a @/old @/b @/gone"), "query": ["x", "y", "z", None, "w"], "Views per user": [1] * 5}
    assert columns(joined(table)) == {"query": [None] * 3, "Views per user": [1, 1, None]}


def test_pages_are_summed_into_their_hosts():
    table = {"url": urls("@/a @/b https://y.test/"), "sessions": [1, 2, 4], "status": [200, 404, 200]}
    result = joined(table, index=index_of("x.test y.test", level="host"))
    assert columns(result) == {"sessions": [3, 4]}
    assert result.statuses.tolist() == [0, 0]
    assert result.notes == ["t1.csv: 3 of 3 URLs joined, 3 of them by their host"]


CRAWLED = {
    "Address": urls("@/a @/b @/c @/d @/e"),
    "Status Code": [200, 200, 404, 200, 0],
    "Status": ["OK", "OK", "Not Found", "OK", "Blocked"],
    "Indexability": ["Indexable", "Non-Indexable", "Non-Indexable", "Non-Indexable", ""],
    "Indexability Status": ["", "noindex", "Client Error", "Canonicalised", ""],
    "Title 1": ["A", "B", "", "D", ""],
    "Meta Robots 1": ["max-image-preview: none", "", "", "", ""],
    "X-Robots-Tag 1": ["", "", "", "None", ""],
}


def test_a_crawlers_facts_are_consumed():
    result = joined(CRAWLED, index=index_of("@/a @/b @/c @/d @/e"))
    assert list(columns(result)) == ["t1_Status"]
    assert result.statuses.tolist() == [200, 200, 404, 200, 0]
    assert result.robots.tolist() == [INDEX, NOINDEX, ROBOTS_UNKNOWN, NOINDEX, ROBOTS_UNKNOWN]
    assert result.indexable.tolist() == [INDEXABLE, *[NOT_INDEXABLE] * 3, INDEXABLE_UNKNOWN]


def test_clashing_headings_get_the_tables_stem():
    table = {"url": urls("@/a"), "Position": [2.5], "status": [1], "clicks": [1]}
    result = joined(table, {"url": urls("@/b"), "Clicks": [5]})
    assert list(columns(result)) == ["t1_Position", "t1_status", "clicks", "t2_Clicks"]
    assert result.statuses is result.robots is result.indexable is result.titles(np.arange(3)) is None


def test_traffic_and_the_urls_that_matched_no_page():
    names = urls("@/a @/lost @/lost#top /far (other)")
    result = joined(
        {"url": names, "New users": [1] * 5, "Views": [9] * 5, "Klicks": [1, 2, 3, 7, 9], "kind": ["x"] * 5}
    )
    name, values = result.traffic(None)
    assert (name, values.tolist()) == ("Klicks", [1, 0, 0])
    lost, values = result.unjoined(None)
    assert (lost.to_pylist(), values.tolist()) == (urls("@/far @/lost"), [7, 5])
    assert result.traffic("views")[0] == "Views"
    with pytest.raises(InputError, match="Did you mean 'Views'"):
        result.traffic("Vews")
    with pytest.raises(InputError, match="holds text, such as 'x'"):
        result.traffic("kind")


def test_it_is_stored_and_combined_with_a_later_one():
    file = io.BytesIO()
    write_batches(file, [joined(CRAWLED, CLICKS | {"a/b": [[1], [2]]}).arrays()])
    stored = Joined.from_arrays(Batches(file.getvalue()).columns())
    result = stored.combined(joined({"url": urls("@/b @/z"), "Clicks": [5, 6], "status": [500, 200]}))
    assert columns(result) == {
        "t1_Status": ["OK", "OK", "Not Found"],
        "a/b": [[2], None, [1]],
        "Clicks": [None, 5, None],
    }
    assert result.statuses.tolist() == [200, 500, 404]
    assert result.unjoined("clicks")[0].to_pylist() == urls("@/z")
    assert result.notes[0] == "t1.csv: 3 of 5 URLs joined"
