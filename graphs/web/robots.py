"""Robots rules, from `X-Robots-Tag` headers and robots meta elements."""

import re
from collections.abc import Iterable

# These take a value after a colon, so they look like a robot's name. `max-image-preview: none` is not `none` either.
_DIRECTIVE_WITH_VALUE = re.compile(
    r"(?:max-snippet|max-image-preview|max-video-preview|unavailable[_-]after)\s*:\s*[^\s,;]*"
)
# A word, and the colon that makes it a robot's name. A colon before a digit belongs to a time of day.
_WORD = re.compile(r"([^\s,;:]+)(\s*+:(?!\s*+\d))?")
_EVERY_ROBOT = {"*", "robots"}


def robots_directives(rules: Iterable[str]) -> set[str]:
    """Return the words, such as `nofollow` and `noindex`, that any of the rules addresses to every robot.

    A rule is one header's value or one meta element's content. A robot's name, as in `otherbot: noindex, nofollow`,
    covers the rest of its rule.
    """
    directives = set()
    for rule in rules:
        is_for_every_robot = True
        for word, colon in _WORD.findall(_DIRECTIVE_WITH_VALUE.sub(",", rule.lower())):
            if colon:
                is_for_every_robot = word in _EVERY_ROBOT
            elif is_for_every_robot:
                directives.add(word)
    if "none" in directives:
        directives.remove("none")
        directives |= {"noindex", "nofollow"}
    return directives
