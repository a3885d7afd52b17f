"""Copies what snbus and snnode keep in a NATS server on loopback, as lines of subject and base 64.

bus_store.py PORT dump
bus_store.py PORT load [LAYER]  in place of what is there; with that layer marked as version 2
"""

from __future__ import annotations

import json
import socket
import struct
import sys
import zlib
from base64 import b64decode
from typing import Any

from sn5 import hash_bytes

Messages = list[tuple[str, bytes]]

WHOLE_ENTRY = b"\x03"  # the marks of a frame's first piece

# How the subject of a layer's messages starts, and where its version is in that frame or value.
LAYERS = {
    "frame": ("sn.log.out", 0),
    "parcel": ("sn.log.out", 54),
    "note": ("sn.log.out", 64),
    "manifest": ("sn.value.checkpoint.", 0),
    "checkpoint": ("sn.value.checkpoint.", 13),
    "charter": ("sn.value.checkpoint.", 40),
}


class Server:
    def __init__(self, port: int) -> None:
        self.link = socket.create_connection(("127.0.0.1", port), timeout=60).makefile("rwb")
        self.link.write(b'CONNECT {"verbose":false}\r\nSUB answer 1\r\n')

    def ask(self, subject: str, data: bytes) -> Any:
        self.link.write(b"PUB %s answer %d\r\n%s\r\n" % (subject.encode(), len(data), data))
        self.link.flush()
        while not (line := next(self.link)).startswith(b"MSG"):
            if line.startswith(b"PING"):
                self.link.write(b"PONG\r\n")
        return json.loads(self.link.read(int(line.split()[-1]) + 2))

    def stream(self, verb: str, **request: Any) -> Any:
        return self.ask(f"$JS.API.STREAM.{verb}", json.dumps(request).encode() if request else b"")

    def names(self) -> list[str]:
        return self.stream("NAMES")["streams"] or []


def dump(server: Server) -> None:
    for name in server.names():
        for sequence in range(server.stream(f"INFO.{name}")["state"]["last_seq"]):
            if message := server.stream(f"MSG.GET.{name}", seq=sequence + 1).get("message"):
                print(message["subject"], message["data"])


def made_newer(messages: Messages, layer: str) -> Messages:
    prefix, offset = LAYERS[layer]
    is_frame = prefix.startswith("sn.log.")
    at = max(
        index
        for index, (name, body) in enumerate(messages)
        if name.startswith(prefix) and (not is_frame or body[49:50] == WHOLE_ENTRY)
    )
    subject, data = messages[at][0], bytearray(messages[at][1])
    if not is_frame:
        digest = struct.unpack_from("<Q", data, 5)[0]
        data += b"".join(chunk for name, chunk in messages if f".{digest:x}." in name)
    assert data[offset] == 1
    data[offset] = 2
    if is_frame:
        struct.pack_into("<I", data, 1, zlib.crc32(data[5:]))
    else:
        struct.pack_into("<IQ", data, 1, 0, hash_bytes(0, bytes(data[13:])))
    others = [message for message in messages[at:] if message[0] != subject]
    return messages[:at] + [(subject, bytes(data))] + others


def load(server: Server, messages: Messages) -> None:
    for name in server.names():
        server.stream(f"DELETE.{name}")
    values = ["sn.value.>", "sn.chunk.>"]
    server.stream("CREATE.sn_values", name="sn_values", subjects=values, max_msgs_per_subject=1)
    for log in {subject for subject, _ in messages if subject.startswith("sn.log.")}:
        name = log.replace(".", "_")
        server.stream(f"CREATE.{name}", name=name, subjects=[log], allow_direct=True)
    for subject, data in messages:
        assert "error" not in server.ask(subject, data)


def main(port: str, verb: str, layer: str | None = None) -> None:
    server = Server(int(port))
    if verb == "dump":
        dump(server)
        return
    messages = [(subject, b64decode(data)) for subject, data in map(str.split, sys.stdin)]
    load(server, made_newer(messages, layer) if layer else messages)


if __name__ == "__main__":
    main(*sys.argv[1:])
