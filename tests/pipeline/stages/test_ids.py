"""Integer ids, which are stored packed and numbered by a bitmap; and the files that a large run removes early."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import crawlrank
from crawlrank import InputError
from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.pipeline.readers.text import lines
from crawlrank.pipeline.stages.ingest import chunks
from crawlrank.pipeline.stages.partition import ids, shuffle, stage
from tests.oracles import links_of
from tests.pipeline.stages.test_host_graphs import hosts_of, random_pairs, write_host_graph, write_parts


@pytest.fixture
def small_tasks(monkeypatch):
    monkeypatch.setattr(lines, "CHUNK", 2000)
    monkeypatch.setattr(chunks, "TASK_LINKS", 300)
    monkeypatch.setattr(ids, "PART_NAMES", 100)
    monkeypatch.setattr(shuffle, "WAVE_TASKS", 1)


@pytest.mark.parametrize(
    ("step", "least", "other"),
    [(1, 0, 0), (1, 77, 77), (3, 5, 5), (1, 2**31 - 300, 2**31), (10**6, 0, 0), (1, 0, -1), (1, 0, "word")],
    ids=["whole range", "offset", "gaps", "too large", "sparse", "negative", "mixed"],
)
def test_ids_of_any_spread(here, small_tasks, step, least, other):
    links = [*map(tuple, (random_pairs(300, 2000) * step + least).tolist()), (other, least)]
    write_parts("links", links[:-1], 3)
    write_parts("more", links[-1:] * 2, 1)
    run = crawlrank.run(["links", "more"], out="out", names="text" if other == "word" else "auto", header=False)
    expected = Counter(links + links[-1:])
    assert {tuple(map(str, link)): count for link, count in links_of(run).items()} == {
        tuple(map(str, link)): count for link, count in expected.items()
    }


@pytest.mark.parametrize("settings", [{}, {"level": "host"}])
@pytest.mark.parametrize("order", ["ascending", "gaps", "shuffled", "sparse"])
def test_vertices_in_any_order(here, small_tasks, order, settings):
    hosts = hosts_of(100)
    links = random_pairs(len(hosts), 900)
    links = links[links[:, 0] != links[:, 1]]
    numbers = np.arange(len(hosts)) * {"gaps": 3, "sparse": 10**9}.get(order, 1)
    if order == "shuffled":
        np.random.default_rng(0).shuffle(numbers)
    write_host_graph("cc", hosts, links, numbers, parts=3)
    run = crawlrank.run("cc", out="out", **settings)
    assert links_of(run) == Counter((hosts[source], hosts[target]) for source, target in links)
    assert run.summary["nodes"] == len(hosts)


@pytest.mark.parametrize(
    ("vertices", "message"),
    [
        ([1, 2, 3], "0 is in none"),
        ([0, 1, 2], "3 is in none"),
        ([0, 1, 3, 4], "2 is in none"),
        ([0, 1, 1, 2, 3], "1 is in the vertex files twice"),
        ([0, 1, 2, 3, 3], "3 is in the vertex files twice"),
    ],
)
def test_each_id_needs_one_vertex(here, vertices, message):
    write_parts("cc/vertices", [(vertex, f"com.h{row}") for row, vertex in enumerate(vertices)], 2)
    write_parts("cc/edges", [(0, 1), (2, 3)], 1)
    with pytest.raises(InputError, match=f"the id {message}"):
        crawlrank.run("cc", out="out")


def test_a_large_run_removes_its_files_in_waves_and_can_run_again(here, small_tasks, monkeypatch):
    monkeypatch.setattr(stage, "MAX_KEPT_ID_ROWS", 100)
    monkeypatch.setattr(ids, "PART_NAMES", BLOCK)
    monkeypatch.setattr(lines, "CHUNK", 100_000)
    monkeypatch.setattr(chunks, "TASK_LINKS", 10_000)
    pages = 4 * BLOCK
    links = np.c_[np.arange(pages), np.random.default_rng(0).permutation(pages)]
    write_parts("links", links.tolist(), 2)
    held = []  # before each wave: the numbers of chunks and of routed files
    run_wave = shuffle._run_wave

    def watched(*arguments):
        held.append([len(list(Path("out/.crawlrank").glob(files))) for files in ("ingest/*/*.arrow", "**/routed-*/*")])
        return run_wave(*arguments)

    monkeypatch.setattr(shuffle, "_run_wave", watched)
    assert links_of(crawlrank.run("links", out="out", threads=1)) == Counter(map(tuple, links.tolist()))
    chunk_counts, routed_counts = np.array(held).T
    first_building = chunk_counts.argmin()
    assert first_building > 2
    assert (np.diff(chunk_counts[: first_building + 1]) < 0).all()
    assert chunk_counts[first_building] == 0
    assert len(held) == first_building + 4
    assert (np.diff(routed_counts[first_building:]) < 0).all()

    again = crawlrank.run("links", out="out", reverse=True)
    assert links_of(again) == Counter(map(tuple, links[:, ::-1].tolist()))
