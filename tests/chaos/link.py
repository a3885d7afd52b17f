"""The link to the plant: serves standard input to one TCP client at a time, on loopback.

What comes while nobody is connected is lost, as from a real instrument. The port is written to the
file `port`, and the bytes of each connection to sent/N.broken. SIGUSR1, or the end of the input,
drops the connection; once the client has read it all, its file is renamed sent/N.whole.
"""

import itertools
import os
import select
import signal
import socket
from pathlib import Path

READ_BYTES = 65536


def serve(client: socket.socket, log: Path, drops: int) -> bool:
    """Returns whether the input goes on."""
    chunk = b"more"
    try:
        with log.open("wb", buffering=0) as sent:
            while drops not in select.select([0, drops], [], [])[0]:
                if not (chunk := os.read(0, READ_BYTES)):
                    break
                sent.write(chunk)
                client.sendall(chunk)
            else:
                os.read(drops, 1)
        client.shutdown(socket.SHUT_WR)
        client.recv(1)
        log.rename(log.with_suffix(".whole"))
    except OSError:
        pass  # the client has died
    return chunk != b""


def await_client(server: socket.socket) -> bool:
    """Returns False if the input ends first."""
    while server not in select.select([0, server], [], [])[0]:
        if not os.read(0, READ_BYTES):
            return False
    return True


def main() -> None:
    drops, wakeup = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(wakeup)
    signal.signal(signal.SIGUSR1, lambda *_: None)
    Path("sent").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as server:
        Path("port").write_text(f"{server.getsockname()[1]}\n")
        for number in itertools.count():
            if not await_client(server):
                return
            with server.accept()[0] as client:
                if not serve(client, Path(f"sent/{number}.broken"), drops):
                    return


if __name__ == "__main__":
    main()
