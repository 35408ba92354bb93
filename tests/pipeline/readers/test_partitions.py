"""Tables whose columns are not all stored in order in the file: partitioned tables, and pandas' index in Parquet."""

from collections import Counter
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import crawlrank
from crawlrank import InputError
from tests.oracles import links_of
from tests.site_oracle import OLD_MODEL

A, B, C = (f"https://x.test/{page}" for page in "abc")


def read(location, **options):
    return links_of(crawlrank.run(location, out="out", **options))


def save(columns, key, saved_as):
    """Partition a table as pandas does, or else as Spark does: with no record of where the column stood."""
    frame = pd.DataFrame(columns)
    if saved_as == "pandas":
        frame.to_parquet("table", partition_cols=[key])
        return
    pq.write_to_dataset(pa.Table.from_pandas(frame).replace_schema_metadata(), "table", partition_cols=[key])
    for path in list(Path("table").glob("*/*.parquet")):
        part = pq.ParquetFile(path).read().to_pandas()
        if saved_as == "csv":
            part.to_csv(path, index=False)
        elif saved_as == "jsonl":
            part.to_json(path, orient="records", lines=True)


@pytest.mark.parametrize("saved_as", ["pandas", "spark", "csv", "jsonl"])
class TestPartitioned:
    def test_screaming_frog_by_type(self, data, here, saved_as):
        export = pd.read_csv(data / "screaming-frog/2025-all_inlinks.csv")
        save(export, "Type", saved_as)
        followed = export[(export["Type"] == "Hyperlink") & export["Follow"]]
        run = crawlrank.run("table", out="out", **OLD_MODEL)
        assert links_of(run) == Counter(zip(followed["Source"], followed["Destination"], strict=True))
        assert run.summary["nodes"] == 58

    @pytest.mark.parametrize("key", ["source", "target", "weight"])
    def test_by_a_column_of_the_link(self, here, saved_as, key):
        save({"source": [A, A, B], "target": [B, C, A], "weight": [7, 8, 9]}, key, saved_as)
        assert read("table") == Counter([(A, B, 7), (A, C, 8), (B, A, 9)])

    def test_unknown_headings_are_refused_until_named(self, here, saved_as):
        save({"a": [1, 1, 2], "b": [2, 3, 1], "n": [70, 80, 90]}, "a", saved_as)
        with pytest.raises(InputError, match="--source and --target"):
            read("table")
        assert read("table", source="a", target="b") == Counter([(1, 2), (1, 3), (2, 1)])


def test_only_pandas_records_which_end_the_partition_column_was(here):
    columns = {"a": [A, A, B], "b": [B, C, A]}
    save(columns, "a", "pandas")
    assert read("table") == Counter([(A, B), (A, C), (B, A)])
    Path("table").rename("earlier")
    save(columns, "a", "spark")
    with pytest.raises(InputError, match="partition column 'a'"):
        read("table")


@pytest.mark.parametrize(
    ("folder", "header"),
    [
        ("crawl=2026-01", "source,target\n"),
        ("source=ahrefs", "source_id,target_id\n"),
        ("year=2026/month=1", "a,b\n"),
        ("year=2026", ""),
        ("site=blog", ""),
    ],
)
def test_folders_that_only_group_the_files(here, folder, header):
    Path("table", folder).mkdir(parents=True)
    Path("table", folder, "part.csv").write_text(header + "1,2\n2,3\n")
    assert read("table") == Counter([(1, 2), (2, 3)])


def test_parts_without_a_header(here):
    Path("table/a=1").mkdir(parents=True)
    Path("table/a=1/part.csv").write_text("2,70\n3,80\n")
    with pytest.raises(InputError, match=r"no header.*partition column 'a'"):
        read("table")
    assert read("table", source=1, target=2) == Counter([(2, 70), (3, 80)])


@pytest.mark.parametrize("index", [pd.Index(list("aab")), pd.Index([5, 5, 6]), pd.RangeIndex(9, 3, -2)])
def test_a_named_pandas_index_is_the_first_column(here, monkeypatch, index):
    monkeypatch.setattr("crawlrank.pipeline.readers.tables.parquet.PIECE_ROWS", 2)
    targets = list("bca") if index[0] == "a" else [7, 9, 2]
    pd.DataFrame({"link": targets}, index=index.rename("page")).to_parquet("links.parquet", row_group_size=1)
    assert read("links.parquet") == Counter(zip(index, targets, strict=True))


def test_an_unnamed_pandas_index_does_not_shift_the_column_numbers(here):
    pd.DataFrame({"a": [1, 2], "b": [2, 3]}, index=[70, 4]).rename(index=str).to_parquet("links.parquet")
    assert read("links.parquet", source=1, target=2) == Counter([(1, 2), (2, 3)])
