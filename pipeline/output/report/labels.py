"""Text for a diagram. The reader's font is unknown, so widths are those of the widest common one, DejaVu Sans."""

import unicodedata
from collections.abc import Sequence

from crawlrank.pipeline.messages.printable import printable

# In pixels. The sizes are also in diagram.css.
NAME_SIZE = 13
NOTE_SIZE = 12
NAME_WIDTH = 68
_LONGEST = 40  # characters; no more than these fit in two lines
_EMS = {
    **dict.fromkeys(" ijlIJ.,:;'/\\|", 0.34),
    **dict.fromkeys("frt()[]!-", 0.42),
    **dict.fromkeys("#&+<=>^~w", 0.84),
    **dict.fromkeys("mMW%@…", 1.0),
}


def text_width(text: str, size: float) -> float:
    return size * sum(map(_ems, text))


def fitted_names(names: Sequence[str]) -> tuple[list[list[str]], list[tuple[str, str]]]:
    """Each name as one or two lines that no other name has; and a key, of (number, name), to those that were cut."""
    texts = [" ".join(unicodedata.normalize("NFC", printable(name)).split()) for name in names]
    numbers = [f"({place + 1})" for place in range(len(names))]
    cut = [[number, _telling_part(text, texts)] for number, text in zip(numbers, texts, strict=True)]
    labels = [_wrapped(text) or lines for text, lines in zip(texts, cut, strict=True)]
    if len({_visible("".join(lines)) for lines in labels}) < len(labels):
        labels = cut
    return labels, [(numbers[at], names[at]) for at in range(len(names)) if labels[at] is cut[at]]


def _ems(character: str) -> float:
    if character in _EMS:
        return _EMS[character]
    if unicodedata.east_asian_width(character) in "WF":
        return 1.05 if character.isalpha() else 1.3  # ideographs, or emoji
    if unicodedata.normalize("NFD", character)[0].isascii():
        return 0.79 if character.isupper() else 0.64
    return 0.8 if character.islower() else 1.1


def _fits(text: str) -> bool:
    return text_width(text, NAME_SIZE) <= NAME_WIDTH


def _visible(text: str) -> str:
    return "".join(character for character in text if character.isprintable() and character != " ")


def _wrapped(text: str) -> list[str] | None:
    """The whole text in one line, or in two that are as even as can be. None if it does not fit."""
    if not _visible(text[:_LONGEST]) or len(text) > _LONGEST:
        return None
    if _fits(text):
        return [text]
    breaks = [
        at for at in range(1, len(text)) if text[at - 1] in " -_/" or unicodedata.east_asian_width(text[at]) == "W"
    ]
    for at in sorted(breaks, key=lambda at: abs(2 * at - len(text))):
        lines = [text[:at].rstrip(), text[at:].lstrip()]
        if all(map(_fits, lines)):
            return lines
    return None


def _telling_part(text: str, texts: Sequence[str]) -> str:
    """One line of the text: its start or, if others start alike, as URLs do, its end."""
    if len(text) <= _LONGEST and _fits(text):
        return text
    lengths = range(_LONGEST // 2, 0, -1)
    start = next(text[:length] for length in lengths if _fits(text[:length] + "…"))
    if sum(other.startswith(start) for other in texts) == 1:
        return start + "…"
    return next("…" + text[-length:] for length in lengths if _fits("…" + text[-length:]))
