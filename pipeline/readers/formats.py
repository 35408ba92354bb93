"""Tell what kind of file this is, and plan its reading."""

from crawlrank.pipeline.readers.batch import Plan
from crawlrank.pipeline.readers.edge_table import LinkRows, column_facts, plan_edge_table
from crawlrank.pipeline.readers.files import InputFile
from crawlrank.pipeline.readers.head import read_head
from crawlrank.pipeline.readers.headings import choose
from crawlrank.pipeline.readers.parquet import parquet_columns, parquet_pieces
from crawlrank.pipeline.readers.sniff import sniff
from crawlrank.pipeline.readers.streams import first_bytes
from crawlrank.pipeline.settings import InputSettings


def plan(settings: InputSettings, split: bool, file: InputFile) -> Plan:
    """With `split`, plain text is cut into byte ranges."""
    start = first_bytes(file, 512)
    if not start:
        return Plan(file, "empty", [])
    if settings.format == "parquet" or (settings.format == "auto" and start.startswith(b"PAR1") and b"\0" in start):
        headings, kinds = parquet_columns(file)
        link = choose(file, headings, kinds, settings)
        return Plan(file, "parquet", parquet_pieces(file, LinkRows(link)), "row", facts=column_facts(link, headings))
    return plan_edge_table(sniff(file, read_head(file, settings.encoding), settings), settings, split)
