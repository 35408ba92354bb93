"""ARC files, resource records, and zstd with a dictionary."""

import gzip
import io
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import lxml.html
import pytest
from fastwarc import stream_io
from warcio.archiveiterator import ArchiveIterator

import crawlrank
from crawlrank import InputError
from crawlrank.pipeline.readers.archives.formats import recognise
from crawlrank.pipeline.readers.sources.streams import zstd
from tests.oracles import links_of
from tests.pipeline.readers.archives import arc_header, arc_record, page, pages, record, short
from tests.site_oracle import OLD_MODEL

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"


@pytest.mark.parametrize(
    ("start", "name", "expected"),
    [
        (b"WARC/1.1\r\n", "a.water.warc", "warc"),
        (b"WARC/1.0\r\n", "a.warc.wat.gz", "wat"),
        (b"filedesc://a.arc 0", "a", "arc"),
        (b"a,b\n", "a.warc", None),
    ],
)
def test_formats_are_told_by_content(start, name, expected):
    assert recognise(SimpleNamespace(start=start, file=SimpleNamespace(name=name))) == expected


def test_planning_loads_no_parser():
    code = "import sys, crawlrank.pipeline.readers.archives.formats; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"fastwarc", "selectolax", "w3lib"} & set(loaded)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_arc(rank, version, pack):
    records = [
        arc_header(version),
        arc_record("dns:s", b"s. 60 IN A 192.0.2.1", version, content_type="text/dns"),
        arc_record("http://s/p", OK + b" " * 200_000 + b"<a href='a b'><a href=moved>", version, "20260102000000"),
        arc_record("http://s/p", OK + b"<a href=older>", version, "202601010000"),
        arc_record("http://s/a b", OK + b"<a href=p>", version, content_type="text/html; charset=utf-8"),
        arc_record("http://s/empty", b"", version, content_type="no-type"),
        arc_record("http://s/moved", b"HTTP/1.0 301 Moved\nLocation: /bare\n\n", version),
        arc_record("http://s/bare", b"<a href=p>", version),
    ]
    run = rank(b"".join(map(pack, records)))
    assert short(run) == ["a%20b p", "bare p", "p a%20b", "p bare"]
    assert run.summary["inputs"][0]["format"] == "arc"


@pytest.mark.parametrize(
    "tail",
    [
        arc_record("http://s/q", OK + b"<a href=p>")[:-5],
        arc_record("http://s/q", OK + b"<a href=p>")[:20],
        b"http://s/q 192.0.2.1 20260101000000 text/html -1\n",
        b"stray words\n",
    ],
)
def test_a_damaged_arc(rank, tail):
    archive = arc_header() + arc_record("http://s/p", OK + b"<a href=q>") + tail
    with pytest.raises(InputError, match=r"links\.txt, record 3: "):
        rank(archive)
    assert short(rank(archive, bad_rows="skip")) == ["p q"]


def test_the_wat_of_an_arc(rank):
    def described(date, href):
        response = {"HTML-Metadata": {"Links": [{"path": "A@/href", "url": href}]}}
        envelope = {
            "ARC-Header-Metadata": {"Target-URI": "http://s/p", "Date": date},
            "Payload-Metadata": {"HTTP-Response-Metadata": response},
        }
        return record("metadata", "http://s/p", json.dumps({"Envelope": envelope}).encode(), "application/json")

    assert short(rank(described("20260102000000", "new") + described("20260101000000", "old"))) == ["p new"]


@pytest.mark.parametrize("name", ["example.arc.gz", "example-resource.warc.gz"])
def test_real_files_against_warcio_and_lxml(data, here, name):
    expected = []
    with (data / "warc" / name).open("rb") as file:
        for found in ArchiveIterator(file, arc2warc=True):
            if found.rec_type in ("response", "resource"):
                hrefs = lxml.html.fromstring(found.content_stream().read()).xpath("//a/@href")
                expected += [(found.rec_headers["WARC-Target-URI"], href) for href in hrefs]
    assert list(links_of(crawlrank.run(data / "warc" / name, out="out", **OLD_MODEL)).elements()) == expected


def test_only_html_resources_with_web_urls_are_pages(rank):
    archive = [
        record("resource", "http://s/p", "<a href=я>".encode("koi8-r"), "text/html; charset=koi8-r"),
        record("resource", "http://s/p", b"\x89PNG", "image/png", day=2),
        record("resource", "urn:text:http://s/p", b"<a href=http://s/no>", "text/html"),
        record("resource", "metadata://gnu.org/software/wget/warc/wget.log", b"<a href=http://s/no>", "text/plain"),
        page("q", "p"),
    ]
    run = rank(b"".join(archive))
    assert short(run) == ["p %D1%8F", "q p"]
    assert pages(run) == ["%D1%8F", "p", "q"]


RING = [page(f"p{number}", f"p{(number + 1) % 300}") for number in range(300)]
RING_LINKS = sorted(f"p{number} p{(number + 1) % 300}" for number in range(300))


def dictionary_frame(content):
    return b"\x5d\x2a\x4d\x18" + len(content).to_bytes(4, "little") + content


@pytest.mark.parametrize("compressed", [False, True])
def test_zstd_with_a_dictionary_as_fastwarc_writes_it(here, compressed):
    dictionary = stream_io.zstd_train_dictionary_from_samples(RING, 2000)
    file = io.BytesIO()
    writer = stream_io.ZstdWriter(file, dictionary=dictionary, compress_dictionary_frame=compressed)
    for each in RING:
        writer.write(each)
        writer.finish()
    writer.flush()
    assert file.getvalue().startswith(b"\x5d\x2a\x4d\x18")
    Path("ring.warc.zst").write_bytes(file.getvalue())
    assert short(crawlrank.run("ring.warc.zst", out="out")) == RING_LINKS


def test_zstd_with_a_dictionary_keeps_the_records_before_a_cut(rank):
    dictionary = zstd.train_dict(RING, 2000)
    frames = [zstd.compress(each, zstd_dict=dictionary) for each in [*RING, page("last", "p0")]]
    archive = dictionary_frame(dictionary.dict_content) + b"".join(frames)[:-5]
    with pytest.raises(InputError, match="record 301: "):
        rank(archive)
    assert short(rank(archive, bad_rows="skip")) == RING_LINKS


@pytest.mark.parametrize(
    "start",
    [
        dictionary_frame(bytes(100))[:50],
        dictionary_frame(b""),
        dictionary_frame(b"\x28\xb5\x2f\xfd not zstd"),
        dictionary_frame(b"\x37\xa4\x30\xec not a dictionary") + zstd.compress(RING[0]),
        dictionary_frame(zstd.compress(bytes(33 << 20))),
    ],
    ids=["cut", "empty", "badly compressed", "damaged", "too large"],
)
def test_a_bad_dictionary_is_an_input_error(rank, start):
    with pytest.raises(InputError, match=r"links\.txt: "):
        rank(start)
