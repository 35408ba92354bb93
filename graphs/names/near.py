"""The names that are most like a mistyped one. Only a few of millions are compared in full."""

from difflib import SequenceMatcher

import numpy as np
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow, to_numpy, whole
from crawlrank.graphs.names.name_table import NameTable

FEW = 2000  # up to this many names are all compared
NEIGHBOURS = 100  # candidates from each search of a larger table
COMPARED_LENGTH = 300
LIKENESS = 0.6  # the least `SequenceMatcher.ratio` that counts as near


def near_names(names: NameTable, typed: str, count: int = 3) -> list[int | str]:
    """Those that contain it count as near, so the end of a URL finds the whole."""
    typed = typed.strip().encode(errors="replace").decode()[:COMPARED_LENGTH]
    matcher = SequenceMatcher(b=typed.lower(), autojunk=False)
    scored = []
    for name in names.take(_candidates(names, typed)).to_pylist():
        spelled = str(name)[:COMPARED_LENGTH].lower()
        matcher.set_seq1(spelled)
        if typed.lower() in spelled:
            scored.append((matcher.ratio() + LIKENESS, name))
        elif matcher.quick_ratio() >= LIKENESS:
            scored.append((matcher.ratio(), name))
    best = sorted(scored, key=lambda pair: -pair[0])[:count]
    return [name for likeness, name in best if likeness >= max(LIKENESS, best[0][0] - 0.1)]


def _candidates(names: NameTable, typed: str) -> np.ndarray:
    """The pages worth comparing: those that sort near the typed name, and those that contain its end."""
    if len(names) <= FEW:
        return np.arange(len(names))
    found = [np.empty(0, np.int64)]
    if names.type != TEXT:
        return found[0]
    for stored, start in zip(names.stored_parts, names.starts, strict=False):
        part = names.turned(stored)
        place = int(to_numpy(whole(pc.search_sorted(stored, names.turned(texts([typed])))))[0])
        if 0 < place < len(part):
            found.append(start + np.arange(max(place - NEIGHBOURS, 0), min(place + NEIGHBOURS, len(part))))
        for piece in typed.partition("://")[2] or typed, typed[len(typed) // 2 :]:
            rows = np.flatnonzero(to_numpy(pc.match_substring(part, piece.strip("/"), ignore_case=True)))
            lengths = to_numpy(pc.binary_length(part.take(to_arrow(rows))))
            found.append(start + rows[np.argsort(lengths, kind="stable")[: NEIGHBOURS // (len(names.starts) - 1) + 3]])
    return np.unique(np.concatenate(found))
