"""The registry of input formats. To add one, write its reader and name it here.

A reader is a module under `pipeline/readers/` with two functions:

    recognise(probe: Probe) -> str | None      the name of the file's format, if it is one of this reader's
    plan(probe: Probe, format: str) -> Plan    how the file is to be read

Readers are named here and imported when a file is opened, so that `--help` and the settings need not load them.
"""

from typing import NamedTuple


class Reader(NamedTuple):
    module: str
    formats: tuple[str, ...]
    holds_any_table: bool = False  # its rows may be links, or a crawler's export


# They are asked in this order. Delimited text has no mark of its own, and takes what is left.
READERS = (
    Reader("archives.formats", ("warc", "wat", "arc")),
    Reader("tables.parquet", ("parquet",), holds_any_table=True),
    Reader("graph_files.graphml", ("graphml",)),
    Reader("graph_files.gexf", ("gexf",)),
    Reader("graph_files.gml", ("gml",)),
    Reader("graph_files.pajek", ("pajek",)),
    Reader("tables.json_array", ("json",), holds_any_table=True),
    Reader("tables.json_lines", ("jsonl",), holds_any_table=True),
    Reader("graph_files.matrix_market", ("mtx",)),
    Reader("graph_files.konect", ("konect",)),
    Reader("graph_files.unread_layouts", ()),
    Reader("graph_files.adjacency", ("adjlist",)),
    Reader("graph_files.networkx_edgelist", ("edgelist",)),
    Reader("tables.common_crawl", ("common-crawl",)),
    Reader("tables.delimited", ("csv", "tsv", "xlsx", "snap"), holds_any_table=True),
)

# These say what a table's rows stand for, and leave open what kind of file holds the table.
ROW_FORMATS = "csv", "screaming-frog", "advertools"

FORMAT_NAMES = ("auto", *sorted({*ROW_FORMATS, *(name for reader in READERS for name in reader.formats)}))
