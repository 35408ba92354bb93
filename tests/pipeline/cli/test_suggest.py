"""The command `suggest`."""

import io

import pandas as pd
import pytest

import crawlrank
from tests.oracles import ROOT, command

SITE = "https://orchard.example"
GRAFTING = f"{SITE}/guides/grafting"
PLUMS = f"{SITE}/shop/plum-trees"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("site") / "run"
    crawlrank.run(ROOT / "examples/site/all_inlinks.csv", out, join=ROOT / "examples/site/internal_all.csv")
    return out


def printed_table(*arguments):
    done = command(*arguments)
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout), sep="\t")


def test_what_if_takes_the_file_and_gives_the_gains(folder, here):
    (here / "targets.txt").write_text(f"{GRAFTING}\t1\n{PLUMS}\t3\n")
    assert command("suggest", folder, "--targets", "targets.txt", "-n", 3, "--out", "links.csv").returncode == 0
    links = pd.read_csv("links.csv")
    run = crawlrank.open_run(folder)
    expected = run.suggest({GRAFTING: 1, PLUMS: 3}, 3).links
    assert (
        len(links) == 3
        and links[["source", "target"]].values.tolist() == expected[["source", "target"]].values.tolist()
    )
    pages = printed_table("what-if", folder, "--add-links", "links.csv", "--table", "pages").set_index("node")
    changes = pages["new_rank"] - pages["old_rank"]
    assert changes[[GRAFTING, PLUMS]].sum() == pytest.approx(links["gain"].sum(), abs=2e-9)


def test_sources_by_pattern_and_by_file(folder, here):
    (here / "also.txt").write_text(f"{SITE}/\n{SITE}/basket\n")  # the basket is not indexable
    (here / "never.txt").write_text(f"{SITE}/shop/pear-trees\n")
    options = ["--source", "/shop/*", "--sources", "also.txt", "--exclude", "/shop/", "--excludes", "never.txt"]
    links = printed_table("suggest", folder, "--target", "/guides/grafting", *options, "--table", "links")
    assert set(links["source"]) == {f"{SITE}/", f"{SITE}/shop/apple-trees", PLUMS}


def test_the_count_does_not_cut_other_tables(folder):
    assert len(printed_table("suggest", folder, "--target", GRAFTING, "-n", 1, "--table", "payers")) > 1


def test_the_answer_in_words(folder):
    done = command("suggest", folder, "--target", f"{SITE}/guides/old-planting", "-n", 1)
    assert done.stdout.startswith("1 new link would take the rank of the target from")
    assert "Pages that lose most rank" in done.stdout
    assert f"counts as {SITE}/guides/planting" in done.stderr


def test_bad_targets(folder, here):
    assert "--targets FILE" in command("suggest", folder).stderr
    (here / "targets.txt").write_text(f"{SITE}/seeds\n")
    done = command("suggest", folder, "--targets", "targets.txt")
    assert done.returncode and f"target '{SITE}/seeds'" in done.stderr
