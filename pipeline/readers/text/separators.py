"""Which separator a text file uses."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from crawlrank.graphs.tables.cells import is_number_or_url
from crawlrank.graphs.tables.headings import has_known_pair
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.text.head import Head, Row
from crawlrank.pipeline.settings.run_settings import SEPARATORS

TITLE_ROWS = 10  # the most title lines that may stand above a table


class _Fit(NamedTuple):
    """How well a separator fits. The fields are compared in this order."""

    gives_known_header: bool
    gives_numbers_or_urls: bool
    is_not_space: bool
    is_tab: bool
    even_rows: int  # the rows that have the commonest number of fields


def find_separator(file: InputFile, head: Head, quotes: bool) -> str:
    """The separator that fits best, or a tab if none does. Raises `InputError` if two fit equally."""
    fits = {}
    for name, separator in SEPARATORS.items():
        if separator.encode() in head.text and (fit := _fit_of(head.rows(separator, quotes), separator)):
            fits[name] = fit
    best = [name for name, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        raise file.error(f"the separator could be {' or '.join(best)}. Name it with --separator")
    return SEPARATORS[best[0]] if best else "\t"


def _fit_of(all_rows: list[Row], separator: str) -> _Fit | None:
    """None unless it gives a known header, or cuts at least half of the rows below any titles."""
    rows = [row for row in all_rows if not row.is_remark] or all_rows
    cut = [row for row in rows if len(row.cells) > 1]
    if not cut:
        return None
    titles = rows.index(cut[0])
    has_header = any(_is_known_header(cut[at : at + 3], separator) for at in range(min(len(cut), TITLE_ROWS + 1)))
    if not has_header and (titles > TITLE_ROWS or 2 * len(cut) < len(rows) - titles):
        return None
    typed = sum(all(map(is_number_or_url, row.cells[:2])) for row in cut)
    even_rows = max(Counter(row.fields for row in cut).values())
    return _Fit(has_header, 2 * typed >= len(cut), separator != " ", separator == "\t", even_rows)


def _is_known_header(rows: Sequence[Row], separator: str) -> bool:
    """Whether the first row has known headings for the source and the target.

    Split at spaces, a title can seem to have them, so there the rows below must have the header's width.
    """
    header, *below = rows
    if not has_known_pair(header.cells):
        return False
    if separator != " ":
        return True
    has_other_separator = any(re.search("[,;|]", cell) for cell in header.cells)
    widths = {row.fields for row in below}
    return not has_other_separator and (widths <= {header.fields} or widths == {header.fields + 1})
