"""Common Crawl's `paths.gz` listings. Each line is the path of a file, from the root of the bucket or the site."""

import gzip
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import Any

from crawlrank.graphs.errors import Absent, InputError, located, shown
from crawlrank.graphs.locations import urls_in, without_secrets
from crawlrank.pipeline.readers.sources.remote import open_remote
from crawlrank.pipeline.readers.sources.side_files import LISTING

MAX_BYTES = 64 << 20  # a monthly crawl's listing has a sixth of this
# A line becomes part of a URL that may hold credentials, so it must not be able to lead to another place.
_STEP = r"[\w=+-][\w.=+-]*"
_PATH = re.compile(rf"{_STEP}(/{_STEP})*")


def is_listing(location: str) -> bool:
    return bool(LISTING.search(_around_path(location)[1]))


def listed_paths(filesystem: Any, listing: str, name: str) -> list[str]:
    with open_remote(filesystem, listing) as raw:
        is_compressed = raw.read(2) == b"\x1f\x8b"  # a browser may have unpacked it, and kept the name
        raw.seek(0)
        try:
            content = (gzip.GzipFile(fileobj=raw) if is_compressed else raw).read(MAX_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{name}: the listing is damaged or cut short ({error})") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{name}: the listing is larger than {MAX_BYTES >> 20} MiB, which is the limit")
    lines = [line.strip() for line in content.decode(errors="replace").splitlines()]
    for number, line in enumerate(lines, 1):
        if line and not _PATH.fullmatch(line):
            raise InputError(located(name, f"{shown(line)} is not a path from the root of a bucket or site", number))
    return [line for line in lines if line]


def listed_locations(listing: str, paths: Sequence[str], is_file: Callable[[str], bool]) -> list[str]:
    """Where the paths of a listing are, with the login and the query of its own URL. The first path decides for all."""
    if not paths:
        raise InputError(f"{without_secrets(listing)}: it lists no files")
    before, own_path, after = _around_path(listing)

    def location(path: str, root: str, skipped: int) -> str:
        return f"{before}{root}/{path.split('/', skipped)[-1]}{after}"

    layouts = _layouts(own_path.rpartition("/")[0], paths[0])
    for layout in layouts:
        if is_file(location(paths[0], *layout)):
            return [location(path, *layout) for path in paths]
    raise missing_part(listing, location(paths[0], *layouts[0]))


def missing_part(listing: str, part: str) -> Absent:
    return Absent(f"{without_secrets(listing)}: it lists {without_secrets(part)}, which is not there")


def check_complete(filesystem: Any, entries: dict[str, str], paths: list[str]) -> None:
    """A web graph that lacks some of the parts that Common Crawl lists for it would rank like a whole one.

    `entries` are those of its folder, by name, and `paths` are its files.
    """
    found = {PurePosixPath(path).parts[-2:] for path in paths}
    _check_part_numbers(found)
    for name, listing in entries.items():
        if not re.search(r"(vertices|edges)\.paths(\.gz)?$", name):
            continue
        listed = {PurePosixPath(path).parts[-2:] for path in listed_paths(filesystem, listing, name)}
        if listed & found and listed - found:
            raise InputError(
                f"{name} lists {len(listed):,} files, and {'/'.join(min(listed - found))} is not there. "
                "Download the rest; or to rank only these, name the folders of vertices and edges"
            )


def _check_part_numbers(found: set[tuple[str, ...]]) -> None:
    """Without a listing, a part is still known to be missing if later ones are there. `found` are folders and names."""
    if not {"vertices", "edges"} <= {steps[0] for steps in found}:
        return
    parts = (re.match(r"part-(\d{1,6})\b", steps[-1]) for steps in found if steps[0] == "edges")
    numbers = {int(part[1]) for part in parts if part}
    if numbers and (missing := set(range(min(numbers), max(numbers))) - numbers):
        raise InputError(
            f"the folder edges has part {max(numbers)}, but no part {min(missing)}. "
            "Download the rest; or to rank only these, name the folders of vertices and edges"
        )


def _around_path(location: str) -> tuple[str, str, str]:
    """A URL's host and path, between what comes before and after them. A local path has nothing around it."""
    if "://" not in location or not (urls := urls_in(location)):
        return "", location, ""
    before = urls[0].start + urls[0].login
    return before, urls[0].place, location[len(before) + len(urls[0].place) :]


def _layouts(folder: str, path: str) -> list[tuple[str, int]]:
    """Where a listed path may be, likeliest first: a root, and how many of the path's leading folders it lacks.

    A whole mirror has its root at or above the listing's folder. A download may keep only the folders below that.
    """
    steps = folder.split("/")
    roots = ["/".join(steps[:depth]) for depth in range(len(steps), 0, -1)]
    # Common Crawl keeps the files below their listing, so there the first root that is tried is the right one.
    roots.sort(key=lambda root: root == folder or not f"{root}/{path}".startswith(f"{folder}/"))
    # The last folder always stays, since parts of vertices and of edges may have the same names.
    return [(root, 0) for root in roots] + [(folder, skipped) for skipped in range(1, path.count("/"))]
