"""Files that users bring and crawlrank does not read, so that a refusal can say what they are and what to do."""

import re
from typing import NamedTuple

_EXPORT = "Export its links as CSV or Parquet"
_UNPACK = "Unpack it first"


class Foreign(NamedTuple):
    what: str
    remedy: str
    start: bytes | None = None  # a pattern for its first bytes
    suffix: str | None = None  # or for the end of its name, if it is binary


_KINDS = (
    Foreign("an SQLite database", _EXPORT, rb"SQLite format 3\0"),
    Foreign("a DuckDB database", _EXPORT, rb".{8}DUCK.{0,7}\0"),
    Foreign("a WebGraph BVGraph", "Write it as an arc list first, with WebGraph", suffix=r"\.(graph|offsets|obl|ef)$"),
    Foreign(
        "the properties of a WebGraph BVGraph",
        "Write the graph as an arc list first, with WebGraph",
        rb"#BVGraph properties|(.*\n)?graphclass ?= ?it\.unimi",
    ),
    Foreign(
        "a Graphviz DOT file",
        "Convert it to GML with gv2gml",
        rb"(?i)(\s|(//|#)[^\n]*\n|/\*[^*]*\*/)*+(strict\s+)?(di)?graph(\s+(\w+|\"[^\"]*\"))?\s*\{",
    ),
    Foreign("a saved Screaming Frog crawl", "Export All Inlinks from it", suffix=r"\.(db)?seospider$"),
    Foreign("an Arrow or Feather file", "Save it as Parquet", rb"ARROW1\0|FEA1.{0,99}\0"),
    Foreign("an ORC file", "Save it as Parquet", suffix=r"\.orc$"),
    Foreign("an Avro file", "Save it as Parquet", rb"Obj\x01"),
    Foreign("a Hadoop SequenceFile", _EXPORT, rb"SEQ[\x04-\x06]"),
    Foreign("an HDF5 or MATLAB file", _EXPORT, rb"\x89HDF|MATLAB \d\.\d MAT-file"),
    Foreign("a NumPy array", "Pass it to crawlrank.Graph.from_scipy or from_edges", rb"\x93NUMPY"),
    Foreign("a Python pickle", _EXPORT, rb"\x80[\x02-\x05]"),
    Foreign("a file of R's own", "Save it with write.csv", rb"(RDX\d\n)?X\n\0"),
    Foreign(
        "an archive of a kind that is not read", _UNPACK, rb"\x1f\x8b|PK\x03\x04|7z\xbc\xaf|Rar!\x1a|\x04\x22M\x18"
    ),
    Foreign("an archive inside an archive", _UNPACK, rb".{257}ustar"),
    Foreign("a picture", "Name a file of links", rb"\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,9}\0"),
    Foreign("a CDX index of an archive, with no links", "Name the WARC files", rb" ?CDX [A-Za-z] "),
    Foreign("a sitemap, which has pages and no links", "Give it to --nodes", rb"\s*(?=<).*<(urlset|sitemapindex)"),
    Foreign("a document, not a table of links", "Name a file of links", rb"(?i)\s*<(!doctype|html|\?xml)|%PDF-"),
)
_UNKNOWN = Foreign("a binary file of a kind that is not read", _EXPORT)
_CONTROL_BYTES = frozenset(range(32)) - frozenset(b"\t\n\f\r\x1a\x1b")


def foreign_kind(name: str, start: bytes) -> Foreign | None:
    """What a file is, given its first bytes, if it is not text that could be a table."""
    start = start[:2048].removeprefix(b"\xef\xbb\xbf")
    is_binary = not looks_like_utf16(start) and (b"\0" in start[:64] or len(_CONTROL_BYTES & set(start)) > 2)
    for kind in _KINDS:
        if kind.start and re.match(kind.start, start, re.DOTALL):
            return kind
        if kind.suffix and is_binary and re.search(kind.suffix, name.lower()):
            return kind
    return _UNKNOWN if is_binary else None


def looks_like_utf16(start: bytes) -> bool:
    """Whether these are lines of text in UTF-16, by the zeros beside their ASCII characters."""
    for encoding in "utf-16-le", "utf-16-be":
        text = start.decode(encoding, "ignore")
        if "\n" in text and re.sub("[\t\r\n\ufeff]", "", text).isprintable():
            return True
    return False
