"""Writes, in the working folder, streams and recordings that each go just past one limit."""

from __future__ import annotations

import struct
import zlib
from pathlib import Path

from sn5 import BATCH, SCHEMA, START, Record, message, write

MIB = 2**20


def record(values: Record) -> list[bytes]:
    return list(write([{"time": 0, **values}], 1, 0))


def batch(rows: int, columns: int) -> list[bytes]:
    """Only as far as its count of rows."""
    start, schema, *_ = record({f"c{number}": 1 for number in range(columns - 5)})
    return [start, schema, message(BATCH, struct.pack("<HHIq", 0, 0, rows, 0))]


def chapter(packed: bytes, size: int) -> bytes:
    head = (Path(__file__).parent / "../data/sources/version1.snraw").read_bytes()[:32]
    return head + struct.pack("<II", zlib.crc32(packed), size) + packed


def chapter_of_zeros(mebibytes: int) -> bytes:
    packer = zlib.compressobj(1, wbits=-15)
    packed = ((packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)) * mebibytes)[:-4]
    return chapter(packed, len(packed))


FILES = {
    "payload.sn": [message(START), message(BATCH, bytes(16 * MIB + 8))[:100]],
    "rows.sn": batch(4097, 5),
    "cells.sn": batch(4096, 257),
    "columns.sn": batch(1, 4097),
    "streams.sn": [message(START), message(SCHEMA, struct.pack("<I", 16384))],
    "text.sn": record({"v": "x" * (MIB + 1)}),
    "seq.sn": record({"_seq": 2**32}),
    "damage.sn": [message(START)] + [message(BATCH)] * 1001,
    "packed.snraw": [chapter(b"x", 32 * MIB + 1)],
    "unpacked.snraw": [chapter_of_zeros(1000)],
    "damage.snraw": [chapter(b"x", 32 * MIB + 1)] * 101,
}

if __name__ == "__main__":
    for name, parts in FILES.items():
        Path(name).write_bytes(b"".join(parts))
