"""Finds which of a page's links are those in a shorter list, such as the links of its footer."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from itertools import islice

from crawlrank.graphs.web.positions import CONTENT, FOOTER

_MAX_CANDIDATES = 16  # occurrences of one href that are compared, which keeps the time linear


def positions_by_sublists(hrefs: Sequence[str], sublists: Mapping[int, Sequence[str]]) -> bytes:
    """A position for each href, given the hrefs at each position. A link in two lists has the first one's."""
    positions = bytearray([CONTENT]) * len(hrefs)
    for position, sublist in sublists.items():
        if position == FOOTER:  # It is looked for from the end of the page.
            positions.reverse()
            _mark(hrefs[::-1], sublist[::-1], position, positions)
            positions.reverse()
        else:
            _mark(hrefs, sublist, position, positions)
    return bytes(positions)


def _mark(hrefs: Sequence[str], sublist: Sequence[str], position: int, positions: bytearray) -> None:
    """Match each item of the sublist with one occurrence in `hrefs`, and give that the position if it has none.

    A landmark's links stand together, so the occurrence that starts the longest run of matches is taken. Of equal
    runs, one without a position is preferred, and then the first.
    """
    if not sublist:
        return
    wanted = set(sublist)
    occurrences: defaultdict[str, deque[int]] = defaultdict(deque)
    for place, href in enumerate(hrefs):
        if href in wanted:
            occurrences[href].append(place)
    unmatched: list[str | None] = [*hrefs, None]  # None ends a run

    item = 0
    while item < len(sublist):
        places = occurrences[sublist[item]]
        while places and unmatched[places[0]] is None:
            places.popleft()
        runs = [
            (_run_length(unmatched, place, sublist, item), positions[place] == CONTENT, -place)
            for place in islice(places, _MAX_CANDIDATES)
        ]
        if not runs:
            item += 1
            continue
        length, _, negated_place = max(runs)
        run = slice(-negated_place, length - negated_place)
        unmatched[run] = [None] * length
        positions[run] = positions[run].replace(bytes([CONTENT]), bytes([position]))
        item += length


def _run_length(hrefs: Sequence[str | None], place: int, sublist: Sequence[str], item: int) -> int:
    length = 0
    while item + length < len(sublist) and hrefs[place + length] == sublist[item + length]:
        length += 1
    return length
