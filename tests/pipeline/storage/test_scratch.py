"""What lives in memory, and what in mapped files."""

import gc

import numpy as np
import pytest

import crawlrank
from crawlrank.graphs.blocks.block import BLOCK, Block
from crawlrank.graphs.blocks.packed import READS_BEFORE_KEEPING, PackedBlocks, packed_arrays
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


@pytest.mark.parametrize(("allowance", "kept"), [(0, 0), (170_000, 1), (10**6, 3)])
def test_unpacked_blocks_are_kept_within_the_allowance(monkeypatch, allowance, kept):
    for name, value in {"ALLOWANCE": allowance, "_held": {}}.items():
        monkeypatch.setattr(scratch, name, value)
    allocator = scratch.ScratchAllocator()
    sources = np.arange(40_000, dtype=np.uint32)  # 160,000 bytes
    block = Block(0, np.array([0, len(sources)], np.uint64), sources, None)
    stored = {name: array for name, array in packed_arrays(block, allocator).items() if array is not None}
    blocks = PackedBlocks([stored] * 3, allocator)
    *_, earlier, later = [list(blocks) for _ in range(READS_BEFORE_KEEPING + 1)]
    assert sum(one is other for one, other in zip(earlier, later, strict=True)) == kept
    assert [each.first for each in later] == [0, BLOCK, 2 * BLOCK] and np.array_equal(later[1].sources, sources)
