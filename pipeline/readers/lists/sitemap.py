"""An XML sitemap as a list of pages. It is parsed as a stream, with no tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import ParseError, XMLParser

from crawlrank.graphs.arrays.columns import texts
from crawlrank.graphs.tables.batch import Batch
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.sources.streams import opened

MAX_BYTES = 100 << 20  # twice what the protocol allows
MAX_DEPTH = 50
MAX_TAG_BYTES = 4 << 20
_BLOCK = 1 << 20


def is_sitemap(opening: str) -> bool:
    return opening.startswith("<") and ("<urlset" in opening or "<sitemapindex" in opening)


class _Locations:
    """A target for `XMLParser`, which collects the text of each `loc` directly inside a `url`."""

    def __init__(self, file: InputFile) -> None:
        self.file = file
        self.path: list[str] = []
        self.text: list[str] = []
        self.pages: list[str] = []
        self.has_opened_tag = False

    def start(self, tag: str, _attributes: dict[str, str]) -> None:
        self.path.append(tag.rpartition("}")[2])
        self.has_opened_tag = True
        if self.path[-1] == "sitemap":
            raise self.file.error("it is an index of sitemaps. Name the files that it lists, or their folder")
        if len(self.path) > MAX_DEPTH:
            raise self.file.error(f"its elements are nested more than {MAX_DEPTH} deep, so it is no sitemap")

    def data(self, text: str) -> None:
        if self.path[-2:] == ["url", "loc"]:
            self.text.append(text)

    def end(self, _tag: str) -> None:
        if page := "".join(self.text).strip():
            self.pages.append(page)
        self.text.clear()
        self.path.pop()


@dataclass(frozen=True)
class SitemapPiece:
    file: InputFile

    def batches(self) -> Iterator[Batch]:
        locations = _Locations(self.file)
        parser = XMLParser(target=locations)
        since_tag = 0
        try:
            with opened(self.file) as stream:
                while block := stream.read(_BLOCK):
                    if stream.tell() > MAX_BYTES:
                        raise self.file.error(f"it is larger than {MAX_BYTES >> 20} MiB, the limit for a sitemap")
                    locations.has_opened_tag = False
                    parser.feed(block)
                    since_tag = 0 if locations.has_opened_tag else since_tag + len(block)
                    if since_tag > MAX_TAG_BYTES:
                        raise self.file.error(
                            f"an element is longer than {MAX_TAG_BYTES >> 20} MiB, which is the limit"
                        )
                    yield Batch(pages=texts(locations.pages), span=len(locations.pages))
                    locations.pages.clear()
            if stream.damage:
                raise self.file.error(stream.damage)
            parser.close()
        except ParseError as error:
            problem = f"it is not well-formed XML: {error.msg.partition(':')[0]}"
            raise self.file.error(problem, error.position[0]) from None
        yield Batch(pages=texts(locations.pages), span=len(locations.pages))
