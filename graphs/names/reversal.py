"""Host names with their labels in reverse order, such as `com.example.www`, which sorts a domain's hosts together."""

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, text_buffers
from crawlrank.graphs.arrays.kernel import Array, kernel, unsigned

_DOT = ord(".")


def reversed_hosts(names: pa.Array) -> pa.Array:
    """`www.example.com` as `com.example.www`, or the other way round. Integers stay as they are."""
    if names.type != TEXT or not len(names):
        return names
    offsets, data = text_buffers(names)
    new_data = np.empty(offsets[-1] - offsets[0], np.uint8)
    _reverse_labels(offsets, data, new_data)
    validity = names.is_valid().buffers()[1] if names.null_count else None
    buffers = [validity, pa.py_buffer(offsets - offsets[0]), pa.py_buffer(new_data)]
    return pa.Array.from_buffers(TEXT, len(names), buffers)


@kernel
def _reverse_labels(offsets: Array, data: Array, new_data: Array) -> None:
    written = 0
    for row in range(len(offsets) - 1):
        start = offsets[row]
        label_end = offsets[row + 1]
        while label_end >= start:
            label_start = label_end
            while label_start > start and data[unsigned(label_start - 1)] != _DOT:
                label_start -= 1
            for place in range(label_start, label_end):
                new_data[unsigned(written)] = data[unsigned(place)]
                written += 1
            if label_start > start:
                new_data[unsigned(written)] = _DOT
                written += 1
            label_end = label_start - 1
