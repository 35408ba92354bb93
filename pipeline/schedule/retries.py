"""Which failures may pass if the same step is tried again."""

import errno

from crawlrank.graphs.errors import Busy, CheckError, InputError

_OUTAGES = errno.EBUSY, errno.EIO, errno.ESTALE, errno.EHOSTUNREACH, errno.ENETUNREACH


def is_final(error: Exception) -> bool:
    """Whether a retry would fail in the same way, as it does after bad input or a failed check."""
    if isinstance(error, CheckError):
        return True
    if isinstance(error, Busy) or not isinstance(error, InputError):
        return False
    cause = error.__context__  # an input that cannot be read may only be out of reach for now
    is_outage = isinstance(cause, ConnectionError | TimeoutError) or getattr(cause, "errno", None) in _OUTAGES
    return not is_outage
