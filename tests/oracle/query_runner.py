"""Runs snquery on records made in Python, cut into batches of a chosen size."""

import itertools
import json
import re
import struct
import subprocess
import zlib
from datetime import datetime
from typing import Any

# A record has "stream", "time" in seconds, "device", and its columns.
Record = dict[str, Any]
Schemas = dict[str, dict[str, str]]

TYPES = {"int": 1, "float": 2, "bool": 3, "text": 4, "time": 5}
OWN = {"time": "time", "device": "text", "_seq": "int", "_arrival": "time", "_weight": "float"}
DEFAULTS = {"_seq": 0, "_weight": 1.0}
START, SCHEMA, BATCH, END = 1, 2, 3, 6
HIDDEN = 4
CLOCKED = 2


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def message(kind: int, payload: bytes = b"") -> bytes:
    payload = padded(payload)
    header = b"\xf5S" + struct.pack("<BBII", 1, kind, len(payload), zlib.crc32(payload))
    return header + struct.pack("<I", zlib.crc32(header)) + payload


def schema_payload(stream: str, columns: dict[str, str], flags: int) -> bytes:
    payload = struct.pack("<IQIB", flags, 0, len(columns), len(stream)) + stream.encode()
    for name, kind in columns.items():
        marks = HIDDEN if name.startswith("_") else 0
        payload += struct.pack("<BIB", TYPES[kind], marks, len(name)) + name.encode() + b"\0"
    return payload


def column_payload(kind: str, values: list[Any]) -> bytes:
    missing = [value is None for value in values]
    nulls = any(missing) + all(missing)
    bits = sum(bit << row for row, bit in enumerate(missing))
    bitmap = bits.to_bytes((len(values) + 7) // 8, "little")
    texts = sorted({value for value in values if value is not None}) if kind == "text" else []
    if kind == "text":
        values = [value and texts.index(value) for value in values]
    elif kind == "time":
        values = [value and round(value * 1_000_000) for value in values]
    letter = {"float": "d", "text": "H"}.get(kind, "q")
    return (
        struct.pack("<BBHIq", struct.calcsize(letter), nulls, 0, len(texts), 0)
        + (padded(bitmap) if nulls == 1 else b"")
        + padded(struct.pack(f"<{len(values)}{letter}", *(value or 0 for value in values)))
        + padded(b"".join(struct.pack("<I", len(text.encode())) + text.encode() for text in texts))
    )


def encode(schemas: Schemas, records: list[Record], batch_rows: int, flags: int = 0) -> bytes:
    """The records in sn(5), in order. A change of stream also ends a batch."""
    ids = {stream: struct.pack("<HH", number, 1) for number, stream in enumerate(schemas)}
    parts = [message(START)]
    for stream, columns in schemas.items():
        parts.append(message(SCHEMA, ids[stream] + schema_payload(stream, OWN | columns, flags)))
    for stream, group in itertools.groupby(records, lambda record: record["stream"]):
        while rows := list(itertools.islice(group, batch_rows)):
            payload = ids[stream] + struct.pack("<Iq", len(rows), 0)
            for name, kind in (OWN | schemas[stream]).items():
                payload += column_payload(kind, [row.get(name, DEFAULTS.get(name)) for row in rows])
            parts.append(message(BATCH, payload))
    return b"".join(parts) + message(END)


def seconds(text: str) -> float:
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def snquery(spec: str, wire: bytes, *options: str, expected_warnings: str = "^$") -> list[Record]:
    """What snquery writes. Each line of its errors has to match `expected_warnings`."""
    command = ["snquery", "-f", "jsonl", *options, "-e", spec]
    done = subprocess.run(command, input=wire, capture_output=True, check=False)
    warnings = done.stderr.decode().splitlines()
    excused = done.returncode == 0 or (done.returncode == 1 and bool(warnings))
    if not excused or not all(re.search(expected_warnings, line) for line in warnings):
        raise RuntimeError(f"snquery ended with {done.returncode}: {done.stderr.decode()}")
    records = [json.loads(line) for line in done.stdout.splitlines()]
    return [record | {"time": seconds(record["time"])} for record in records]
