"""Which failures may pass if the same step is tried again."""

import errno

from crawlrank.graphs.errors import Busy, CheckError, InputError

_OUTAGES = errno.EBUSY, errno.EIO, errno.ESTALE, errno.EHOSTUNREACH, errno.ENETUNREACH


def is_final(error: Exception) -> bool:
    """Bad input and failed checks are: the same links and settings give the same result."""
    if not isinstance(error, InputError):
        return isinstance(error, CheckError)
    cause = error.__context__
    outage = isinstance(cause, ConnectionError | TimeoutError) or getattr(cause, "errno", None) in _OUTAGES
    return not outage and not isinstance(error, Busy)
