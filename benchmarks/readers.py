"""Each reader against the bare library call on the same file, both on one thread."""

import gzip
import io
import random
from functools import partial
from urllib.parse import urldefrag, urljoin

import lxml.html
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
from python_calamine import CalamineWorkbook
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from benchmarks.measure import OUT, WORK, alternate, heading, row, synthetic
from crawlrank.pipeline.readers.planning import plan_input
from crawlrank.pipeline.readers.sources.files import find_files
from crawlrank.pipeline.settings.run_settings import InputSettings
from crawlrank.pipeline.storage.store import DiskStore


def read(path):
    """All that comes before names are encoded: detection, parsing and every check. Returns the number of rows."""
    plans = plan_input(InputSettings(), DiskStore(str(OUT)), True, *find_files([str(path)]))
    return sum(len(batch.rows.sources) for each in plans for piece in each.pieces for batch in piece.batches())


def made(name, write):
    path = WORK / name
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        write(path)
    return path


def arrow_csv(path, **parsing):
    return pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(use_threads=False), pyarrow.csv.ParseOptions(**parsing))


def packed(links, path):
    with pa.output_stream(path) as file:
        file.write(links.write_csv().encode())


def as_workbook(links, path):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for cells in [links.columns, *links.head(200_000).rows()]:
        sheet.append(cells)
    book.save(path)


def tables():
    numbers, urls = (
        pl.read_csv(synthetic(*source), separator="\t", has_header=False, new_columns=["source", "target"])
        for source in (("500k.tsv", "--pages", 500_000), ("200k-urls.tsv", "--pages", 200_000, "--urls"))
    )
    spaced = numbers.select(pl.format("{}  {}", "source", "target").alias("source  target"))
    cases = {
        "CSV, integers": ("numbers.csv", numbers.write_csv, arrow_csv),
        "CSV, URLs": ("urls.csv", urls.write_csv, arrow_csv),
        "CSV, quoted URLs": (
            "quoted.csv",
            partial(urls.write_csv, quote_style="always"),
            partial(arrow_csv, newlines_in_values=True),
        ),
        "Runs of spaces": ("spaced.txt", spaced.write_csv, partial(pd.read_csv, sep=r"\s+")),
        "gzip": ("numbers.csv.gz", partial(packed, numbers), arrow_csv),
        "zstd": ("urls.csv.zst", partial(packed, urls), arrow_csv),
        "Parquet, integers": (
            "numbers.parquet",
            numbers.write_parquet,
            partial(pyarrow.parquet.read_table, use_threads=False),
        ),
        "Parquet, URLs": ("urls.parquet", urls.write_parquet, partial(pyarrow.parquet.read_table, use_threads=False)),
        "JSON Lines": (
            "urls.jsonl",
            urls.write_ndjson,
            partial(pyarrow.json.read_json, read_options=pyarrow.json.ReadOptions(use_threads=False)),
        ),
        "xlsx": (
            "urls.xlsx",
            partial(as_workbook, urls),
            lambda path: CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python(),
        ),
    }
    heading("Format", "Rows", "crawlrank", "Bare library", "Times as long")
    for name, (file, write, bare) in cases.items():
        path = made(file, write)
        read(path)
        (ours, rows), (theirs, _) = alternate({"ours": partial(read, path), "bare": partial(bare, path)}, 5).values()
        row(name, f"{rows:,}", f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.1f}")


def write_archive(path, seed=0, pages=3000):
    """Pages of about 30 kB with 100 links: menus, neighbours and other sites."""
    chance = random.Random(seed)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(5000)]
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for number in range(pages):
            hrefs = [f"/section/{menu}" for menu in range(30)] + [
                f"page-{chance.randrange(pages)}.html" for _ in range(50)
            ]
            hrefs += [f"https://site-{chance.randrange(10**5)}.example/{chance.choice(words)}" for _ in range(20)]
            body = "".join(
                f'<div class="item"><p>{" ".join(chance.choices(words, k=35))} <a href="{href}">more</a></p></div>'
                for href in hrefs
            )
            http = StatusAndHeaders("200 OK", [("Content-Type", "text/html; charset=utf-8")], protocol="HTTP/1.1")
            url = f"https://site-{seed}-{number // 100}.example/articles/page-{number}.html"
            payload = io.BytesIO(f"<!doctype html><html><body>{body}</body></html>".encode())
            writer.write_record(writer.create_warc_record(url, "response", payload=payload, http_headers=http))


def warcio_and_lxml(path):
    links = []
    with path.open("rb") as file:
        for record in ArchiveIterator(file):
            if record.rec_type == "response" and "html" in record.http_headers.get("Content-Type", ""):
                url = record.rec_headers["WARC-Target-URI"]
                hrefs = lxml.html.fromstring(record.content_stream().read()).xpath("//a/@href")
                links += [(url, urldefrag(urljoin(url, href)).url) for href in hrefs]
    return len(links)


def archives():
    path = made("crawl-0.warc.gz", write_archive)
    found = alternate({"ours": partial(read, path), "script": partial(warcio_and_lxml, path)}, 3)
    (ours, _), (theirs, links) = found.values()
    heading("WARC", "Links", "crawlrank", "warcio and lxml", "Ratio")
    row(
        f"{len(gzip.decompress(path.read_bytes())) / 1e6:.0f} MB of HTML",
        f"{links:,}",
        f"{ours:.2f} s",
        f"{theirs:.2f} s",
        f"{theirs / ours:.1f}x",
    )
