import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

import crawlrank
from crawlrank.pipeline.settings.run_settings import RunSettings
from tests.oracles import ROOT, command

EXAMPLE = ROOT / "examples/crawl.csv"


def test_help_lists_every_setting_without_loading_the_engine():
    done = command("run", "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert all(f"--{name.replace('_', '-')}" in done.stdout for name in RunSettings.model_fields if name != "inputs")
    assert not any(module in done.stderr for module in ("numpy", "pandas", "dask"))


def test_off_a_terminal_output_is_plain_and_names_are_whole(here):
    name = "https://a.example/" + "x" * 300
    Path("links.csv").write_text(f"source,target\n\x1b[31mred,{name}\n")
    done = command("run", "links.csv", "--out", "out")
    assert "\x1b" not in done.stdout + done.stderr
    assert "crosscheck: NetworkX agrees" in done.stderr
    rows = [line.split("\t") for line in command("top", "out", "-n", 5).stdout.splitlines()]
    assert [row[1] for row in rows] == ["node", name, "\\x1b[31mred"]
    assert float(rows[1][2]) == crawlrank.open_run("out").ranks["rank"][0]


def test_a_terminal_shows_bars_with_the_live_residual(here):
    ours, theirs = pty.openpty()
    arguments = [sys.executable, "-m", "crawlrank", "run", EXAMPLE, "--iterations", "20000"]
    process = subprocess.Popen(
        arguments, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    )
    os.close(theirs)
    screen = b""
    with suppress(OSError):
        while block := os.read(ours, 4096):
            screen += block
    assert process.wait() == 0
    assert all(words in screen.decode() for words in ("━", ", residual ", "https://shop.example/basket"))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["run", "absent.csv"], 2, "absent.csv: no such file"),
        (["run", "*.tsv"], 2, "no file matches"),
        (["run"], 2, "no inputs"),
        (["run", EXAMPLE, "--dampng", "0.5"], 2, "--damping"),
        (["run", EXAMPLE, "--damping", "high"], 2, "damping cannot be 'high'"),
        (["run", EXAMPLE, "--out", EXAMPLE], 2, "is a file"),
        (["run", EXAMPLE, "--max-iterations", "2"], 3, "no convergence"),
        (["top", "."], 2, "no finished run"),
    ],
)
def test_exit_statuses(here, arguments, status, message):
    done = command(*arguments)
    assert done.returncode == status
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_flags_beat_the_config_file_whose_paths_start_beside_it(here):
    Path("job").mkdir()
    Path("job/links.csv").write_text("source,target\np,q\n")
    Path("job/config.yaml").write_text(
        "inputs: links.csv\nout: out\ndamping: 0.5\ntol: 1e-6\nreverse: true\nself-links: drop\n"
    )
    assert command("run", "--config", "job/config.yaml", "--damping", "0.6", "--no-reverse").returncode == 0
    settings = crawlrank.open_run("job/out").summary["settings"]
    assert [settings[name] for name in ("damping", "tol", "reverse", "self_links")] == [0.6, 1e-6, False, "drop"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("out: x\ndampng: 0.5\n", "config.yaml, line 2: unknown setting 'dampng'. Did you mean 'damping'"),
        ("\n\nmethod: fast\n", "config.yaml, line 3: method cannot be 'fast'"),
        ("tol: 1e-3\ntol: 1e-4\n", "line 2: 'tol' was set on line 1"),
        ("out: [\n", "line 2: not valid YAML"),
        ("- a\n", "setting: value"),
    ],
)
def test_bad_config_files(here, config, message):
    Path("config.yaml").write_text(config)
    with pytest.raises(crawlrank.InputError, match=message):
        crawlrank.run(EXAMPLE, config="config.yaml")


def test_off_a_terminal_no_two_names_print_alike(here):
    names = ["a\tb", "a\\tb", "a\nb", "a\\nb", "a\\", "\x1b", "\\x1b"]
    pd.DataFrame({"source": names, "target": names[1:] + names[:1]}).to_parquet("links.parquet")
    crawlrank.run("links.parquet", out="out")
    cells = {line.split("\t")[1] for line in command("top", "out").stdout.splitlines()[1:]}
    assert cells == {r"a\tb", r"a\\tb", r"a\nb", r"a\\nb", r"a\\", r"\x1b", r"\\x1b"}
    assert r"'c\td\\e' is not a page" in command("explain", "out", "c\td\\e").stderr
