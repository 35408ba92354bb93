"""Files of tables by URL, as crawlers and reports save them. `@` stands for the site's origin."""

import gzip
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

from crawlrank import InputError
from crawlrank.pipeline.readers.lists.page_tables import page_table_in
from crawlrank.pipeline.readers.text import lines
from crawlrank.pipeline.settings.run_settings import InputSettings

pytestmark = pytest.mark.usefixtures("here")

SITE = "https://x.test"
URLS = [SITE + "/a", SITE + "/b"]
PAGES = 'Top pages,Clicks,CTR,Position\n@/a,"1,234",3.5%,1.25\n@/b,7,0%,10\n'
VALUES = [URLS, [1234, 7], [0.035, 0], [1.25, 10]]


def saved(text, name="t.csv", encoding="utf-8"):
    Path(name).write_bytes(text.replace("@", SITE).encode(encoding))
    return name


def read(name, **settings):
    table = page_table_in(name, InputSettings(**settings))
    return dict(zip(table.headings, (column.to_pylist() for column in table.columns), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        PAGES,
        '"Internal - All"\n' + PAGES,
        "Report,,,\nProperty:,@/,,\n,,,\n" + PAGES + 'Total,"1,241",,\n',
        "Die häufigsten Seiten;Klicks;CTR;Position\n@/a;1.234;3,5 %;1,25\n@/b;7;0 %;10\n",
        'Pages les plus populaires,Clics,CTR,Position\n@/a,1\u202f234,"3,5\xa0%","1,25"\n@/b,7,0\xa0%,10\n',
        "Páginas principales\tClics\tCTR\tPosición\n@/a\t1.234\t3,5%\t1,25\n@/b\t7\t0%\t10\n",
        "url clicks ctr position\n@/a 1234 0.035 1.25\n@/b 7 0 10\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_search_console_in_any_dialect(text, encoding):
    assert list(read(saved(text, encoding=encoding)).values()) == VALUES


def test_a_query_may_start_as_a_comment_does():
    name = saved("query,page,clicks\nshoes,@/a,1\n# a remark\n% off,@/a,2\n# of days,@/b,3\n")
    assert read(name)["query"] == ["shoes", "% off", "# of days"]


def test_compressed_and_in_another_encoding():
    Path("t.csv.gz").write_bytes(gzip.compress(f"url,Größe\n{URLS[0]},groß\n".encode("cp1252")))
    assert read("t.csv.gz", encoding="cp1252") == {"url": URLS[:1], "Größe": ["groß"]}
    with pytest.raises(InputError, match="line 2: this is not UTF-8"):
        read("t.csv.gz")


def test_the_file_of_a_zip_that_holds_urls():
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.writestr("Queries.csv", "Top queries,Clicks\nshoes,5\nhttps://x.test,1\n")
        archive.writestr("Pages.csv", PAGES.replace("@", SITE))
        archive.writestr("Filters.csv", f"Filter,Value\nSearch type,Web\nPage,{SITE}/\n")
        archive.writestr("Search appearance.csv", "Search Appearance,Clicks\n")
    assert list(read("all.zip").values()) == VALUES
    assert page_table_in("all.zip", InputSettings()).stem == "Pages"


def workbook(**sheets):
    with xlsxwriter.Workbook("all.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return "all.xlsx"


def test_the_sheet_that_holds_urls():
    pages = [["Top pages", "Clicks", "Position"], [URLS[0], 1234, 1.234]]
    name = workbook(Queries=[["Top queries", "Clicks"], ["shoes", 5]], Pages=pages)
    assert read(name) == {"Top pages": URLS[:1], "Clicks": [1234], "Position": [1.234]}
    with pytest.raises(InputError, match=r"could be any of .*May.*June"):
        read(workbook(May=pages, June=pages))


def test_parquet_parts_keep_their_types():
    Path("parts").mkdir()
    for number, url in enumerate(URLS):
        pd.DataFrame({"zip": ["12"], "clicks": [number]}, pd.Index([url], name="url")).to_parquet(f"parts/{number}.pq")
    assert read("parts") == {"url": URLS, "zip": ["12", "12"], "clicks": [0, 1]}


@pytest.mark.parametrize(
    "body",
    [
        'Page,Pageviews\n/a,"1,234"\n/2020/01,7\n,"1,241"\n\nDay Index,Pageviews\n1/1/20,1\n1/2/20,1\n1/3/20,1\n,3\n',
        "Page path and screen class,Views\n,1250,Grand total\n/a,1234\n(not set),9\n/2020/01,7\n",
    ],
)
def test_google_analytics(body):
    name = saved("# ----------\n# All Users\n# 20200101-20200103\n# ----------\n\n" + body)
    assert list(read(name).values()) == [["/a", "/2020/01"], [1234, 7]]


@pytest.mark.parametrize(
    ("heading", "cells", "beside", "values"),
    [
        ("words", ["5", "", "n/a", "#DIV/0!"], "", [5, None, None, None]),
        ("size", ["1.234", "5"], "", ["1.234", "5"]),
        ("size", ["1.234", "5"], "0.5", [1.234, 5.0]),
        ("size", ["1.234", "5"], "0,5", [1234, 5]),
        ("size", ["1.234,5", "-2"], "", [1234.5, -2.0]),
        ("size", ["5%", "5"], "", ["5%", "5"]),
        ("code", ["007", "8"], "", ["007", "8"]),
        ("code", ["1" * 20], "", ["1" * 20]),
        ("Title 1", ["404", "None"], "", ["404", "None"]),
        ("clicks", ["1.234", "1.000"], "", [1234, 1000]),
        ("clicks", ["1,000", "5"], "", [1000, 5]),
        ("clicks", ["1.000", "12.000"], "0.5", [1.0, 12.0]),
        ("users", ["Ann", "Bob"], "", ["Ann", "Bob"]),
    ],
)
def test_numbers(heading, cells, beside, values):
    name = saved(f"url;{heading};other\n" + "".join(f"@/a;{cell};{beside}\n" for cell in cells))
    assert repr(read(name)[heading]) == repr(values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("url,clicks\n@/a,1\n\n@/b,1.2K\n", "line 4: '1.2K' under 'clicks' is not a number"),
        ("url,clicks\n@/a,1.000\n@/b,2.000\n", "line 2: '1.000' under 'clicks' has either decimals or a thousands"),
        ("url,clicks,ctr\n@/a,5,0.5\n@/b,1.234,0\n", "line 3: '1.234' under 'clicks' has either"),
        ("url;clicks\n@/a;1.5\n@/b;2,5\n", "line 3: '2,5' under 'clicks' has another decimal mark"),
        ("url,clicks\n@/a,1\n@/b,1,234\n", "line 3: the row has 3 fields, not 2"),
        ("@/a,1\n@/b,2\n", "it has no header"),
        ("url,clicks\n", "it has no rows"),
        ("", "it is empty"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        read(saved(text))


def test_a_bad_count_is_found_in_a_later_chunk(monkeypatch):
    monkeypatch.setattr(lines, "CHUNK", 1000)
    rows = "".join(f"@/{page},{page}\n" for page in range(500))
    assert read(saved("url,clicks\n" + rows))["clicks"] == list(range(500))
    with pytest.raises(InputError, match="line 502: '<10'"):
        read(saved(f"url,clicks\n{rows}@/z,<10\n"))


def test_a_file_is_joined_without_pandas():
    saved("Address,Status Code,Indexability,Title 1,Meta Robots 1,Clicks,CTR\n@/a,200,Indexable,A,,1,3.5%\n/é,0,,,,,\n")
    program = f"""
import sys, numpy
from crawlrank.graphs.model import joining, url_matching as m
from crawlrank.graphs.web.settings import GraphSettings
from crawlrank.pipeline.readers.lists.page_tables import InputSettings, page_table_in
index = m.LabelIndex(m.NameTable([m.texts({URLS})]), GraphSettings())
joined = joining.join_tables(index, [page_table_in("t.csv", InputSettings())])
joined = joining.Joined.from_arrays(joined.arrays())
joined.take(numpy.arange(2)), joined.titles(numpy.arange(2)), joined.traffic(), joined.unjoined(), joined.robots
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
