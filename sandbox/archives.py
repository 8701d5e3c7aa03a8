"""Between the file store and tar, the form in which files enter and leave a container."""

import tarfile
from collections.abc import Iterator, Mapping
from typing import IO

from midharness.sandbox.files.store import CHUNK_BYTES, FileStore
from midharness.sandbox.files.tree import Entry

_TYPES = {"file": tarfile.REGTYPE, "folder": tarfile.DIRTYPE, "link": tarfile.SYMTYPE}


def pack(entries: Mapping[str, Entry], store: FileStore) -> Iterator[bytes]:
    """An archive in pieces, so that the engine unpacks it while it is being made."""
    piece = bytearray()
    for path in sorted(entries):
        entry, member = entries[path], tarfile.TarInfo(path.lstrip("/"))
        member.type, member.mode, member.mtime = _TYPES[entry.kind], entry.mode, entry.mtime
        member.uid, member.gid, member.size = entry.user, entry.group, entry.size
        member.linkname = entry.content if entry.kind == "link" else ""
        piece += member.tobuf(tarfile.GNU_FORMAT, "utf-8")
        for chunk in store.chunks(entry.content) if entry.kind == "file" else []:
            piece += chunk
            if len(piece) > CHUNK_BYTES:
                yield bytes(piece)
                piece.clear()
        piece += bytes(-entry.size % tarfile.BLOCKSIZE)
    yield bytes(piece) + bytes(2 * tarfile.BLOCKSIZE)


def unpack(archives: IO[bytes], store: FileStore) -> dict[str, Entry]:
    """Store what one or more archives hold. Nothing is written under a name that they give."""
    entries: dict[str, Entry] = {}
    with tarfile.open(fileobj=archives, mode="r|", ignore_zeros=True, encoding="utf-8") as archive:
        for member in archive:
            entry = Entry("folder", "", member.mode & 0o7777, 0, int(member.mtime))
            entry = entry._replace(user=member.uid, group=member.gid)
            if member.islnk() and (twin := entries.get(f"/{member.linkname}")):
                entry = twin
            elif member.issym():
                entry = entry._replace(kind="link", content=member.linkname)
            elif member.isfile() and (file := archive.extractfile(member)):
                entry = entry._replace(kind="file", content=store.add(file), size=member.size)
            elif not member.isdir():
                continue
            entries[f"/{member.name}"] = entry
    return entries
