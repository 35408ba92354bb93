"""Pairs each response with its request, which holds the method.

The request may come before or after the response. Either record may name the other in `WARC-Concurrent-To`.
Failing that, a request and a response belong together if they are neighbours with the same target.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from crawlrank.pipeline.readers.archives.messages import Message, Request, Response

# How far apart a request and its response may be. Responses wait in memory for this long.
WINDOW_MESSAGES = 2_000
WINDOW_BYTES = 32 << 20
_NEIGHBOURS = 2  # so many messages wait, however large they are


@dataclass(eq=False, slots=True)
class _Entry:
    message: Message
    size: int
    partner: "_Entry | None" = None
    is_tied: bool = False  # to its partner by an id, and not only as its neighbour


class RequestPairing:
    """A window over an archive's messages. Responses leave it in the order in which they came."""

    def __init__(self) -> None:
        self.window: deque[_Entry] = deque()
        self.size = 0
        self.by_id: dict[str, _Entry] = {}
        self.by_concurrent_id: dict[str, _Entry] = {}

    def add(self, message: Message) -> None:
        entry = _Entry(message, _size(message))
        record = message.record
        named = [self.by_concurrent_id.get(record.id), *map(self.by_id.get, record.concurrent_to)]
        tied = next((other for other in named if other and _can_pair(entry, other)), None)
        if tied:
            _pair(entry, tied, is_tied=True)
        elif self.window and _belongs_with_previous(entry, self.window[-1]):
            _pair(entry, self.window[-1], is_tied=False)

        self.window.append(entry)
        self.size += entry.size
        if record.id:
            self.by_id[record.id] = entry
        for other_id in filter(None, record.concurrent_to):
            self.by_concurrent_id[other_id] = entry

    def release(self, everything: bool = False) -> Iterator[tuple[Response, Request | None]]:
        """Yield the responses that have waited long enough, each with its request if one was found."""
        while self.window and (everything or self._is_overfull()):
            entry = self.window.popleft()
            self._forget(entry)
            if isinstance(entry.message, Response):
                request = entry.partner.message if entry.partner else None
                assert not isinstance(request, Response)
                yield entry.message, request

    def _is_overfull(self) -> bool:
        count = len(self.window)
        return count > WINDOW_MESSAGES or (self.size > WINDOW_BYTES and count > _NEIGHBOURS)

    def _forget(self, entry: _Entry) -> None:
        record = entry.message.record
        self.size -= entry.size
        if self.by_id.get(record.id) is entry:
            del self.by_id[record.id]
        for other_id in record.concurrent_to:
            if self.by_concurrent_id.get(other_id) is entry:
                del self.by_concurrent_id[other_id]
        if entry.partner and isinstance(entry.message, Response):
            # The two point at each other, which would keep the page in memory until the next garbage collection.
            entry.partner.partner = None
            entry.partner.is_tied = True


def _can_pair(entry: _Entry, other: _Entry) -> bool:
    return type(entry.message) is not type(other.message) and not other.is_tied


def _belongs_with_previous(entry: _Entry, previous: _Entry) -> bool:
    if not _can_pair(entry, previous) or entry.message.record.target != previous.message.record.target:
        return False
    if previous.partner is None:
        return True
    # A request between two responses goes with the nearer in time, or else with the first.
    is_request = isinstance(previous.message, Request)
    return is_request and _time_between(previous, entry) < _time_between(previous, previous.partner)


def _time_between(one: _Entry, other: _Entry) -> int:
    return abs(one.message.record.time - other.message.record.time)


def _pair(entry: _Entry, other: _Entry, is_tied: bool) -> None:
    if other.partner:
        other.partner.partner = None
    entry.partner = other
    other.partner = entry
    entry.is_tied = other.is_tied = is_tied


def _size(message: Message) -> int:
    """Roughly, in bytes of memory."""
    size = message.record.size
    if isinstance(message, Response):
        size += message.headers.size
        if message.document:
            size += message.document.size
    return size
