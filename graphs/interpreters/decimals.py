"""Weights in text, where the decimal mark may be a comma. It is decided once for a whole file."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_numpy
from crawlrank.graphs.tables.rows import Faults

_AMBIGUOUS = r"^[1-9]\d{0,2}[.,]\d{3}$"  # 1.250 is a thousand times more in German than in English


def decimal_mark(choice: str | None, first_weights: Sequence[str]) -> str | None:
    """Narrow "either" down to plain numbers, which are None, if the first weights are clearly such."""
    if choice != "either":
        return choice
    has_comma = any("," in weight for weight in first_weights)
    has_clear_point = any("." in weight and not re.match(_AMBIGUOUS, weight) for weight in first_weights)
    return None if has_clear_point and not has_comma else choice


def with_decimal_points(numbers: pa.Array, mark: str | None, faults: Faults) -> pa.Array:
    """The numbers with a decimal point and no thousands separators. Those that are unclear are entered in `faults`."""
    if mark is None or numbers.type != TEXT or numbers.null_count:
        return numbers
    if not any(pc.any(pc.match_substring(numbers, sign)).as_py() for sign in ".,"):
        return numbers
    if mark == "either":
        problem = "the weight {} has either decimals or a thousands separator. Say which with --decimal point or comma"
        faults.add(to_numpy(pc.match_substring_regex(numbers, _AMBIGUOUS)), problem, numbers)
        return pc.replace_substring(numbers, ",", ".")
    decimal, thousands = (".", ",") if mark == "point" else (",", ".")
    is_grouped = pc.match_substring_regex(numbers, rf"^\d{{1,3}}([{thousands}]\d{{3}})+([{decimal}]\d*)?$")
    is_wrong = pc.and_not(pc.match_substring(numbers, thousands), is_grouped)
    faults.add(to_numpy(is_wrong), f"the weight {{}} is not written with a decimal {mark}", numbers)
    return pc.replace_substring(pc.replace_substring(numbers, thousands, ""), decimal, ".")
