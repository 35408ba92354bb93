"""The names that are most like a mistyped one. Only a few of millions are compared in full."""

from difflib import SequenceMatcher

import numpy as np
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow, to_numpy, whole
from crawlrank.graphs.names.name_table import NameTable

FEW, NEIGHBOURS, COMPARED_LENGTH, LIKENESS = 2000, 100, 300, 0.6


def near_names(names: NameTable, typed: str, count: int = 3) -> list[int | str]:
    """Those that contain it count as near, so the end of a URL finds the whole."""
    typed = typed.strip().encode(errors="replace").decode()[:COMPARED_LENGTH]
    matcher, scored = SequenceMatcher(b=typed.lower(), autojunk=False), []
    for name in names.take(_candidates(names, typed)).to_pylist():
        spelled = str(name)[:COMPARED_LENGTH].lower()
        matcher.set_seq1(spelled)
        if (contains := typed.lower() in spelled) or matcher.quick_ratio() >= LIKENESS:
            scored.append((matcher.ratio() + LIKENESS * contains, name))
    best = sorted(scored, key=lambda pair: -pair[0])[:count]
    return [name for likeness, name in best if likeness >= max(LIKENESS, best[0][0] - 0.1)]


def _candidates(names: NameTable, typed: str) -> np.ndarray:
    """A slip near the end leaves a name among its neighbours in name order. One near the start leaves its end."""
    if len(names) <= FEW:
        return np.arange(len(names))
    found = [np.empty(0, np.int64)]
    for part, start in zip(names.parts, names.starts, strict=False) if names.type == TEXT else ():
        place = int(to_numpy(whole(pc.search_sorted(part, texts([typed]))))[0])
        if 0 < place < len(part):
            found.append(start + np.arange(max(place - NEIGHBOURS, 0), min(place + NEIGHBOURS, len(part))))
        for piece in typed.partition("://")[2] or typed, typed[len(typed) // 2 :]:
            rows = np.flatnonzero(to_numpy(pc.match_substring(part, piece.strip("/"), ignore_case=True)))
            lengths = to_numpy(pc.binary_length(part.take(to_arrow(rows))))
            found.append(start + rows[np.argsort(lengths, kind="stable")[: NEIGHBOURS // len(names.parts) + 3]])
    return np.unique(np.concatenate(found))
