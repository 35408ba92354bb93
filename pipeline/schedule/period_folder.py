"""The folder that holds a run for each period, and the pointers to the newest.

A period is published once its run's manifest exists. What is newest is always read from those
manifests, never from who finished last, so periods may finish in any order.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from crawlrank.graphs.errors import InputError
from crawlrank.graphs.locations import without_secrets
from crawlrank.pipeline.messages.progress import log
from crawlrank.pipeline.runs.run_folder import MANIFEST
from crawlrank.pipeline.settings.periods import Period
from crawlrank.pipeline.storage.locks import locked
from crawlrank.pipeline.storage.store import DiskStore, store_at

POINTER = "latest.json"
LINK = "latest"  # a symbolic link, made only on disk


class PeriodFolder:
    def __init__(self, location: str) -> None:
        self.root = store_at(location)
        self.work = self.root / ".schedule"
        if Path(self.root.location).is_file():
            raise InputError(f"{location} is a file, and the periods' results need a folder")

    def folder(self, period: Period) -> str:
        return self.root.path(period.name)

    def published(self) -> list[Period]:
        """The oldest first."""
        return list(self._published_before(None))[::-1]

    def newest(self, before: Period | None = None) -> Period | None:
        return next(self._published_before(before), None)

    def _published_before(self, before: Period | None) -> Iterator[Period]:
        """The newest first. A period that failed has a folder, but no manifest."""
        periods = sorted(filter(None, map(Period.named, self.root.names())), reverse=True)
        candidates = (period for period in periods if before is None or period < before)
        return (period for period in candidates if (self.root / period.name).exists(MANIFEST))

    def point_at_newest(self) -> None:
        with self.lock("pointer") as check_held:
            if newest := self.newest():
                check_held()
                self.root.save_json(POINTER, {"period": newest.name, "run": without_secrets(self.folder(newest))})
                if isinstance(self.root, DiskStore):
                    self._link(newest)
                self.root.flush([POINTER])

    def _link(self, period: Period) -> None:
        link = Path(self.root.path(LINK))
        draft = Path(self.work.path(LINK))
        if os.path.lexists(link) and not link.is_symlink():
            log.warning("%s is not a link, so it is left as it is. %s names the newest period.", link, POINTER)
            return
        draft.unlink(missing_ok=True)
        try:
            draft.symlink_to(period.name, target_is_directory=True)
        except OSError as error:  # some shared file systems have no links
            log.warning("%s cannot be made: %s. %s names the newest period.", link, error.strerror, POINTER)
        else:
            draft.replace(link)

    @contextmanager
    def lock(self, subject: str) -> Iterator[Callable[[], None]]:
        """Wait for the lock on a subject, and hold it. Gives a function that raises if the lock was lost."""
        with ExitStack() as stack:
            while True:
                try:
                    check_held = stack.enter_context(locked(self.work / subject, subject))
                    break
                except InputError:  # another period holds it; if that process dies, the lock is freed
                    time.sleep(0.5)
            yield check_held
