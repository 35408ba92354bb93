"""An XML sitemap as a list of pages."""

from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import ParseError, iterparse

from crawlrank.graphs.columns import texts
from crawlrank.pipeline.readers.batch import Batch
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.sources.streams import opened


def is_sitemap(start: bytes) -> bool:
    return start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and (b"<urlset" in start or b"<sitemapindex" in start)


@dataclass(frozen=True)
class SitemapPiece:
    """One batch, since the protocol allows 50,000 URLs a file."""

    file: InputFile

    def batches(self) -> Iterator[Batch]:
        pages = []
        try:
            with opened(self.file) as stream:
                for _, element in iterparse(stream):
                    if (tag := element.tag.rpartition("}")[2]) == "sitemap":
                        raise self.file.error(
                            "it is an index of sitemaps. Name the files that it lists, or their folder"
                        )
                    if tag == "url":
                        pages.append((element.findtext("{*}loc") or "").strip())
                        element.clear()
        except ParseError as error:
            raise self.file.error(
                f"it is not well-formed XML: {error.msg.partition(':')[0]}", error.position[0]
            ) from None
        yield Batch(pages=texts([page for page in pages if page]), span=len(pages))
