"""Pages that a file's header declares by their count, and that may have no links."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_arrow
from crawlrank.graphs.blocks.block import MAX_PAGES
from crawlrank.graphs.tables.batch import Batch
from crawlrank.pipeline.readers.sources.files import InputFile

PIECE_PAGES = 1 << 20


@dataclass(frozen=True)
class NumberedPages:
    numbers: range
    prefix: str = ""

    def batches(self) -> Iterator[Batch]:
        yield Batch(pages=prefixed(to_arrow(np.arange(self.numbers.start, self.numbers.stop)), self.prefix))


def numbered_pages(file: InputFile, numbers: range, prefix: str = "") -> list[NumberedPages]:
    if len(numbers) > MAX_PAGES:
        raise file.error(f"its header declares {len(numbers):,} pages, and the limit is {MAX_PAGES:,}")
    return [
        NumberedPages(numbers[start : start + PIECE_PAGES], prefix) for start in range(0, len(numbers), PIECE_PAGES)
    ]


def prefixed(names: pa.Array, prefix: str) -> pa.Array:
    return pc.utf8_replace_slice(names.cast(TEXT), 0, 0, prefix) if prefix else names
