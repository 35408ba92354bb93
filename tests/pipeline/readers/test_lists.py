"""Files of seeds and of pages, as people and programs write them. `@` stands for the start of a URL."""

from pathlib import Path

import networkx as nx
import pytest

from crawlrank import InputError
from crawlrank.pipeline.readers.lists.small_lists import pages_in
from crawlrank.pipeline.settings.run_settings import InputSettings
from tests.oracles import scores_of

SITE = "https://x.test/"
RING = [(SITE + source, SITE + target) for source, target in ("ab", "bc", "ca")]
LINKS = "".join(f"{source},{target}\n" for source, target in RING)


def saved(text):
    Path("list.txt").write_text(text.replace("@", SITE))
    return "list.txt"


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("@a # home\n@b\n", (1, 1)),
        ("@a # home\n@b # blog\n", (1, 1)),
        ("url\n@a # home\n@b\n", (1, 1)),
        ("@a 9 # home\n@b\n", (9, 1)),
        ("@a,9 # home\n@b,1\n", (9, 1)),
        ("@a 9\n@b\n", (9, 1)),
        ("@a\t9\n@b\n", (9, 1)),
        ("url;Gewicht\n@a;9\n@b;1\n", (9, 1)),
        ("0,1\n@a,9\n@b,1\n", (9, 1)),
        (" link \n------\n @a\n @b\n(2 rows)\n", (1, 1)),
    ],
)
def test_seeds(rank, text, weights):
    seeds = dict(zip([SITE + "a", SITE + "b"], weights, strict=True))
    expected = nx.pagerank(nx.DiGraph(RING), personalization=seeds, tol=1e-13, max_iter=1000)
    assert scores_of(rank(LINKS, seeds=saved(text))) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("page,clicks\n@a,9\n@b,1\n", "'clicks' weighs the pages.*head it 'weight'"),
        ("url,weight\n@a,9\n@b,\n", "line 3: the weight is missing"),
        ("@a,9\n@b,\n", "line 2: the weight is missing"),
        ("@a\t\n@b\t2\n", "line 1: the weight is missing"),
        ("@a (home)\n@b\n", "line 1: .*not a page"),
        ('["@a", "@b"]', "JSON"),
    ],
)
def test_seeds_that_are_refused(rank, text, message):
    with pytest.raises(InputError, match=message):
        rank(LINKS, seeds=saved(text))


@pytest.mark.parametrize(
    "text",
    [
        "0\n@y\n@z\n",
        "@y # new\n@z\n",
        " url \n-----\n @y\n @z\n(2 rows)\n",
        " link \n-----\n @y\n @z\n(2 rows)\n",
        " n | url \n----+-----\n 1 | @y\n 2 | @z\n(2 rows)\n",
        "+-----+\n| url |\n+-----+\n| @y |\n| @z |\n+-----+\n",
    ],
)
def test_pages(rank, text):
    assert set(rank(LINKS, nodes=saved(text)).ranks["node"]) == {SITE + page for page in "abcyz"}


@pytest.mark.parametrize("text", ["2.0\n9.0\n", "id\n2.0\n9.0\n", "9 # new\n2\n"])
def test_numbered_pages(rank, text):
    assert set(rank("1,2\n", nodes=saved(text)).ranks["node"]) == {1, 2, 9}


def test_among_words_every_line_is_a_page(rank):
    run = rank("source,target\na,b\n", nodes=saved("Sonata #2\nNA\n2.0\nb\n"))
    assert set(run.ranks["node"]) == {"a", "b", "Sonata #2", "NA", "2.0"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@y,@z\n", "one name on each line"),
        ("7 8 9\n", "one name on each line"),
        ("0,@y\n1,@z\n", "add a header"),
        ("@x\n@y,@z\n", "line 2: .*list of pages"),
        ('["@y", "@z"]', "JSON"),
        ('[\n  "@y",\n  "@z"\n]\n', "JSON"),
        ("'@y'\n'@z'\n", "single quotes"),
        ("y # new\nz\n", "line 1: .*comment"),
        ("@z\nNA\n", "line 2: 'NA' stands for a missing value"),
        ("@z\nTotal: 1\n", "line 2: .*no URL"),
    ],
)
def test_pages_that_are_refused(rank, text, message):
    with pytest.raises(InputError, match=message):
        rank(LINKS, nodes=saved(text))


@pytest.mark.parametrize("names", [["2.0", "9.0"], [SITE, "NA", SITE + "z # new"]])
def test_names_that_are_text_are_taken_as_they_stand(here, names):
    assert pages_in(saved("\n".join(names)), InputSettings(names="text")) == names
