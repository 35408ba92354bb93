"""What lives in memory, and what in mapped files."""

import gc

import numpy as np

import crawlrank
from crawlrank.pipeline.storage import scratch


def test_a_run_on_mapped_files_alone_has_the_same_bits(dump, tmp_path, monkeypatch):
    dump.threaded()
    monkeypatch.setattr(scratch, "ALLOWANCE", 0)
    dump.assert_same_bits(crawlrank.run(dump.path, out=tmp_path / "mapped"))


def test_the_allowance_is_shared_and_comes_back(tmp_path, monkeypatch):
    for name, value in {"SMALL": 10, "ALLOWANCE": 1000, "_held": {}}.items():
        monkeypatch.setattr(scratch, name, value)
    room = scratch.ScratchAllocator(str(tmp_path))
    first, second = room.array(600, np.uint8), room.array(600, np.uint8)
    assert first.flags.owndata and not second.flags.owndata
    del first
    gc.collect()
    assert room.array(600, np.uint8).flags.owndata
