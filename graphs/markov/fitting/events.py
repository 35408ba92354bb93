"""A DataFrame with a row for each event, put in order of sequence and time."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown

ROLES = ("sequence", "time", "state")
_TIME_OF_DAY = r"\d\d?:\d\d(:\d\d(\.\d+)?)?"
_YEAR_LAST = r"^(\d\d?)[./-](\d\d?)[./-](\d{4})"


def ordered_events(frame: pd.DataFrame, given: Mapping[str, Hashable]) -> tuple[pd.Series, Array]:
    """The states in order, and the length of each sequence. `given` has the columns that the user named, by role."""
    frame = _with_index_as_columns(frame, given.values())
    columns, is_guess = _columns_by_role(frame, given)
    sequence_numbers = np.zeros(len(frame), np.int64)
    if "sequence" in columns:
        sequence_numbers = pd.factorize(_complete(frame[columns["sequence"]], "sequence"))[0]
    time_ranks = np.arange(len(frame))
    if "time" in columns:
        time_ranks = pd.factorize(_parse_times(_complete(frame[columns["time"]], "time")), sort=True)[0]
    keys = sequence_numbers * len(frame) + time_ranks
    order = np.argsort(keys, kind="stable")
    tied = order[1:][np.diff(keys[order]) == 0]
    if len(tied):
        message = (
            f"{_row_name(frame.index, tied[0])}: its sequence has another event at the time "
            f"{frame[columns['time']].iloc[tied[0]]}, so their order is unknown. "
            "Give times that differ, such as row numbers"
        )
        if is_guess:
            message += f". The columns were taken as {columns}"
        raise InputError(message)
    return frame[columns["state"]].iloc[order], np.bincount(sequence_numbers)


def _with_index_as_columns(frame: pd.DataFrame, wanted: Collection[Hashable]) -> pd.DataFrame:
    """An index that may hold sequence ids or times counts as columns. One called `line` only numbers a file's lines."""
    names = [name for name in frame.index.names if name is not None]
    if set(names) & set(frame.columns):
        return frame
    if frame.shape[1] >= len(ROLES) and not set(names) & set(wanted):
        return frame
    may_be_time = {"time", *wanted} - {"state"}
    if isinstance(frame.index, pd.DatetimeIndex) and may_be_time.isdisjoint([*names, *frame.columns]):
        return frame.rename_axis("time").reset_index()
    if frame.index.nlevels > 1 or names not in ([], ["line"]):
        return frame.reset_index()
    return frame


def _columns_by_role(frame: pd.DataFrame, given: Mapping[str, Hashable]) -> tuple[dict[str, Hashable], bool]:
    """The given columns, then those named for a role, then the rest of three in order. Also whether that is a guess."""
    headings = list(frame.columns)
    for role, heading in given.items():
        if role not in ROLES or heading not in frame.columns:
            raise InputError(
                f"{role} cannot be {shown(heading)}: {', '.join(ROLES)} name columns among {shown(headings)}"
            )
    columns = {
        str(name).lower(): name for name in headings if str(name).lower() in ROLES and name not in given.values()
    }
    columns.update(given)
    unused = [name for name in headings if name not in columns.values()]
    unfilled = [role for role in ROLES if role not in columns]
    if len(headings) == len(ROLES) and len(unused) == len(unfilled):
        columns.update(zip(unfilled, unused, strict=True))
    elif "state" not in columns or (unused and unfilled and not given):
        raise InputError(f"name the columns with sequence=, time= and state=, among {shown(headings)}")
    return columns, bool(unused) and not given


def _complete(column: pd.Series, role: str) -> pd.Series:
    is_missing = column.isna().to_numpy()
    if is_missing.any():
        raise InputError(f"{_row_name(column.index, is_missing.argmax())}: the {role} is missing")
    return column


def _row_name(index: pd.Index, position: Any) -> str:
    noun = "line" if index.name == "line" else "row"
    return f"{noun} {shown(index[[position]].tolist()[0])}"


def _parse_times(column: pd.Series) -> pd.Series:
    """Text as numbers, dates or times of day. Sorted as text, 10 would come before 9."""
    if not pd.api.types.is_string_dtype(column) or isinstance(column.dtype, pd.CategoricalDtype):
        return column
    if column.str.fullmatch(_TIME_OF_DAY).all():
        has_seconds = column.str.len() > len("12:00")
        return pd.to_timedelta(column.where(has_seconds, column + ":00"))
    numbers = pd.to_numeric(column, errors="coerce")
    dates = _parse_dates(column)
    times = numbers if numbers.count() >= dates.count() else dates
    is_unread = times.isna().to_numpy()
    if is_unread.any():
        row = is_unread.argmax()
        raise InputError(
            f"{_row_name(column.index, row)}: the time {shown(column.iloc[row])} is neither a number "
            "nor of the form 2026-01-31 12:00"
        )
    return times


def _parse_dates(column: pd.Series) -> pd.Series:
    """Of the two ways to read 01/02/2026, take the one that fits more rows. If both fit, they must give one order."""
    if not column.str.match(_YEAR_LAST).any():
        return pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
    month_first = _parse_dates(column.str.replace(_YEAR_LAST, r"\3-\1-\2", regex=True))
    day_first = _parse_dates(column.str.replace(_YEAR_LAST, r"\3-\2-\1", regex=True))
    both_fit = month_first.count() == day_first.count() == len(column)
    if both_fit and not month_first.rank().equals(day_first.rank()):
        raise InputError(f"in times such as {shown(column.iloc[0])}, day or month may be first. Write 2026-01-31")
    return max(month_first, day_first, key=pd.Series.count)
