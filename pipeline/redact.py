"""Keep credentials that stand in URLs out of messages and results."""

import re

_USER = re.compile(r"(?<=://)[^\s/@:]*(:[^\s@]*)?@")
_QUERY = re.compile(r"(https?://[^\s?]*)\?[^\s'\"]+")


def redacted(text: str) -> str:
    """The text without the user, password or query of any URL in it. For locations, never for page names."""
    return _QUERY.sub(r"\1", _USER.sub("", text))
