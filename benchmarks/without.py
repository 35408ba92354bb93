"""The command line with one hand-written piece taken out: `python without.py PIECE run ...`."""

import sys

from crawlrank.pipeline import cli
from crawlrank.pipeline.cli import startup


def use_arrows_hash_table():
    import numpy as np
    import pyarrow as pa

    from crawlrank.graphs.arrays.columns import to_numpy
    from crawlrank.graphs.names import spans

    def distinct(columns):
        encoded = pa.chunked_array([column.texts() for column in columns]).dictionary_encode()
        return encoded.chunk(0).dictionary, [to_numpy(chunk.indices).view(np.uint32) for chunk in encoded.chunks]

    spans.distinct = distinct


def use_arrows_csv_reader():
    from crawlrank.pipeline.readers.text import plain

    plain.plain_batch = lambda *_: None


REPLACEMENTS = {"hash_table": use_arrows_hash_table, "csv_kernel": use_arrows_csv_reader}

if __name__ == "__main__":
    piece = sys.argv.pop(1)
    if piece in REPLACEMENTS:
        prepare_run = startup.prepare_run

        def prepare_and_replace():
            prepare_run()  # it must come before numba is imported
            REPLACEMENTS[piece]()

        startup.prepare_run = prepare_and_replace
    elif piece != "nothing":
        assert hasattr(startup, piece)
        setattr(startup, piece, lambda: None)
    cli.main()
