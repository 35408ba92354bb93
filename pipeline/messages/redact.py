"""Keep the credentials that stand in URLs out of messages and results.

A location is redacted by parsing it. A library's message cannot be parsed, since nothing marks where a URL in
it ends. So each location is remembered as it comes in, and its secrets are taken out of messages.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from crawlrank.graphs.errors import CrawlrankError
from crawlrank.graphs.locations import Url, urls_in

# Shorter pieces, such as the 1 of `?dl=1`, are hidden only as part of their URL: alone they could be anything.
_SHORTEST_PASSWORD = 3
_SHORTEST_TOKEN = 8

_remembered: dict[str, list[Url]] = {}


def remember_secrets(location: str) -> None:
    """Call this before a library sees the location, in each process that may report its errors."""
    if urls := urls_in(location):
        _remembered[location] = urls


def without_known_secrets(message: str) -> str:
    """A message without the secrets of any remembered location, however they were quoted or encoded."""
    urls = {url for urls in list(_remembered.values()) for url in urls}
    parts = {part for url in urls for part in (url.login, url.query) if len(part) > 1}
    parts |= {url.query.partition("#")[0] for url in urls if "=" in url.query}  # clients drop the fragment
    for part in _longest_first(parts):
        if _may_hold(message, part):
            message = re.sub(_any_spelling(part), "", message)
    for word in _longest_first({word for url in urls for word in _secret_words(url)}):
        if _may_hold(message, word):
            message = re.sub(rf"(?<![^\W_]){_any_spelling(word)}(?![^\W_])", "***", message)
    return message


@contextmanager
def storage_errors() -> Iterator[None]:
    """Turn the storage client's exceptions into `CrawlrankError`s, and take secrets out of all messages.

    The S3 client's exceptions are not `OSError`s, and may not survive pickling on the way from a worker.
    Any other exception that quotes a secret is replaced too, or a traceback would show it.
    """
    try:
        yield
    except CrawlrankError as error:
        error.args = (without_known_secrets(str(error)),)  # it may quote a library's message
        raise
    except Exception as error:
        is_from_client = type(error).__module__.partition(".")[0] in ("botocore", "aiobotocore", "aiohttp")
        reason = without_known_secrets(str(error))
        if not is_from_client and reason == str(error):
            raise
        raise CrawlrankError(f"the storage cannot be used: {reason}") from None


def _secret_words(url: Url) -> set[str]:
    """What a library may quote by itself: the password, the query's values, or a piece of one."""
    user, _, password = url.login.removesuffix("@").partition(":")
    password = password or user  # a token may stand alone
    passwords = {password, *re.split("[/?#@:]", password)}
    tokens = {pair.split("=", 1)[-1] for pair in re.split("[&#]", url.query.removeprefix("?"))}
    words = {word for word in passwords if len(word) >= _SHORTEST_PASSWORD}
    words |= {word for word in tokens if len(word) >= _SHORTEST_TOKEN}
    return {word for word in words if word not in url.public}


def _longest_first(texts: set[str]) -> list[str]:
    return sorted(filter(None, texts), key=lambda text: (-len(text), text))


def _may_hold(message: str, secret: str) -> bool:
    """A quick test, since a run may have thousands of signed URLs. No encoding changes letters and digits."""
    decoded = unquote(message)
    return all(run in decoded for run in re.findall("[A-Za-z0-9]+", unquote(secret)))


def _any_spelling(secret: str) -> str:
    """A pattern in which each character may be plain, percent-encoded, or escaped as in a `repr`."""
    pattern = ""
    for character in unquote(secret, errors="surrogateescape"):
        encoded = "".join(f"%(?:25)?{byte:02X}" for byte in character.encode(errors="surrogateescape"))
        spellings = {character, f"\\{character}", repr(character)[1:-1], ascii(character)[1:-1]}
        if character == " ":
            spellings.add("+")
        pattern += f"(?:(?i:{encoded})|{'|'.join(map(re.escape, _longest_first(spellings)))})"
    return pattern
