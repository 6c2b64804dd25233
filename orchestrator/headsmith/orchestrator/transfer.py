"""Files on the wire: a listing of names, sizes and hashes, and then chunks, from where an earlier call left off."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from headsmith.core.document import quote
from headsmith.core.errors import InputError
from headsmith.core.file_names import SHARED_FOLDER
from headsmith.core.serving.status import ChangedError, ServerError
from headsmith.v1.head_service_pb2 import FileChunk, FileEntry, HeldFile

CHUNK_BYTES = 64 * 2**10
MAX_FILES = 256
MAX_LISTED_BYTES = 2 * 2**30
FILE_NAME = re.compile(rf"({SHARED_FOLDER})?\w[\w.-]{{0,127}}", re.ASCII)


def list_files(files: Mapping[str, bytes]) -> list[FileEntry]:
    return [
        FileEntry(name=name, size_bytes=len(content), sha256=hashlib.sha256(content).hexdigest())
        for name, content in files.items()
    ]


def held_bytes(held: Sequence[HeldFile]) -> dict[str, int]:
    """How much a client has of each file, by its hash."""
    if len(held) > MAX_FILES or any(each.held_bytes < 0 for each in held):
        raise InputError(f"held_files may list {MAX_FILES} files, each with held_bytes of 0 or more")
    return {each.sha256: each.held_bytes for each in held}


def chunks(files: Mapping[str, bytes], entries: Iterable[FileEntry], held: Mapping[str, int]) -> Iterator[FileChunk]:
    for entry in entries:
        for start in range(held.get(entry.sha256, 0), entry.size_bytes, CHUNK_BYTES):
            yield FileChunk(name=entry.name, offset_bytes=start, data=files[entry.name][start : start + CHUNK_BYTES])


class Download:
    """Gathers the files of a listing. What it has is kept for the next listing, wherever the hashes are the same."""

    def __init__(self) -> None:
        self._entries: dict[str, FileEntry] = {}
        self._received: dict[str, bytearray] = {}
        self._listed = False

    @property
    def complete(self) -> bool:
        sizes = (len(self._received[name]) == entry.size_bytes for name, entry in self._entries.items())
        return self._listed and all(sizes)

    def held_files(self) -> list[HeldFile]:
        return [HeldFile(sha256=sha256, held_bytes=len(content)) for sha256, content in self._held().items()]

    def begin(self, entries: Sequence[FileEntry]) -> None:
        for entry in entries:
            if not FILE_NAME.fullmatch(entry.name) or entry.size_bytes < 0:
                raise ServerError(f"the server listed the file {quote(entry.name)}, which is not a plain file")
        if len({entry.name.lower() for entry in entries}) < len(entries):
            raise ServerError("the server listed two files under one name")
        if len(entries) > MAX_FILES or sum(entry.size_bytes for entry in entries) > MAX_LISTED_BYTES:
            raise ServerError(f"the server listed more than {MAX_FILES} files or {MAX_LISTED_BYTES >> 30} GiB")
        held = self._held()
        self._entries = {entry.name: entry for entry in entries}
        self._received = {entry.name: bytearray(held.get(entry.sha256, b"")) for entry in entries}
        self._listed = True

    def add(self, chunk: FileChunk) -> None:
        received, data = self._received.get(chunk.name), chunk.data
        if received is None or chunk.offset_bytes != len(received):
            raise ServerError(f"the server sent a chunk of {quote(chunk.name)} out of order")
        if len(received) + len(data) > self._entries[chunk.name].size_bytes:
            raise ServerError(f"the server sent more of {quote(chunk.name)} than it listed")
        received += data

    def files(self) -> dict[str, bytes]:
        """Hand over the files, once each matches its hash."""
        if not self.complete:
            raise ChangedError("the server ended the call before it had sent every file")
        for name, received in self._received.items():
            if hashlib.sha256(received).hexdigest() != self._entries[name].sha256:
                received.clear()
                raise ChangedError(f"the {name} that the server sent does not match its hash")
        self._listed = False
        return {name: bytes(self._received.pop(name)) for name in self._entries}

    def _held(self) -> dict[str, bytearray]:
        longest_last = sorted(self._received.items(), key=lambda item: len(item[1]))
        return {self._entries[name].sha256: received for name, received in longest_last if received}
