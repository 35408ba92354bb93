"""What NetworkX's `write_edgelist` writes by default: two names, and the link's attributes as a Python dict."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import texts, to_numpy
from crawlrank.graphs.errors import shown
from crawlrank.graphs.tables.batch import Batch, RowFilter
from crawlrank.graphs.tables.rows import Rows, weight_column
from crawlrank.pipeline.readers.graph_files.line_pieces import line_pieces
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.settings.run_settings import SEPARATORS

_ATTRIBUTES = r"(?P<attributes>\{(?:'.*)?\})"
_SPACED_LINE = rf"^(?P<source>\S+)\s(?P<target>\S+)\s{_ATTRIBUTES}$"


@dataclass(frozen=True)
class _EdgeLines:
    pattern: str  # of a line
    weight: str | None  # the attribute

    def __call__(self, lines: pa.Array, row_filter: RowFilter) -> Batch:
        parts = pc.extract_regex(lines, self.pattern)
        row_filter.faults.add(to_numpy(parts.is_null()), "{} is not two names and a dict of attributes", lines)
        weights = None
        if self.weight is not None:
            value = rf"[{{ ]'{re.escape(self.weight)}': (?:np\.\w+\()?(?P<value>[^,}})]*)"
            found = pc.extract_regex(parts.field("attributes"), value)
            if found.null_count < len(found):  # as in NetworkX, a link without the attribute weighs 1
                weights = weight_column(
                    pc.if_else(found.is_valid(), found.field(0), texts(["1"])[0]), row_filter.faults
                )
        return Batch(row_filter.used_rows(Rows(parts.field("source"), parts.field("target"), weights)))


def recognise(probe: Probe) -> str | None:
    return None if _line_pattern(probe) is None else "edgelist"


def plan(probe: Probe, _format: str) -> Plan:
    given = probe.settings.weight
    if given not in (None, "none") and f"'{given}':".encode() not in probe.head.text:
        raise probe.file.error(f"none of its first links has the attribute {shown(given)}")
    weight = None if given == "none" else given or "weight"
    reader = _EdgeLines(_line_pattern(probe) or _SPACED_LINE, weight)
    return Plan(probe.file, "edgelist", line_pieces(probe, 0, reader))


def _line_pattern(probe: Probe) -> str | None:
    """The pattern that the first lines fit, with the delimiter that they were written with."""
    lines = [line.strip() for line in probe.opening.splitlines()[:20] if line.strip() and not line.startswith("#")]
    if not lines:
        return None
    given = probe.settings.separator
    candidates = SEPARATORS[given] if given else "\t,;|"
    for separator in candidates:
        name = f"[^{separator}]+"
        pattern = f"^(?P<source>{name})[{separator}] ?(?P<target>{name})[{separator}] ?{_ATTRIBUTES}$"
        if re.match(pattern, lines[0]):  # a later line could be a row of a table with a header
            return pattern
    return _SPACED_LINE if any(re.match(_SPACED_LINE, line) for line in lines[:3]) else None
