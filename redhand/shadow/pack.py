"""Write git objects as packs, so that a repository is a handful of files and needs no process."""

import hashlib
import itertools
import struct
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

_TYPE_CODES = {"commit": 1, "tree": 2, "blob": 3}
_HEADER = struct.Struct(">4sII")
_CHECKSUM_BYTES = 20
_FLUSH_BYTES = 32 << 20


class _Entry(NamedTuple):
    crc: int
    size: int


class PackWriter:
    """Objects are readable after `flush`. The caller keeps a pack under 2 GiB."""

    def __init__(self, folder: Path) -> None:
        self.stored_bytes = 0
        self._folder = folder
        self._entries: dict[bytes, _Entry] = {}  # In the order written.
        self._pending: dict[bytes, bytes] = {}
        self._flushed_bytes = 0
        self._packs: list[Path] = []

    def add(self, kind: str, data: bytes) -> bytes:
        header = b"%s %d\0" % (kind.encode(), len(data))
        object_id = hashlib.sha1(header + data, usedforsecurity=False).digest()
        if object_id not in self._entries:
            packed = _entry_header(_TYPE_CODES[kind], len(data)) + zlib.compress(data, 1)
            self._entries[object_id] = _Entry(zlib.crc32(packed), len(packed))
            self._pending[object_id] = packed
            self.stored_bytes += len(packed)
            if self.stored_bytes - self._flushed_bytes > _FLUSH_BYTES:
                self.flush()
        return object_id

    def flush(self) -> None:
        if self._pending:
            entries = {object_id: self._entries[object_id] for object_id in self._pending}
            self._packs.append(self._write(entries, self._pending.values()))
            self._pending = {}
            self._flushed_bytes = self.stored_bytes

    def merge(self) -> None:
        """Replace every pack written so far with one."""
        self.flush()
        if len(self._packs) > 1:
            parts, self._packs = self._packs, [self._write(self._entries, _bodies(self._packs))]
            for part in parts:
                part.with_suffix(".idx").unlink()
                part.unlink()

    def _write(self, entries: Mapping[bytes, _Entry], bodies: Iterable[bytes]) -> Path:
        checksum = hashlib.sha1(usedforsecurity=False)
        draft = self._folder / "tmp_pack"
        with draft.open("wb") as file:
            for chunk in itertools.chain([_HEADER.pack(b"PACK", 2, len(entries))], bodies):
                checksum.update(chunk)
                file.write(chunk)
            file.write(checksum.digest())
        pack = draft.replace(self._folder / f"pack-{checksum.hexdigest()}.pack")
        draft.write_bytes(_index(entries, checksum.digest()))
        draft.replace(pack.with_suffix(".idx"))
        return pack


def _bodies(packs: Iterable[Path]) -> Iterator[bytes]:
    for pack in packs:
        yield pack.read_bytes()[_HEADER.size : -_CHECKSUM_BYTES]


def _entry_header(type_code: int, size: int) -> bytes:
    header = bytearray([type_code << 4 | size & 0x0F])
    size >>= 4
    while size:
        header[-1] |= 0x80
        header.append(size & 0x7F)
        size >>= 7
    return bytes(header)


def _index(entries: Mapping[bytes, _Entry], pack_checksum: bytes) -> bytes:
    """Version 2 of the format that gitformat-pack(5) describes."""
    starts = itertools.accumulate((entry.size for entry in entries.values()), initial=_HEADER.size)
    offsets = dict(zip(entries, starts, strict=False))
    ids = sorted(entries)
    first_bytes = Counter(object_id[0] for object_id in ids)
    body = b"".join(
        [
            b"\xfftOc\0\0\0\2",
            struct.pack(">256I", *itertools.accumulate(first_bytes[byte] for byte in range(256))),
            *ids,
            struct.pack(f">{len(ids)}I", *(entries[object_id].crc for object_id in ids)),
            struct.pack(f">{len(ids)}I", *(offsets[object_id] for object_id in ids)),
            pack_checksum,
        ]
    )
    return body + hashlib.sha1(body, usedforsecurity=False).digest()
