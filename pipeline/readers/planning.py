"""Tell what kind of file this is from its content, and plan its reading."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from crawlrank.graphs.errors import shown
from crawlrank.graphs.tables.advertools import AdvertoolsRows
from crawlrank.graphs.tables.edge_table import LinkRows, remarks
from crawlrank.graphs.tables.headings import choose
from crawlrank.graphs.tables.screaming_frog import FrogRows
from crawlrank.pipeline.readers import graph_files
from crawlrank.pipeline.readers.batch import Declared, Plan, RowInterpreter
from crawlrank.pipeline.readers.sources.containers import unpacked
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.sources.streams import first_bytes
from crawlrank.pipeline.readers.tables import common_crawl
from crawlrank.pipeline.readers.tables.json_lines import JsonPiece, is_json_lines, json_fields
from crawlrank.pipeline.readers.tables.parquet import is_parquet, parquet_columns, parquet_pieces
from crawlrank.pipeline.readers.text.delimited import text_pieces
from crawlrank.pipeline.readers.text.head import Head, read_head
from crawlrank.pipeline.readers.text.lines import Text
from crawlrank.pipeline.readers.text.sniff import sniff
from crawlrank.pipeline.settings import SEPARATORS, InputSettings
from crawlrank.pipeline.store import Store


def plan(settings: InputSettings, spool: Store, split: bool, file: InputFile) -> list[Plan]:
    """A plan for each file that this one holds. With `split`, plain text is cut into byte ranges."""
    if file.is_database:
        from crawlrank.pipeline.readers.database import plan_database

        return [plan_database(file, settings)]
    return [_plan(each, settings, split) for each in unpacked(file, settings.sheet, spool)]


def _plan(file: InputFile, settings: InputSettings, split: bool) -> Plan:
    start, given = first_bytes(file, 1024), settings.format
    if file.is_sheet:
        sheet = settings.model_copy(update={"encoding": "utf-8", "separator": "tab", "quotes": False})
        planned = _plan_text(file, read_head(file, "utf-8"), sheet, split)
        return replace(planned, format=planned.format.replace("csv", "xlsx"), unit="row")
    if not start:
        return Plan(file, "empty", [])
    if given in ("warc", "wat") or (given == "auto" and start.lstrip().startswith((b"WARC/1.", b"WARC/0."))):
        from crawlrank.pipeline.readers.archives.warc import WarcPiece

        return Plan(file, "wat" if given == "wat" or ".wat" in file.name else "warc", [WarcPiece(file)], "record")
    if given == "parquet" or is_parquet(start):
        name, meaning, facts = _meaning(file, *parquet_columns(file), b"", settings)
        return Plan(file, name or "parquet", parquet_pieces(file, meaning), "row", facts=facts)
    if given == "xlsx":
        raise file.error("it is not an xlsx workbook")

    head = read_head(file, settings.encoding)
    if given == "jsonl" or (given in ("auto", "advertools") and is_json_lines(head)):
        fields, kinds = json_fields(file, head)
        name, meaning, facts = _meaning(file, list(fields), kinds, head.text, settings)
        unweighted = name is None and settings.weight is None and facts["columns"]["weight"] is None
        pieces = [JsonPiece(text, fields, meaning, unweighted) for text in Text(file, settings.encoding, 0).cut(split)]
        return Plan(file, name or "jsonl", pieces, facts=facts)
    return _plan_text(file, head, settings, split)


def _plan_text(file: InputFile, head: Head, settings: InputSettings, split: bool) -> Plan:
    given = graph_files.graph_format(head) if settings.format == "auto" else settings.format
    if given == "mtx":
        return graph_files.plan_matrix_market(file, head, settings, split)
    table = sniff(file, head, settings)
    if given == "konect":
        return graph_files.plan_konect(table, settings, split)
    if table.headings is None and set(table.kinds) == {"nothing"} and head.is_all and table.start >= len(head.text):
        return Plan(file, "empty", [])
    if given in (None, "common-crawl") and common_crawl.holds_vertices(table, head, declared=given is not None):
        return common_crawl.plan_vertices(table, split)

    separator = table.dialect.separator
    name, meaning, facts = _meaning(file, table.headings, table.kinds, head.text, settings)
    titles = [line for line in table.preamble if line.strip()[0] not in "#%"]
    notes = [f"the line {shown(line)} was read as a title" for line in titles[:3]]
    if isinstance(meaning, LinkRows):
        meaning = replace(meaning, decimal_commas=separator == ";")
        notes += remarks(table, meaning.link, settings.weight is not None)
        facts |= {"link": meaning.link, "table": table}
    facts["separator"] = next(word for word, sign in SEPARATORS.items() if sign == separator)
    declared = graph_files.snap_header(table) if given in (None, "snap") else None
    name = name or ("snap" if declared else "csv")
    return Plan(
        file, name, text_pieces(table, meaning, split), "line", table.lines_before, facts, notes, declared or Declared()
    )


def _meaning(
    file: InputFile, headings: Sequence[str] | None, kinds: Sequence[str], sample: bytes, settings: InputSettings
) -> tuple[str | None, RowInterpreter, dict[str, Any]]:
    """What a table's rows stand for: with the name of the crawler that wrote it, if any, and facts for the summary."""
    given = settings.format
    detect = given not in ("csv", "tsv")
    if detect and (frog := FrogRows.under(headings or [], b"HREF" if given == "screaming-frog" else sample)):
        source, target = settings.source or str(frog.link.source + 1), settings.target or str(frog.link.target + 1)
        link = choose(file, headings, kinds, settings.model_copy(update={"source": source, "target": target}))
        if link[:2] != frog.link[:2]:
            raise file.error(
                "a Screaming Frog export's links go from Source to Destination. "
                "Give --reverse, or --format csv to read it as a plain table"
            )
        return "screaming-frog", replace(frog, link=link), link.facts(headings)
    if detect and not settings.source and (crawled := AdvertoolsRows.under(headings or [])):
        return "advertools", crawled, {}
    if given in ("screaming-frog", "advertools"):
        needed = "Type, Source and Destination" if given == "screaming-frog" else "url and links_url"
        raise file.error(f"a {given} file has the columns {needed}")
    link = choose(file, headings, kinds, settings)
    return None, LinkRows(link), link.facts(headings)
