"""When a table is a list of links: what is refused, what settles it, and what must not be refused."""

import gzip
import io
import json
import sqlite3
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crawlrank
from crawlrank import InputError
from crawlrank.graphs.arrays.columns import texts
from crawlrank.graphs.interpreters.name_rules import NameRules
from crawlrank.graphs.tables.cells import MISSING_MARKS, Kind, is_list
from crawlrank.graphs.tables.rows import Faults
from crawlrank.pipeline.readers.text import lines
from tests.oracles import dense_pagerank, links_of, scores_of
from tests.site_oracle import OLD_MODEL

A, B, C = (f"http://s/{name}" for name in "abc")
MANY_NUMBERS = "".join(f"{page},{page + 1}\n" for page in range(1, 400))
MANY_URLS = "".join(f"http://s/{page},http://s/{page + 1}\n" for page in range(1, 400))


def short(value):
    return ascii(value)[:40]


@pytest.mark.parametrize(
    ("content", "message", "options", "links"),
    [
        ("1 2 5\n2 3 7\n", "3 columns and no header.*1' -> '2'.*--weight 3", {"weight": 3}, [(1, 2, 5.0), (2, 3, 7.0)]),
        ("1 2 5\n2 3 7\n", "--weight none", {"weight": "none"}, [(1, 2), (2, 3)]),
        ("0,a,b\n1,b,c\n", "--source and --target", {"source": 2, "target": 3}, [("a", "b"), ("b", "c")]),
        ("a\tlikes\tb\nb\tlikes\ta\n", "relations", {"source": 1, "target": 3}, [("a", "b"), ("b", "a")]),
        ("a\tb\tx\nb\tc\ty\tz\n", "line 2: .*4 fields, not 3", {"source": 1, "target": 2}, [("a", "b"), ("b", "c")]),
        ("node,next\n1,2,3\n2,3\n", "adjacency list", {"format": "adjlist", "header": True}, [(1, 2), (1, 3), (2, 3)]),
        ("a\tb,c\nb\tc\nc\ta\n", "lists of pages", {"format": "adjlist"}, ["ab", "ac", "bc", "ca"]),
        ("1: 2 3\n2: 3\n3:\n", "adjacency list", {"format": "adjlist"}, [(1, 2), (1, 3), (2, 3)]),
        ("1\t[2, 3]\n2\t[]\n", "lists of pages", {"format": "adjlist"}, [(1, 2), (1, 3)]),
        (f"{A},5\n{B},7\n", "holds URLs", {"source": 1, "target": 2}, [(A, "5"), (B, "7")]),
        ("source,target\n1,x\n2,y\n", "holds integers", {"names": "text"}, ["1x", "2y"]),
        ("source,target\n1,2\n2,NA\n", "line 3: 'NA' stands", {"names": "text"}, ["12", ("2", "NA")]),
        ("source,target\n1,2\n2,3.0\n", "line 3: '3.0' is no integer", {"names": "text"}, ["12", ("2", "3.0")]),
        (f"source,target,kind\n{A},{B},a\n{A},{C},img\n", "holds 'img'", {"format": "csv"}, [(A, B), (A, C)]),
        ("4 5\n1 2\n2 3\n3 4\n4 1\n1 3\n", "line of sizes", {"header": True}, [(1, 2), (2, 3), (3, 4), (4, 1), (1, 3)]),
        ("source;target;weight\na;b;1.250\n", "--decimal", {"decimal": "comma"}, [("a", "b", 1250.0)]),
        ("source;target;weight\na;b;1.250\n", "--decimal", {"decimal": "point"}, [("a", "b", 1.25)]),
    ],
    ids=short,
)
def test_a_refusal_names_the_option_that_settles_it(rank, content, message, options, links):
    with pytest.raises(InputError, match=message):
        rank(content)
    assert links_of(rank(content, **options)) == Counter(map(tuple, links))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("5 5 3\n1 2\n1 3\n2 3\n", "line 1: .*line of sizes"),
        ("home,0.5\nblog,0.25\n", "holds numbers"),
        ("id,label\n1,home\n2,blog\n", "list of pages"),
        (f"url,canonical\n{A},{A}\n{B},{A}\n", "list of pages"),
        (f"Adresse,Inhalt,Kanonisch\n{A},text/html,{A}\n{B},text/html,{A}\n", "list of pages"),
        (f"{A}\n{B}\n", "one column.*--nodes"),
        ("('a', 'b')\n('b', 'c')\n", "tuples"),
        ("[1, 2]\n[2, 3]\n", "tuples"),
        ("Row(src=1, dst=2)\nRow(src=2, dst=3)\n", "tuples"),
        (json.dumps({"url": A, "links": [B, C]}), "adjacency list"),
        ('{"nodes": [{"id": 1}], "links": [{"source": 1, "target": 1}]}', "node-link"),
        ("[[1, 2], [2, 3]]", "not an array of objects"),
        (f"種類,元,先,状態,追跡\nリンク,{A},{B},200,true\n画像,{A},{C},200,true\n", "crawler's export"),
        (f"Type,Source,Destination,Follow\nLänk,{A},{B},true\nCSS,{A},{C},true\n", "'Länk' is not understood"),
        (f"Typ,Quelle,Ziel,Verfolgt\nHyperlink,{A},{B},false\n", "'Verfolgt' is not understood"),
        (f"Typ,Quelle,Ziel\nHyperlink,{A},{B}\nHTTP-Umweg,{B},{C}\n", "line 3: the Type 'HTTP-Umweg'"),
        (f"source,target,nofollow\n{A},{B},perhaps\n", "line 2: 'perhaps' does not say"),
        ("Source,Target,Type\na,b,Directed\nb,c,Sideways\n", "line 3: the Type 'Sideways'"),
    ],
    ids=short,
)
def test_other_refusals(rank, content, message):
    with pytest.raises(InputError, match=message):
        rank(content)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        *((f"{MANY_NUMBERS}7,{mark}\n", "missing value") for mark in ("NA", r"\N", "null")),
        *((f"{MANY_URLS}{mark},{A}\n", "missing value") for mark in ("NA", "-", "#N/A")),
        (f'{MANY_NUMBERS}7,"2,3"\n', "a list of pages"),
        (f"{MANY_NUMBERS}7,1.23E+11\n", "no integer"),
        (f"{MANY_URLS}{A},{B}|{C}\n", "a list of pages"),
        (f"{MANY_URLS}{A},['{B}']\n", "a list of pages"),
        (MANY_NUMBERS.replace(",", "\t") + "7\t8\t9\n", "3 fields, not 2"),
        ("source,target,type\n" + MANY_URLS.replace("\n", ",a\n").partition("\n")[2] + f"{A},{B},CSS\n", "'CSS'"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_what_lies_past_the_first_rows_is_a_bad_row(rank, pack, content, message):
    with pytest.raises(InputError, match=f"line 400: .*{message}"):
        rank(pack(content.encode()))


@pytest.mark.parametrize(
    ("content", "links"),
    [
        ("source,target\nNA,007\n007,null\n", [("NA", "007"), ("007", "null")]),
        (f"source,target\n{A},../b\n{A},mailto:a@s\n{A},c.html\n", [(A, "../b"), (A, "mailto:a@s"), (A, "c.html")]),
        (f'source,target\n{A},"{B}?u=x,{C}"\n{A},"{B}/w_3,h_2/{C}"\n', [(A, f"{B}?u=x,{C}"), (A, f"{B}/w_3,h_2/{C}")]),
        (f"source,target,anchor\n{A},{B},CSS\n{A},{C},Image\n", [(A, B), (A, C)]),
        (f"1,{A},{B},JavaScript\n2,{A},{C},more\n", [(A, B), (A, C)]),
        ("source,target,language\na,b,JavaScript\n", [("a", "b")]),
        (f"source,target,status\n{A},{B},200\n{B},{C},404\n", [(A, B), (B, C)]),
        ("source,target,start,end\na,b,2020,2021\n", [("a", "b")]),
        ("source,target\n1984,Orwell\n1984,Novel\n", [("1984", "Orwell"), ("1984", "Novel")]),
        ("source,target\n1.0,1.10\n1.10,1.1\n", [("1.0", "1.10"), ("1.10", "1.1")]),
        ("1.0 2.0\n2.0 3.0\n", [(1, 2), (2, 3)]),
        ('{"source": 1.0, "target": 2}\n', [(1, 2)]),
        ("Unnamed: 0,u,v\n0,5,6\n", [(5, 6)]),
        ("from\tto\n1\ta\tb\n2\tb\tc\n", [("a", "b"), ("b", "c")]),
        ('"V1" "V2"\n"3" "a" "b"\n"7" "c" "d"\n', [("a", "b"), ("c", "d")]),
        ("src|dst\n1|2\n(1 row)\n", [(1, 2)]),
        ("+-----+-----+\n| src | dst |\n+-----+-----+\n|   1 |   2 |\n+-----+-----+\n1 row in set\n", [(1, 2)]),
        ("source\ttarget\r\né\tü\r\n".encode("utf-16"), [("é", "ü")]),
        (b"\xfe\xff" + '[{"from": "é", "to": 1}]'.encode("utf-16-be"), [("é", "1")]),
        ('[{"from": 1, "to": 2}]\n[{"from": 2.0, "to": 3}]'.replace("2.0", "2"), [(1, 2), (2, 3)]),
        (f"Type;Source;Destination;Größe;Follow\nHyperlink;{A};{B};é;VRAI\n".encode("cp1252"), [(A, B)]),
        (f"Tipo,Fuente,Destino,Seguir\nHipervínculo,{A},{B},true\nRedirección HTTP,{B},{C},true\n", [(A, C)]),
    ],
    ids=short,
)
def test_what_is_links_is_read(rank, content, links):
    assert links_of(rank(content)) == Counter(links)


@pytest.mark.parametrize(
    ("headings", "followed", "barred"),
    [
        ("Referring page URL,Target URL,Nofollow", "false", "true"),
        ("Referring Page URL,Link URL,Type", "image", '"Nofollow, Content"'),
        ("Source url,Target url,Nofollow", "FALSE", "TRUE"),
        ("Source URL,Target URL,Is nofollow", "0", "1"),
        ("Referring URL,Target URL,Followed", "Yes", "No"),
    ],
)
def test_nofollow_columns_count(rank, headings, followed, barred):
    content = f"{headings}\n{A},{B},{followed}\n{A},{C},{barred}\n"
    run = rank(content)
    assert links_of(run) == Counter([(A, B)])
    assert run.summary["rows"] == {"read": 2, "used": 1, "left_out": {"nofollow": 1}}
    assert links_of(rank(content, nofollow="keep")) == Counter([(A, B), (A, C)])
    for nofollow in "drop", "evaporate":
        ranking = crawlrank.pagerank(pd.read_csv("links.txt"), nofollow=nofollow)
        assert ranking.scores.to_dict() == scores_of(rank(content, nofollow=nofollow))


@pytest.mark.parametrize("undirected", [False, True])
def test_gephi_mixes_directed_and_undirected_rows(rank, undirected):
    run = rank("Source,Target,Type\n0,1,Undirected\n1,2,Directed\n2,2,Undirected\n", undirected=undirected)
    links = [(0, 1), (1, 0), (1, 2), (2, 2)] + ([(2, 1)] if undirected else [])
    assert links_of(run) == Counter(links)
    exact = dense_pagerank(3, [(*link, 1) for link in links])
    scores = crawlrank.pagerank(pd.read_csv("links.txt"), undirected=undirected).scores
    assert np.abs(scores.sort_index() - exact).sum() <= 1e-9


def test_a_table_of_undirected_rows_is_an_undirected_graph(rank):
    run = rank("Source,Target,Type\na,b,Undirected\n")
    assert run.summary["undirected"]
    assert run.what_if(add_links=[("b", "c")]).ranking.scores.idxmax() == "b"


@pytest.mark.parametrize("chunk", [64, 1 << 20])
def test_the_decimal_mark_is_decided_once_for_a_file(rank, monkeypatch, chunk):
    monkeypatch.setattr(lines, "CHUNK", chunk)
    filler = "x;y;1\n" * 300
    with pytest.raises(InputError, match=r"line 303: the weight '1\.250' has either"):
        rank(f"source;target;weight\na;b;0,5\n{filler}a;c;1.250\n")
    assert links_of(rank(f"source;target;weight\na;b;0.5\n{filler}a;c;1.250\n"))["a", "c", 1.25] == 1
    with pytest.raises(InputError, match="line 303: the weight '2,5'"):
        rank(f"source;target;weight\na;b;0.5\n{filler}a;c;2,5\n")


def test_crawlers_tables_in_memory_rank_as_their_files(rank):
    export = f"""Type,Source,Destination,Follow,Target
Hyperlink,{A},http://s/old,true,_blank
Hyperlink,{A},{C},false,
Image,{A},http://s/i.png,true,
HTTP Redirect,http://s/old,{B},true,
HTML Canonical,{C},{A},true,
Hyperlink,{B},{A},true,_self
"""
    crawl = f"url,links_url,links_nofollow,redirect_urls\n{A},/old@@{C},False@@True,\n{B},{A},False,http://s/old\n"
    for content in export, crawl:
        frame = pd.read_csv(io.StringIO(content))
        assert crawlrank.pagerank(frame, **OLD_MODEL).scores.to_dict() == pytest.approx({A: 0.5, B: 0.5})
        for settings in {}, OLD_MODEL, {"nofollow": "keep", "canonicals": "fold"}, {"redirects": "keep"}:
            assert crawlrank.pagerank(frame, **settings).scores.to_dict() == scores_of(rank(content, **settings))
    every_row = crawlrank.pagerank(pd.read_csv(io.StringIO(export)), "Source", "Destination", format="csv")
    assert "http://s/i.png" in every_row.scores


@given(
    st.lists(st.lists(st.sampled_from([A, "/b", "x" * 70, "NA", *" ,;|@[({?"]), max_size=4).map("".join), max_size=9)
)
def test_the_quick_scan_of_urls_misses_nothing(names):
    faults = Faults()
    NameRules(Kind.URL).check(texts(["unseen,", *names])[1:], faults)
    assert list(faults.rows()) == [row for row, name in enumerate(names) if name in MISSING_MARKS or is_list(name)]


def sqlite_file():
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE links (source, target)")
    return database.serialize()


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("links.db", sqlite_file(), "an SQLite database"),
        ("links.duckdb", b"\x9a\x11\x02\x7f\x00\x31\x01\x10DUCK@" + bytes(99), "a DuckDB database"),
        ("cnr.graph", np.random.default_rng(0).bytes(500), "a WebGraph BVGraph"),
        ("cnr.properties", b"#BVGraph properties\nnodes=5\n", "the properties of a WebGraph"),
        ("links.txt", b"// made by hand\nstrict digraph {\n a -> b\n}\n", "a Graphviz DOT file"),
        ("links.bin", np.random.default_rng(1).bytes(500), "a binary file"),
        ("links.bin", np.arange(100, dtype=np.int32).tobytes(), "a binary file"),
        ("sitemap.xml", b'<?xml version="1.0"?><urlset></urlset>', "a sitemap"),
    ],
    ids=short,
)
def test_other_kinds_of_file_are_named(rank, name, content, what):
    with pytest.raises(InputError, match=f"it is {what}") as refusal:
        rank(content, name)
    assert "--encoding" not in str(refusal.value)


def test_utf16_without_a_mark_is_told_from_binary(rank):
    with pytest.raises(InputError, match="--encoding utf-16-le"):
        rank("source,target\nа,б\n".encode("utf-16-le"))  # noqa: RUF001
    assert links_of(crawlrank.run(Path("links.txt"), out="out", encoding="utf-16-le")) == Counter([("а", "б")])  # noqa: RUF001
