"""GraphML and GEXF, written a batch at a time.

A node's id is its page number and its name is its label, so no spelling can make two pages one node.
"""

import re
from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, text_buffers, texts, to_arrow, whole
from crawlrank.graphs.questions.flow.network import Network

_RESERVED = "id", "label"  # Gephi's own columns
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
# Tabs and line ends are among these because a parser would otherwise change them.
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
# XML cannot hold these characters at all, so they are spelled as Python spells them.
_FORBIDDEN = "[\\x00-\\x08\\x0b\\x0c\\x0e-\\x1f\ufffe\uffff]"
# Text that already looks like such a spelling has its backslash spelled too, so that two labels never become alike.
_NEEDS_SPELLING = _FORBIDDEN + r"|\\(?:x[01][0-9a-f]|x5c|ufff[ef])"


class _Graphml:
    between = ""
    end = "</graph>\n</graphml>\n"

    def start(self, attributes: list[tuple[str, str]]) -> str:
        keys = [("label", "node", "label", "string")]
        keys += [(f"d{index}", "node", name, kind) for index, (name, kind) in enumerate(attributes)]
        keys += [("weight", "edge", "weight", "double"), ("flow", "edge", "flow", "double")]
        return (
            '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
            + "".join('<key id="{}" for="{}" attr.name="{}" attr.type="{}"/>\n'.format(*key) for key in keys)
            + '<graph edgedefault="directed">\n'
        )

    def nodes(self, ids: pa.Array, labels: pa.Array, columns: list[pa.Array]) -> pa.Array:
        values = [_optional(f'<data key="d{index}">', column, "</data>") for index, column in enumerate(columns)]
        return _joined('<node id="', ids, '"><data key="label">', labels, "</data>", *values, "</node>\n")

    def edges(
        self, _ids: pa.Array, sources: pa.Array, targets: pa.Array, weights: pa.Array, flows: pa.Array
    ) -> pa.Array:
        values = '<data key="weight">', weights, '</data><data key="flow">', flows, "</data>"
        return _joined('<edge source="', sources, '" target="', targets, '">', *values, "</edge>\n")


class _Gexf:
    """Version 1.2, which every Gephi and NetworkX reads. It wants an id on each edge."""

    between = "</nodes>\n<edges>\n"
    end = "</edges>\n</graph>\n</gexf>\n"

    def start(self, attributes: list[tuple[str, str]]) -> str:
        declared = "".join(
            f'<attribute id="d{index}" title="{name}" type="{kind}"/>\n'
            for index, (name, kind) in enumerate(attributes)
        )
        return (
            '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
            '<graph mode="static" defaultedgetype="directed">\n'
            f'<attributes class="node">\n{declared}</attributes>\n'
            '<attributes class="edge">\n<attribute id="flow" title="flow" type="double"/>\n</attributes>\n'
            "<nodes>\n"
        )

    def nodes(self, ids: pa.Array, labels: pa.Array, columns: list[pa.Array]) -> pa.Array:
        values = [_optional(f'<attvalue for="d{index}" value="', column, '"/>') for index, column in enumerate(columns)]
        return _joined('<node id="', ids, '" label="', labels, '"><attvalues>', *values, "</attvalues></node>\n")

    def edges(
        self, ids: pa.Array, sources: pa.Array, targets: pa.Array, weights: pa.Array, flows: pa.Array
    ) -> pa.Array:
        ends = '" source="', sources, '" target="', targets
        values = '<attvalues><attvalue for="flow" value="', flows, '"/></attvalues>'
        return _joined('<edge id="', ids, *ends, '" weight="', weights, '">', *values, "</edge>\n")


FORMATS: dict[str, _Graphml | _Gexf] = {".graphml": _Graphml(), ".gexf": _Gexf()}


def write_graph(file: Any, network: Network, kind: str) -> dict[str, int]:
    """Write the graph in one of `FORMATS`, and return its numbers of nodes and edges."""
    layout = FORMATS[kind]
    batches = network.nodes(_RESERVED)
    first = next(batches)
    schema = first.attributes.schema
    attributes = zip(_escaped(texts(schema.names)).to_pylist(), map(_type_name, schema.types), strict=True)
    file.write((_DECLARATION + layout.start(list(attributes))).encode())
    node_count = 0
    for pages, table in chain([first], batches):
        labels = _values(network.label_index.printable(pages))
        _write_lines(
            file, layout.nodes(_values(to_arrow(pages)), labels, [_values(whole(each)) for each in table.columns])
        )
        node_count += len(pages)
    file.write(layout.between.encode())
    edge_count = 0
    for edges in network.edges():
        ids = np.arange(edge_count, edge_count + len(edges.sources))
        _write_lines(file, layout.edges(*(_values(to_arrow(column)) for column in (ids, *edges))))
        edge_count += len(ids)
    file.write(layout.end.encode())
    return {"nodes": node_count, "edges": edge_count}


def _type_name(kind: pa.DataType) -> str:
    """The two formats have the same names for these."""
    if pa.types.is_dictionary(kind):
        return _type_name(kind.value_type)
    if pa.types.is_boolean(kind):
        return "boolean"
    if pa.types.is_integer(kind) and kind != pa.uint64():
        return "long"
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "double"
    return "string"


def _values(column: pa.Array) -> pa.Array:
    """A column as XML text. It is null where there is no value."""
    if pa.types.is_dictionary(column.type):
        return _values(column.dictionary_decode())
    if pa.types.is_nested(column.type):
        return _escaped(_map_values(column, str))
    text = column.cast(TEXT)
    if pa.types.is_floating(column.type) and pc.is_finite(column).false_count:
        return _map_values(text, lambda number: {"nan": None, "inf": "INF", "-inf": "-INF"}.get(number, number))
    return _escaped(text) if _type_name(column.type) == "string" else text


def _escaped(text: pa.Array) -> pa.Array:
    needs_spelling = pc.match_substring_regex(text, _NEEDS_SPELLING)
    if needs_spelling.true_count:
        spelled = _map_values(text.filter(needs_spelling), lambda value: re.sub(_NEEDS_SPELLING, _spelling, value))
        text = pc.replace_with_mask(text, needs_spelling, spelled)
    for character, entity in _ENTITIES.items():
        text = pc.replace_substring(text, character, entity)
    return text


def _spelling(match: re.Match[str]) -> str:
    code = ord(match[0][0])
    spelled = f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"
    return spelled + match[0][1:]


def _map_values(column: pa.Array, function: Callable[[Any], str | None]) -> pa.Array:
    return pa.array([None if value is None else function(value) for value in column.to_pylist()], TEXT)


def _joined(*pieces: str | pa.Array) -> pa.Array:
    """Row by row. A row is null if any of its pieces is."""
    arguments = [texts([piece])[0] if isinstance(piece, str) else piece for piece in (*pieces, "")]
    return pc.binary_join_element_wise(*arguments)  # the last argument is the separator


def _optional(before: str, column: pa.Array, after: str) -> pa.Array:
    """An element for each value, and nothing for a null."""
    return pc.coalesce(_joined(before, column, after), texts([""])[0])


def _write_lines(file: Any, lines: pa.Array) -> None:
    if len(lines):
        offsets, data = text_buffers(lines)
        file.write(data[offsets[0] : offsets[-1]].data)
