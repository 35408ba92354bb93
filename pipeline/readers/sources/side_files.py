"""The files that lie beside the data in a folder or an archive, as tools and downloads leave them."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

_CHECKSUMS = ".crc", ".md5", ".sha1", ".sha256", ".sha512", ".md5sum", ".sha256sum"
_NAMES = {"md5sums", "sha1sums", "sha256sums", "sha512sums", "checksums", "readme", "license", "licence"}
_NAMES |= {"thumbs.db", "desktop.ini"}
_ARCHIVE_INDEX = re.compile(r"\.(cdxj?|idx)(\.(gz|zst))?$")
_INTERNET_ARCHIVE = re.compile(r"(_meta\.(xml|sqlite)|_files\.xml|\.torrent)$")
LISTING = re.compile(r"\.paths(\.gz)?$")  # Common Crawl's lists of the files to download

# By a file that shows what kind of download a folder is: the others in it that are not links.
_COMPANIONS = {
    re.compile(r"^out\."): re.compile(r"^(meta|ent|rel|readme)\."),  # KONECT
    re.compile(r"(^|-)vertices(\.|$)"): re.compile(  # Common Crawl: its ranks, and the graph again as a BVGraph
        r"(-ranks\.txt(\.gz)?|\.(graph|properties|offsets|ef|stats|outdegrees|indegrees)|^index\.html)$"
    ),
    re.compile(r"^datapackage\.json$"): re.compile(r"^(datapackage(-digest)?\.json|pages|indexes|logs)$"),  # WACZ
}


def is_side_file(name: str) -> bool:
    """Whether a file or folder is a marker, a checksum, an index or hidden, whatever lies beside it."""
    path = PurePosixPath(name.lower())
    if path.name.startswith((".", "_", "~$")) and "=" not in name:  # `_month=1` is a Hive partition
        return True
    if path.suffix in _CHECKSUMS or path.name in _NAMES or path.stem in _NAMES:
        return True
    return any(pattern.search(path.name) for pattern in (_ARCHIVE_INDEX, _INTERNET_ARCHIVE, LISTING))


def data_names(names: Collection[str]) -> list[str]:
    """Of the names in one folder, those that may be data, in order."""
    kept = [name for name in sorted(names) if not is_side_file(name)]
    for telltale, companion in _COMPANIONS.items():
        if any(telltale.search(name.lower()) for name in kept):
            kept = [name for name in kept if not companion.search(name.lower())]
    return kept


def data_paths(paths: Collection[str]) -> list[str]:
    """Of all the paths in an archive, those that may be data, in order."""
    folders: dict[tuple[str, ...], set[str]] = {}
    parts = {path: PurePosixPath(path).parts for path in paths}
    for steps in parts.values():
        for depth, name in enumerate(steps):
            folders.setdefault(steps[:depth], set()).add(name)
    kept = {folder: set(data_names(names)) for folder, names in folders.items()}
    return sorted(
        path for path, steps in parts.items() if all(name in kept[steps[:at]] for at, name in enumerate(steps))
    )
