import csv
import errno
import gc
import io
import os
import resource
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

import crawlrank
from crawlrank import InputError
from tests.oracles import command, random_links

FORMULAS = ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", "  =1", '=HYPERLINK("http://x")']
OTHERS = ["007", "{=1}", "<r><t>x</t></r>", "</script>", "\x1b[31m", "javascript:alert(1)", "http://a/", "a\n=b", "é"]


@pytest.fixture
def run(here):
    names = FORMULAS + OTHERS
    pd.DataFrame({"source": names, "target": names[1:] + names[:1]}).to_parquet("links.parquet")
    return crawlrank.run("links.parquet", out="run")


def test_names_stay_text_in_a_workbook(run):
    assert command("export", "run", "all.xlsx").returncode == 0
    book = openpyxl.load_workbook("all.xlsx")
    assert book.sheetnames == ["ranks", "components", "residuals"]
    assert {(cell.data_type, cell.hyperlink) for cell in book["ranks"]["A"]} == {("s", None)}
    heading, *rows = (
        CalamineWorkbook.from_path("all.xlsx").get_sheet_by_name("ranks", load_merged_cells=False).to_python()
    )
    assert heading == list(run.ranks.columns)
    assert sorted(row[0] for row in rows) == sorted(FORMULAS + OTHERS)
    assert [row[1] for row in rows] == pytest.approx(list(run.ranks["rank"]), rel=1e-15)


def test_formulas_are_defused_in_csv_and_unchanged_in_parquet(run):
    crawlrank.export(run, "ranks.csv")
    crawlrank.export(run.ranks, "copy.parquet")
    with Path("ranks.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert {row["node"] for row in rows} == {"'" + name for name in FORMULAS} | set(OTHERS)
    assert [float(row["rank"]) for row in rows] == list(run.ranks["rank"])
    assert set(pd.read_parquet("copy.parquet")["node"]) == set(run.ranks["node"]) == set(FORMULAS + OTHERS)


def test_answers_series_and_large_ids_export(run):
    assert command("explain", "run", "007", "--out", "why.xlsx").returncode == 0
    assert list(pd.read_excel("why.xlsx", None, engine="openpyxl")) == ["sources", "destinations"]
    crawlrank.export(crawlrank.pagerank({"source": [2**62 + 1], "target": [-5]}).scores, "ids.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook("ids.xlsx").active["A"]] == ["node", -5, str(2**62 + 1)]
    assert command("export", "run", "few.csv", "-n", 3).returncode == 0 and len(pd.read_csv("few.csv")) == 3


@pytest.mark.parametrize(
    ("frame", "name", "message"),
    [
        (pd.DataFrame({"a": np.zeros(1_048_576)}), "kept.xlsx", "1,048,576 rows"),
        (pd.DataFrame({"a": ["x" * 32_768]}), "kept.xlsx", "longer than a cell"),
        (pd.DataFrame({"a": [1]}), "kept.xls", "must end in"),
        (pd.DataFrame({"a": [1]}), "run/residuals.csv", "belongs to a run"),
    ],
)
def test_what_does_not_fit_is_refused_and_the_old_file_stays(run, frame, name, message):
    Path(name).write_text("old")
    with pytest.raises(InputError, match=message):
        crawlrank.export(frame, name)
    assert Path(name).read_text() == "old" and not list(Path().glob(".*"))


@pytest.fixture(scope="module")
def large_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    random_links(3000, 9000).to_parquet(folder / "links.parquet")
    return crawlrank.run(folder / "links.parquet", out=folder / "run").path


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        (["export", "new/ranks.xlsx"], 20_000),  # met while rows go to a temporary file
        (["export", "-n", 1, "new/ranks.xlsx"], 3000),  # met while the workbook's parts are made
        (["export", "new/ranks.csv"], 20_000),
        (["export", "new/ranks.parquet"], 20_000),
        (["export", "-n", 1, "new/ranks.parquet"], 1500),  # met in the footer
        (["report", "--out", "new/report.html"], 20_000),
    ],
)
def test_a_full_disk_gives_one_line_and_leaves_nothing(large_run, here, arguments, limit):
    Path("temporary").mkdir()
    done = command(
        arguments[0],
        large_run,
        *arguments[1:],
        env=os.environ | {"TMPDIR": str(here / "temporary")},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert "Free some room" in line
    assert list(here.rglob("*")) == [here / "temporary"]


class FullFile(io.BytesIO):
    def write(self, data):
        if self.tell() + len(data) > 1000:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return super().write(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.xlsx", "a.csv", "a.parquet"])
def test_a_full_destination_is_an_os_error_and_nothing_else(here, monkeypatch, name):
    """The temporary folder has room, so a workbook fails as it is zipped."""
    Path("temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(here / "temporary"))
    monkeypatch.setattr(pa, "OSFile", lambda _path, _mode: FullFile())
    with pytest.raises(OSError, match="No space left"):
        crawlrank.export(pd.DataFrame({"a": range(1000)}), name)
    gc.collect()
    assert list(here.rglob("*")) == [here / "temporary"]


@pytest.mark.filterwarnings("error")
def test_a_workbook_that_is_refused_midway_leaves_nothing(here, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(here))
    with pytest.raises(InputError, match="longer than a cell"):
        crawlrank.export(pd.DataFrame({"a": ["x", "y", "z" * 40_000]}), "new/a.xlsx")
    gc.collect()
    assert list(here.iterdir()) == []
