"""Folders, archives and workbooks as they come; and small files that would take much memory or time."""

import gzip
import shutil
import tracemalloc
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pytest

import crawlrank
from crawlrank import InputError
from crawlrank.graphs.arrays.columns import texts
from crawlrank.pipeline.readers.sources import workbooks
from crawlrank.pipeline.stages.numbering import SAMPLE, save_dictionary
from crawlrank.pipeline.storage.store import DiskStore
from tests.oracles import links_of
from tests.pipeline.readers.archives import page
from tests.pipeline.readers.test_tables import workbook

KONECT = {"net/out.net": "% asym unweighted\n1 2\n", "net/meta.net": "name: Net\n", "net/ent.net.name": "a\nb\n"}
WEB_GRAPH = {
    "vertices/part-0.txt.gz": "0\tcom.a\n1\tcom.b\n",
    "edges/part-0.txt.gz": "0\t1\n",
    "cc-host-vertices.paths.gz": "projects/host/vertices/part-0.txt.gz\n",
    "cc-host-edges.paths.gz": "projects/host/edges/part-0.txt.gz\n",
    "cc-host-ranks.txt.gz": "#harmonicc_pos\t#pr_pos\n1\t2\n",
    "cc-host.properties": "#BVGraph properties\n",
}
WARC = {"crawl.warc": page("p", "q").decode(), "crawl.cdx": " CDX N b a\nx y z\n", "crawl.cdxj.gz": "x 1 {}\n"}


def write_folder(files):
    for name, text in files.items():
        Path("download", name).parent.mkdir(parents=True, exist_ok=True)
        Path("download", name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())


@pytest.mark.parametrize("packing", [None, "zip", "bztar"])
@pytest.mark.parametrize(
    ("files", "link"), [(KONECT, (1, 2)), (WEB_GRAPH, ("a.com", "b.com")), (WARC, ("http://s/p", "http://s/q"))]
)
def test_a_download_with_its_other_files(here, files, link, packing):
    write_folder(files)
    location = shutil.make_archive("packed", packing, "download") if packing else "download"
    assert links_of(crawlrank.run(location, out="out")) == Counter([link])


def test_a_web_graph_that_lacks_a_listed_part(here):
    write_folder(WEB_GRAPH | {"cc-host-edges.paths.gz": "host/edges/part-0.txt.gz\nhost/edges/part-1.txt.gz\n"})
    with pytest.raises(InputError, match=r"edges/part-1\.txt\.gz is not there"):
        crawlrank.run("download", out="out")
    assert crawlrank.run(["download/vertices", "download/edges"], out="out").summary["links"] == 1


def test_a_real_wacz(data, here):
    assert crawlrank.run(data / "warc/example.wacz", out="out").summary["inputs"][0]["path"].endswith(".warc")


def test_a_tar_archive_that_is_cut_short(here):
    write_folder({"a.csv": "1,2\n" * 9000})
    Path("cut.tar").write_bytes(Path(shutil.make_archive("whole", "tar", "download")).read_bytes()[:20_000])
    with pytest.raises(InputError, match="cut short"):
        crawlrank.run("cut.tar", out="out")


def test_a_folder_with_two_links_to_itself(here):
    write_folder({"a.csv": "1,2\n"})
    for name in "one", "two":
        Path("download", name).symlink_to(".")
    assert links_of(crawlrank.run("download", out="out")) == Counter([(1, 2)])


@pytest.mark.parametrize("header", [[], [["source", "target"]]])
@pytest.mark.parametrize("names", [[1, 2, 3, 4], list("abcd")])
def test_links_that_go_on_in_a_second_sheet(rank, monkeypatch, header, names):
    links = list(pairwise(names))
    book = workbook(One=[["source", "target"], *links[:2]], Two=header + links[2:])
    with pytest.raises(InputError, match="go on from one to the next"):
        rank(book)
    assert links_of(rank(book, sheet="*")) == Counter(links)
    monkeypatch.setattr(workbooks, "FULL_SHEET", 3)
    assert links_of(rank(book)) == Counter(links)
    with pytest.raises(InputError, match="sheet 'Two', row 2: the target is missing"):
        rank(workbook(One=[["source", "target"], *links[:2]], Two=[links[2], names[:1]]))
    with pytest.raises(InputError, match="likely cut off"):
        rank(workbook(One=[["source", "target"], *links[:2]]))


def test_the_sample_of_a_long_name_is_small(tmp_path):
    store = DiskStore(str(tmp_path))
    save_dictionary(store, "names", texts(["x" * (8 << 20), "y"]))
    assert store.load_columns(SAMPLE + "names")["names"].nbytes < 1 << 20


@pytest.mark.parametrize(
    ("setting", "content", "message"),
    [
        ("seeds", b"a\n" * 30_000_000, "expands more than 100 times"),
        ("nodes", b"<urlset><url><loc>" + b"a" * 60_000_000, "longer than 4 MiB"),
        ("nodes", b"<urlset>" + b"<a>" * 20_000_000, "nested"),
    ],
    ids=["seeds", "long element", "deep elements"],
)
def test_a_small_gzip_takes_little_memory(rank, setting, content, message):
    rank("a,b\nb,a\n")
    Path("list.gz").write_bytes(gzip.compress(content, 6))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            rank("a,b\nb,a\n", **{setting: "list.gz"})
        peak = tracemalloc.get_traced_memory()[1] + pa.total_allocated_bytes()
    finally:
        tracemalloc.stop()
    assert peak < 300 << 20
