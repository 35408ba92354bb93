"""An audit's fixes in groups, one for each finding about links."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.model.page_details import NOFOLLOW_LINK
from crawlrank.graphs.questions.answer import arrow_table
from crawlrank.graphs.questions.audit.audit import Audit
from crawlrank.graphs.questions.audit.fixes import NOFOLLOW_PAGE
from crawlrank.graphs.questions.audit.leaks import KINDS


class FixGroup(NamedTuple):
    total: int
    worst: pa.Table  # with the columns of `Audit.fixes`


def fix_groups(audit: Audit, limit: int) -> dict[str, FixGroup]:
    """By the finding's topic: each kind of leak, and `problems` for the dead URLs outside the site."""
    kinds = np.where(audit._fixes.kinds == NOFOLLOW_PAGE, NOFOLLOW_LINK, audit._fixes.kinds)
    groups = {name: np.flatnonzero(kinds == kind) for kind, name in enumerate(KINDS)}
    groups["problems"] = audit._dead_outside
    return {
        topic: FixGroup(len(rows), arrow_table(audit._fix_columns(rows[:limit])))
        for topic, rows in groups.items()
        if len(rows)
    }
