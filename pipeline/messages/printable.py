"""Page names are untrusted, so their control characters are shown as escapes."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), str(value))


def escaped(value: object) -> str:
    """For output that programs read. Backslashes are doubled, so that no two names are spelled alike."""
    return printable(str(value).replace("\\", "\\\\"))
