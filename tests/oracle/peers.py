"""Instruments for snadapt to talk to, on a loopback address. Usage: peers.py ROLE HOST [ARG...]

A role that owns a port or a device writes its name to the file `peer`, and notes what happens in
the file `peer.log`."""

from __future__ import annotations

import os
import pty
import resource
import select
import socket
import subprocess
import sys
import termios
import time
from collections.abc import Callable
from pathlib import Path


def line(second: int) -> bytes:
    return f"V,2026-01-01T00:{second // 60:02}:{second % 60:02},{second}0\n".encode()


def announce(name: object) -> None:
    Path("peer.new").write_text(f"{name}\n")
    Path("peer.new").rename("peer")


def note(text: str) -> None:
    with Path("peer.log").open("a") as log:
        print(text, file=log)


def await_file(name: str) -> None:
    while not Path(name).exists():
        time.sleep(0.02)


def bound(host: str) -> socket.socket:
    server = socket.socket()
    server.bind((host, 0))
    return server


def allow_many_descriptors() -> None:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def free_ports(host: str, count: str) -> None:
    held = [bound(host) for _ in range(int(count))]
    print(*(each.getsockname()[1] for each in held))


def deliver(server: socket.socket, data: bytes) -> bool:
    """Sends it and goes quiet until the client connects again. Returns whether it had closed first.

    A client that tired of waiting before the data came resets the connection, and gets it anew."""
    while True:
        with server.accept()[0] as client:
            client.sendall(data)
            select.select([server], [], [])
            if client.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) == 0:
                return bool(select.select([client], [], [], 0)[0]) and client.recv(1) == b""


def half_frame(host: str) -> None:
    """Sends a line and a half, and goes quiet. The next connection gets one more line."""
    server = bound(host)
    server.listen()
    announce(server.getsockname()[1])
    note("closed first" if deliver(server, line(1) + line(2)[:-2]) else "two connections")
    deliver(server, line(3))
    await_file("never")


def late(host: str) -> None:
    """Refuses connections until the file `go` exists; then gives each a line and hangs up."""
    server = bound(host)
    announce(server.getsockname()[1])
    await_file("go")
    server.listen()
    for second in (1, 2):
        with server.accept()[0] as client:
            client.sendall(line(second))
    await_file("never")


def crowd(host: str, count: str, seconds: str = "1") -> None:
    """Gives each of `count` connections a line a second, evenly spread if there are several."""
    allow_many_descriptors()
    server = bound(host)
    server.listen(int(count))
    announce(server.getsockname()[1])
    clients = [server.accept()[0] for _ in range(int(count))]
    note("connected")
    start = time.monotonic()
    for second in range(int(seconds)):
        for index, client in enumerate(clients):
            if int(seconds) > 1:
                time.sleep(max(0, start + second + index / len(clients) - time.monotonic()))
            client.sendall(line(second))
    note("sent")
    await_file("never")


def serial(_host: str) -> None:
    """A pty, which sends the file `bytes` once its reader has set the line up."""
    master, slave = pty.openpty()
    announce(os.ttyname(slave))
    while termios.tcgetattr(slave)[3] & termios.ICANON:
        time.sleep(0.02)
    note(f"19200 baud: {termios.tcgetattr(slave)[4] == termios.B19200}")
    os.write(master, Path("bytes").read_bytes())
    await_file("never")


def flood(host: str, port: str, count: str) -> None:
    """Sends datagrams as fast as it can."""
    sender = socket.socket(type=socket.SOCK_DGRAM)
    for _ in range(int(count)):
        sender.sendto(line(1), (host, int(port)))


def stalled_reader(_host: str, *command: str) -> None:
    """Runs a command with a socket for its output, and copies that once the file `go` exists."""
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(command, stdout=theirs.fileno())
    await_file("go")
    while data := ours.recv(1 << 16):
        sys.stdout.buffer.write(data)
    sys.exit(process.wait())


ROLES: dict[str, Callable[..., None]] = {
    role.__name__: role
    for role in (free_ports, half_frame, late, crowd, serial, flood, stalled_reader)
}

if __name__ == "__main__":
    ROLES[sys.argv[1]](*sys.argv[2:])
