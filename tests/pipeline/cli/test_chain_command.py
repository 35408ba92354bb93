import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import crawlrank
from crawlrank import InputError
from crawlrank.pipeline.readers.chain.kinds import read_chain_file
from crawlrank.pipeline.settings.run_settings import ChainFileSettings
from tests.browser import opened
from tests.oracles import ROOT, command
from tests.pipeline.cli.test_questions import printed

WEATHER, VISITS = ROOT / "examples/chains/weather.csv", ROOT / "examples/chains/visits.txt"


def read(text, name="chain.csv", **settings):
    Path(name).write_bytes(text.encode())
    found = read_chain_file(name, ChainFileSettings(**settings))
    return crawlrank.MarkovChain.fit(found.sequences) if found.chain is None else found.chain


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ("0.75,0.25\n1,0\n", "01"),
        ("a,b\n0.75,0.25\n1,0\n", "ab"),
        ("0,1\n0.75,0.25\n1,0\n", "01"),
        ("a,0.75,0.25\nb,1,0\n", "ab"),
        (",1,2\n1,0.75,0.25\n2,1,0\n", "12"),
        ("\ufeffMy chain,,\r\n\r\nfrom/to,b,a\r\na,25%,75%\r\nb,,100%\r\n", "ab"),
        ("sep=;\n;a;b\na;0,75;0,25\nb;1;0\n", "ab"),
        ("a;0,75;0,25\nb;1,0;0,0\n", "ab"),
        ("0,75 0,25\n1,0 0,0\n", "01"),
        ("0.75, 0.25\n1, 0\n", "01"),
        ("# typed\n    a    b\na  3/4  1/4\nb   1    0\n", "ab"),
        ("From,To,Probability\na,a,0.75\na,b,0.25\nb,a,1\n", "ab"),
        ("source\ttarget\tcount\na\ta\t6\na\tb\t2\nb\ta\t5\n", "ab"),
        ("from,to\na,a\na,a\na,a\na,b\nb,a\n", "ab"),
        ("user_id,Time,State\n1,10,b\n1,9,a\n1,11,a\n2,1,a\n2,2,a\n2,3,a\n2,4,a\n", "ab"),
        ("state,2,1\n1,0.25,0.75\n2,0,1\n", "12"),
        ("from,to,transition_probability\na,a,0.75\na,b,0.25\nb,a,1\n", "ab"),
        ("date,state\n1/9/2024,a\n1/10/2024,a\n1/13/2024,a\n2/1/2024,a\n3/1/2024,b\n1/2/2025,a\n", "ab"),
        ("date;state\n9.1.2024 9:05;a\n9.1.2024 10:05;a\n13.1.2024;a\n1.2.2024;a\n2.2.2024;b\n1.1.2025;a\n", "ab"),
        ("time,state\n9:00,a\n9:30,a\n10:00,a\n10:00:01,a\n11:00,b\n12:00,a\n", "ab"),
        ("a a a a\na b a\n", "ab"),
        ("a\na\na\na\nb\na\n", "ab"),
        ("1 1 1 1 2 1\n", "12"),
    ],
)
def test_one_chain_as_people_write_it(here, text, states):
    chain = read(text)
    assert list(chain.states) == list(states) and chain.matrix.to_numpy().tolist() == [[0.75, 0.25], [1, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b\na,0.5,0.5\nb,0.9,0.3\n", r"line 3: row 'b' sums to 1\.2"),
        (",a,b\na,0.7,0.4\nb,0.3,0.6\n", "line 2: .* transposed"),
        ("0.5,0.5,0\n0.5,x,0\n0,0,1\n", "line 2: 'x' is not a number"),
        ("0.5,0.25,0.25\n0.5,0.25,0.25\n", "square"),
        ("from,to,p\na,b,1\n", "line 2: row 'b' sums to 0"),
        ("time,state\n1,a\n2,\n", "line 3: the state is missing"),
        ("time,state\n1,a\n1,b\n", "line 3: .* order is unknown"),
        ("who,when,what\nx,1,a\nx,2,b\n", "--state"),
        ("weather\nsun\nrain\nsun\n", "--state"),
        ("\n", "empty"),
        ("# a comment\n", "nothing but comments"),
        ("a,b;c\nd,e;f\n", "two separators .* tabs"),
        ('from,to,count\na,a,"1,200"\na,b,300\n', "line 2: '1,200' has either decimals or a thousands"),
        ("from;to;count\na;a;1.200\na;b;300\n", "thousands"),
        ("from,to,customers\na,a,9\na,b,1\n", "column 'customers'"),
        ("patient,visit_date,state\n1,2024-02-01,b\n2,2024-01-02,c\n", "'patient'.* --sequence"),
        ("date,state\n1/2/2024,a\n2/1/2024,b\n", "day or month"),
        ("0 1 1\n1 0 0\n0 0 1\n", "--normalize.* --kind lines"),
        (",a,b,Total\na,0.5,0.5,1\nb,1,0,1\n", "'Total' has no row"),
    ],
)
def test_bad_or_unclear_files_are_named(here, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_counts_can_be_normalized_and_states_can_hold_spaces(here):
    assert read(",a,b\na,30,10\nb,7,0\n", normalize=True).matrix.to_numpy().tolist() == [[0.75, 0.25], [1, 0]]
    assert list(read("very hot\ncold\nvery hot\n", kind="states").states) == ["cold", "very hot"]
    Path("last.txt").write_text("a b a b c")
    assert "Never seen to be left" in command("chain", "describe", "last.txt").stdout


def test_a_comma_in_one_line_of_sequences_is_no_separator(here):
    assert list(read("a b a\nb a b\na b, a\n").states) == ["a", "b", "b,"]


def test_describe_step_fit_and_sample(here):
    assert list(printed("chain", "describe", WEATHER, "--table", "states")["stationary"]) == pytest.approx(
        [1 / 2, 1 / 3, 1 / 6]
    )
    assert list(printed("chain", "step", WEATHER, "--steps", 2, "--start", "sunny")["probability"]) == pytest.approx(
        [0.5875, 0.2975, 0.115]
    )
    Path("days.txt").write_text(command("chain", "sample", WEATHER, "--length", 100_000, "--seed", 3).stdout)
    assert command("chain", "fit", "days.txt", "--out", "fitted.xlsx").returncode == 0
    fitted = printed("chain", "step", "fitted.xlsx").set_index("state")
    assert np.abs(fitted - pd.read_csv(WEATHER, index_col=0)).max(axis=None) < 0.02
    assert "Order 1 has the lowest" in command("chain", "orders", "days.txt").stdout
    Path("text.txt").write_text("the cat sat\non the mat")
    words = command("chain", "sample", "text.txt", "--kind", "words", "--order", 2, "--start", "cat sat", "--length", 5)
    assert words.stdout == "cat sat on the mat\n"
    refused = command("chain", "describe", WEATHER, "--order", 2)
    assert refused.returncode == 2 and "for sequences" in refused.stderr


def test_the_page_draws_the_chain_and_keeps_names_as_text(here):
    Path("visits.txt").write_text(
        VISITS.read_text().replace("home", "<script>alert(1)</script>").replace("left", "<b>")
    )
    done = command("chain", "describe", "visits.txt", "--html", "page.html", "--table", "absorption")
    assert pd.read_csv(io.StringIO(done.stdout), sep="\t")["ends with bought"][0] == pytest.approx(1 / 3)
    with opened("page.html", 360) as page:
        assert (page.locator("circle.transient").count(), page.locator("circle.recurrent").count()) == (4, 2)
        assert page.locator(".arrow").count() == 12 and page.locator(".pygal-chart").count() == 1
        assert "<script>alert(1)</script>" in page.locator("#states td.name").all_inner_texts()


@pytest.mark.parametrize("matrix", [[[1]], np.eye(2), np.roll(np.eye(30), 1, axis=1), np.full((7, 7), 1 / 7)])
def test_odd_chains_have_a_page(here, matrix):
    assert f"{len(matrix)} state" in Path(crawlrank.report(crawlrank.MarkovChain(matrix), "page.html")).read_text()
