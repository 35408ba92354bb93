"""Tables that were exploded, translated, joined, summed up or printed: the right links, or advice that works."""

import io
import json
from collections import Counter

import dask.dataframe as dd
import pandas as pd
import pytest

import crawlrank
from crawlrank import InputError
from crawlrank.pipeline.readers.text import lines
from tests.oracles import dense_pagerank, links_of
from tests.site_oracle import OLD_MODEL

A, B, C = (f"http://s/{name}" for name in "abc")
STAR = [(A, B), (A, C), (B, A)]
URL_ROWS = "".join(f"http://s/{page},http://s/{page + 1}\n" for page in range(260))
NUMBER_ROWS = "".join(f"{page},{page + 1}\n" for page in range(260))


def short(value):
    return ascii(value)[:45]


def frame_of(content):
    return pd.read_csv(io.StringIO(content))


def assert_ranks(frame, links, **options):
    pages = sorted({page for link in links for page in link})
    exact = dense_pagerank(len(pages), [(pages.index(source), pages.index(target), 1) for source, target in links])
    scores = crawlrank.pagerank(frame, **options).scores
    assert scores.to_dict() == pytest.approx(dict(zip(pages, exact, strict=True)), abs=1e-8)


@pytest.mark.parametrize(
    "content",
    [
        f"url,links_url\n{A},{B}\n{A},{C}\n{B},{A}\n",
        f"url,links_url\n{A},{B}\n{B},{A}\n{C},\n{A},{C}\n",
        f"url,links_url,crawl_time\n{A},{B},2026-01-01\n{A},{C},2026-01-01\n{B},{A},2026-01-02\n",
        f"url,links_url,links_nofollow\n{A},/b,False\n{A},/n,True\n{A},/c,False\n{B},/a,False\n",
        f"url,links_url,redirect_urls\n{A},{B},http://s/old\n{A},{C},http://s/old\n{B},/old,\n",
        f"url,links_url,links_nofollow\n{A},\"['{B}', '/n', '{C}']\",\"[False, True, False]\"\n{B},['{A}'],[False]\n",
        f"url,links_url\n{A},/stale@@/older\n{A},{B}@@{C}\n{B},/stale\n{B},{A}\n",
    ],
    ids=range(7),
)
def test_advertools_tables_in_any_shape(rank, content):
    assert links_of(rank(content, **OLD_MODEL)) == Counter(STAR)
    assert_ranks(frame_of(content), STAR, **OLD_MODEL)


def test_an_exploded_page_may_span_batches(rank, monkeypatch):
    monkeypatch.setattr(lines, "CHUNK", 64)
    links = [(f"http://s/{page}", f"http://s/{target}") for target in range(2) for page in range(250)]
    rows = "".join(f"{source},{target}\n" for source, target in links)
    run = rank("url,links_url\nhttp://s/lonely,\n" + rows, **OLD_MODEL)
    assert links_of(run) == Counter(links)
    assert len(run.ranks) == 251


def test_a_real_crawl_ranks_alike_when_split_and_when_exploded(data):
    whole = pd.read_json(data / "edge-lists/advertools.jl", lines=True)[["url", "links_url"]]
    expected = pytest.approx(crawlrank.pagerank(whole).scores.to_dict(), abs=1e-9)
    split = whole.assign(links_url=whole["links_url"].str.split("@@"))
    assert crawlrank.pagerank(split).scores.to_dict() == expected
    assert crawlrank.pagerank(split.explode("links_url")).scores.to_dict() == expected


def test_advertools_cells_that_are_lists(here):
    frame = pd.DataFrame(
        {
            "url": [A, B, C],
            "links_url": [[B, C, "/n"], [A], None],
            "links_nofollow": [[False, False, True], [False], []],
        }
    )
    assert_ranks(frame, STAR, **OLD_MODEL)
    frame.to_parquet("crawl.parquet")
    assert links_of(crawlrank.run("crawl.parquet", out="out", **OLD_MODEL)) == Counter(STAR)
    with pytest.raises(InputError, match="links_url holds struct"):
        crawlrank.pagerank(pd.DataFrame({"url": [A], "links_url": [{"href": B}]}))


@pytest.mark.parametrize(
    "headings",
    [
        "Ziel,Quelle",
        "Ziel-URL,Quell-URL",
        "Zielseite,Quellseite",
        "URL de destino,URL de origen",
        "Page cible,Page d'origine",
        "Цель,Источник",
        "リンク先,リンク元",
        "Link URL,Page URL",
        "href,url",
        "Linked page,Page",
        "URL,Inlinks from",
        "URL,First found at",
    ],
    ids=short,
)
def test_the_target_may_come_first(rank, headings):
    content = f"{headings}\n{B},{A}\n{C},{A}\n{A},{B}\n"
    assert links_of(rank(content)) == Counter(STAR)
    assert_ranks(frame_of(content), STAR)


@pytest.mark.parametrize(
    ("headings", "hyperlink", "asset"),
    [
        ("タイプ,ソース,宛先", "ハイパーリンク", "画像"),
        ("Тип,Источник,Назначение", "Гиперссылка", "Изображение"),
        ("Tyyppi,Mistä,Mihin", "Linkki", "Kuva"),
        ("Link type,Source URL,Target URL", "Href link", "Image link"),
        ("Art,Source,Destination", "Hyperlink", "CSS"),
        ("What,Source,Destination", "Hyperlink", "Picture"),
    ],
    ids=short,
)
@pytest.mark.parametrize("hyperlinks", [1, 250])
def test_images_are_not_ranked_whatever_they_are_called(rank, headings, hyperlink, asset, hyperlinks):
    content = f"{headings}\n" + f"{hyperlink},{A},{B}\n" * hyperlinks + f"{asset},{A},http://s/i.png\n"
    with pytest.raises(InputError, match=f"{asset}.*--format csv"):
        rank(content)
    with pytest.raises(InputError, match=f"{asset}.*format='csv'"):
        crawlrank.pagerank(frame_of(content))
    assert links_of(rank(content, format="csv"))[A, "http://s/i.png"] == 1


@pytest.mark.parametrize(
    ("before", "stray", "after"),
    [
        (f"{A},{B}\n", "target,source", f"{C},{A}\n"),
        ("1,2\n2,3\n", "from,to", "3,1\n"),
        ("1,2\n2,3\n", "Total,2", ""),
        ("a,b\n", "target,source", "b,c\n"),
        (URL_ROWS, "Total,260", ""),
        (URL_ROWS, "Gesamtergebnis:,260", ""),
        (URL_ROWS, "destination_url,source_url", f"{C},{A}\n"),
        (URL_ROWS, f"error,{A}", ""),
        (NUMBER_ROWS, "FromNodeId,ToNodeId", "3,1\n"),
        (NUMBER_ROWS, "u,v", "3,1\n"),
        (NUMBER_ROWS, "Grand Total,260", ""),
    ],
    ids=short,
)
def test_second_headers_and_totals_are_bad_rows(rank, before, stray, after):
    content = f"source,target\n{before}{stray}\n{after}"
    line = 2 + before.count("\n")
    with pytest.raises(InputError, match=f"line {line}: .*second header or a total"):
        rank(content)
    with pytest.raises(InputError, match=f"row {line - 2} .*second header or a total"):
        crawlrank.pagerank(frame_of(content))
    clean = links_of(rank(f"source,target\n{before}{after}"))
    assert links_of(rank(content, bad_rows="skip")) == clean
    assert links_of(rank(content, names="text"))[tuple(stray.split(","))] == 1


@pytest.mark.parametrize(
    ("content", "links"),
    [
        (f"source,target\n{A},\"['{B}', '{C}']\"\n{B},['{A}']\n", STAR),
        (f"source,target\n{A},{B} {C}\n{B},{A}\n", STAR),
        ('source,target\na,"{b,c}"\nb,{a}\nc,{}\n', ["ab", "ac", "ba"]),
        ("source,target\na,{b}\nb,{a}\n", ["ab", "ba"]),
        ("source,target\na,b c\nb,a\nc,a\n", ["ab", "ac", "ba", "ca"]),
        ('source,target\n1,"{2,3}"\n2,{1}\n', [(1, 2), (1, 3), (2, 1)]),
    ],
    ids=short,
)
def test_the_advice_for_lists_in_cells_works(rank, content, links):
    with pytest.raises(InputError, match="give --format adjlist --header"):
        rank(content)
    for header in True, None:
        assert links_of(rank(content, format="adjlist", header=header)) == Counter(map(tuple, links))


def test_urls_between_spaces_under_an_unknown_header(rank):
    content = f"url,links\n{A},{B} {C}\n{B},{A} {B} {C}\n{C},{A}\n"
    with pytest.raises(InputError, match="--format adjlist"):
        rank(content)
    assert links_of(rank(content, format="adjlist")) == Counter([*STAR, (B, B), (B, C), (C, A)])


@pytest.mark.parametrize("name", ["links.jsonl", "links.json", "links.parquet", "wide.csv"])
def test_other_tables_of_lists_are_told_to_explode(here, name):
    def save(frame):
        if name == "wide.csv":
            frame.assign(depth=1).to_csv(name, index=False)
        elif name == "links.parquet":
            frame.to_parquet(name, index=False)
        else:
            frame.to_json(name, orient="records", lines=name == "links.jsonl")

    frame = pd.DataFrame({"source": [A, B], "target": [[B, C], [A]]})
    save(frame)
    with pytest.raises(InputError, match="explode") as refusal:
        crawlrank.run(name, out="out")
    assert "--format adjlist" not in str(refusal.value)
    if name != "wide.csv":
        with pytest.raises(InputError, match="not JSON or Parquet"):
            crawlrank.run(name, out="out", format="adjlist")
    save(frame.explode("target"))
    assert links_of(crawlrank.run(name, out="out")) == Counter(STAR)


@pytest.mark.parametrize(
    "content",
    [
        "id,views\n1,100\n2,35\n3,7\n",
        "id,Aufrufe\n1,100\n2,35\n3,7\n",
        "node,degree\n1,2\n2,2\n3,1\n",
        "node,in_degree\n1,2\n1,2\n3,1\n",
        "size\tcomponents\n9\t1\n1\t9\n",
        "node,community\n1,1\n2,1\n3,2\n",
        "page,category\nHome,nav\nAbout,nav\nBlog,content\n",
        "page,owner\nHome,al\nAbout,bo\nBlog,al\n",
    ],
    ids=short,
)
def test_a_list_of_pages_in_two_columns_is_refused(rank, content):
    frame = pd.read_csv(io.StringIO(content), sep="[,\t]", engine="python")
    with pytest.raises(InputError, match="list of pages"):
        rank(content, header=True)
    with pytest.raises(InputError, match="list of pages"):
        crawlrank.pagerank(frame)
    assert rank(content, source=frame.columns[0], target=frame.columns[1]).summary["links"] == len(frame)


@pytest.mark.parametrize(
    ("content", "links"),
    [
        ("node,neighbor\n1,2\n3,4\n", [(1, 2), (3, 4)]),
        ("source,target\nfrom,to\nto,be\n", [("from", "to"), ("to", "be")]),
        ("user,friend\n1,2\n3,4\n", [(1, 2), (3, 4)]),
        ("id,boss\n1,2\n2,3\n3,3\n", [(1, 2), (2, 3), (3, 3)]),
        ("source,target,type\nal,bo,image\nbo,cy,text\n", [("al", "bo"), ("bo", "cy")]),
        ("source,target,type\napp,ui,import\nui,theme,css\n", [("app", "ui"), ("ui", "theme")]),
        (f"source,target,anchor\n{A},{B},more\n{A},{C}.png,Photo\n", [(A, B), (A, f"{C}.png")]),
        (f"Link type,Source,Target\nText link,{A},{B}\nImage link,{A},{C}\n", [(A, B), (A, C)]),
        (f"source,target\n{A},{B}\n{B},{C}\n{C},about\n", [(A, B), (B, C), (C, "about")]),
        ("source,target\n{1-a},{2-b}\n{2-b},{3-c}\n", [("{1-a}", "{2-b}"), ("{2-b}", "{3-c}")]),
        (json.dumps([{"source": "a ", "target": "b"}, {"source": " b", "target": "a"}]), [("a", "b"), ("b", "a")]),
        ('{"source": "a ", "target": "b"}\n{"source": "\\tb", "target": "a"}\n', [("a", "b"), ("b", "a")]),
        ("  from to\n1    5  6\n2    6  7\n", [(5, 6), (6, 7)]),
        ("    u  v\n3   5  6\n17  6  7\n", [(5, 6), (6, 7)]),
    ],
    ids=short,
)
def test_links_that_look_like_something_else(rank, content, links):
    assert links_of(rank(content)) == Counter(links)


def test_a_word_among_integers_is_a_page(rank):
    links = links_of(rank(f"source,target\n{NUMBER_ROWS}start,1\n260,end\n"))
    assert links["start", "1"] == links["260", "end"] == 1


def test_spaces_around_names_in_a_frame_are_dropped_as_in_its_file():
    frame = frame_of("source,target\na, b\nb, a\n")
    assert_ranks(frame, [("a", "b"), ("b", "a")])
    assert_ranks(frame, [("a", " b"), ("b", " a")], names="text")


def test_a_decimal_comma_between_tabs(rank):
    content = "source\ttarget\tweight\na\tb\t3,5\n"
    with pytest.raises(InputError, match=r"'3,5'.*--decimal comma"):
        rank(content)
    assert links_of(rank(content, decimal="comma")) == Counter([("a", "b", 3.5)])


def test_links_in_the_index_of_a_frame():
    frame = pd.DataFrame(STAR, columns=["source", "target"]).assign(weight=1)
    assert_ranks(frame.set_index(["source", "target"]), STAR)
    assert_ranks(frame.set_index("target"), STAR)
    assert_ranks(dd.from_pandas(frame.set_index("source"), npartitions=1), STAR)
    numbers = pd.DataFrame({"u": [1, 1, 2], "v": [2, 3, 1]})
    assert_ranks(numbers.set_index("u"), [(1, 2), (1, 3), (2, 1)])
    assert_ranks(numbers.rename_axis("row"), [(1, 2), (1, 3), (2, 1)])
    dates = pd.to_datetime(["2026", "2026", "2027"]).rename("date")
    assert_ranks(numbers.set_index(dates), [(1, 2), (1, 3), (2, 1)])
