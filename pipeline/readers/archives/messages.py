"""The HTTP requests and responses in an archive, reduced to what ranking needs. WARC and WAT both yield these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crawlrank.graphs.interpreters.captures import microseconds
from crawlrank.pipeline.readers.archives.headers import Headers

MAX_RECORD = 64 << 20


class BadRecord(Exception):
    """One record cannot be read, but those after it can."""


class DamagedArchive(Exception):
    """Nothing can be read from this record on."""


class Record(NamedTuple):
    """What a WARC record's own header says of the message in it."""

    type: str
    target: str
    time: int  # in microseconds
    id: str
    concurrent_to: Sequence[str]  # ids of other records of the same exchange
    digest: str  # of the body
    size: int  # roughly, in bytes of memory

    @classmethod
    def from_headers(cls, headers: Headers) -> "Record":
        return cls(
            type=headers.last("warc-type"),
            target=headers.last("warc-target-uri").strip("<>"),
            time=microseconds(headers.last("warc-date")),
            id=headers.last("warc-record-id").strip("<>"),
            concurrent_to=[other.strip("<>") for other in headers.all("warc-concurrent-to")],
            digest=headers.last("warc-payload-digest"),
            size=headers.size,
        )


class Document(NamedTuple):
    """What an HTML page says, with its URLs as they were written."""

    hrefs: Sequence[str] = ()  # of its links
    nofollow: Sequence[int] = ()  # the indices of the links whose `rel` says so
    positions: bytes | None = None  # by link, if they are known
    base: str | None = None
    canonical: str | None = None
    robots: Sequence[str] = ()  # the content of each robots meta element
    refreshes: Sequence[str] = ()  # the content of each refresh meta element
    title: str = ""

    @property
    def size(self) -> int:
        """Roughly, in bytes of memory."""
        texts = [*self.hrefs, self.base or "", self.canonical or "", *self.robots, *self.refreshes, self.title]
        return 60 * len(texts) + sum(map(len, texts)) + 40 * len(self.nofollow)


@dataclass
class Request:
    record: Record
    method: str


@dataclass
class Response:
    record: Record
    status: int
    headers: Headers
    document: Document | None = None  # only of successful HTML
    is_empty: bool = False  # it should be HTML, but no body was stored
    is_undecodable: bool = False

    @property
    def is_success(self) -> bool:
        """Whether it delivers content. A revisit record only refers to content that was stored before."""
        return 200 <= self.status < 300 and self.record.type != "revisit"

    @property
    def should_hold_page(self) -> bool:
        content_type = self.headers.last("content-type")
        return self.is_success and (not content_type or "html" in content_type.lower())


Message = Request | Response
