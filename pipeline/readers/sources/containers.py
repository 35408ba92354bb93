"""Files that hold other files: zip archives, WACZ among them, tar archives and workbooks."""

import shutil
import tarfile
import zipfile
from dataclasses import replace

import xxhash

from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.sources.side_files import data_paths
from crawlrank.pipeline.readers.sources.streams import (
    EXPANDS_TOO_MUCH,
    FREE_EXPANSION,
    MAX_EXPANSION,
    first_bytes,
    opened,
    raw_bytes,
)
from crawlrank.pipeline.readers.sources.workbooks import is_workbook, sheets_as_text
from crawlrank.pipeline.storage.store import Store

_ZIP = b"PK\x03\x04", b"PK\x05\x06"
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def unpacked(file: InputFile, sheet: str | None, spool: Store) -> list[InputFile]:
    """The files that this one holds, or else itself."""
    if first_bytes(file, 262)[257:] == b"ustar":
        return _tar_members(file, spool)
    with raw_bytes(file) as raw:
        start = raw.read(8)
        if start.startswith(_OLD_WORKBOOK):
            raise file.error("it is an old or a password-protected workbook. Save it as xlsx or CSV")
        if not start.startswith(_ZIP):
            return [file]
        if file.member:
            raise file.error("it is an archive or a workbook inside an archive. Unpack it first")
        with zipfile.ZipFile(raw) as archive:
            members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
            if sum(member.file_size for member in members.values()) > _most_bytes(file):
                raise file.error(EXPANDS_TOO_MUCH)
            if any(member.flag_bits & 1 for member in members.values()):
                raise file.error("it is protected by a password. Unpack it first")
            if is_workbook(archive):
                return sheets_as_text(file, archive, raw, sheet, spool)
            if "mimetype" in members and "content.xml" in members:
                raise file.error("it is an OpenDocument file. Save it as xlsx or CSV")
    inside = [
        replace(file, name=f"{file.name}/{path}", size=members[path].compress_size, member=path)
        for path in data_paths(members)
    ]
    return [each for member in inside for each in unpacked(member, sheet, spool)]


def _tar_members(file: InputFile, spool: Store) -> list[InputFile]:
    """A tar archive can only be read from its start, so its files are copied out."""
    members = {}
    total = 0
    with opened(file) as stream:
        try:
            with tarfile.open(fileobj=stream, mode="r|") as archive:  # type: ignore[call-overload]
                for member in filter(tarfile.TarInfo.isfile, archive):
                    total += member.size
                    if total > _most_bytes(file):
                        raise file.error(EXPANDS_TOO_MUCH)
                    saved_as = xxhash.xxh3_64_hexdigest(repr((file.url, file.member, member.name)).encode())
                    with spool.writing(saved_as) as saved:
                        shutil.copyfileobj(archive.extractfile(member), saved)
                    name = f"{file.name}/{member.name.removeprefix('./')}"
                    members[member.name] = InputFile(spool.path(saved_as), name, member.size, file.version)
        except tarfile.TarError as error:
            raise file.error(stream.damage or f"the archive is damaged or cut short ({error})") from None
    if stream.damage:
        raise file.error(stream.damage)
    return [members[path] for path in data_paths(members)]


def _most_bytes(file: InputFile) -> int:
    return FREE_EXPANSION + MAX_EXPANSION * file.size
