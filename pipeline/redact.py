"""Keep credentials that stand in URLs out of messages and results."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from crawlrank.graphs.errors import CrawlrankError

_USER = re.compile(r"(?<=://)[^\s/@:]*(:[^\s@]*)?@")
_QUERY = re.compile(r"(https?://[^\s?]*)\?[^\s'\"]+")


def redacted(text: str) -> str:
    """The text without the user, password or query of any URL in it. For locations, never for page names."""
    return _QUERY.sub(r"\1", _USER.sub("", text))


@contextmanager
def storage_errors() -> Iterator[None]:
    """The S3 client's own exceptions are not `OSError`s, and may not survive the trip from a worker."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.partition(".")[0] not in ("botocore", "aiobotocore", "aiohttp"):
            raise
        raise CrawlrankError(redacted(f"the storage cannot be used: {error}")) from None
