"""Writes the clocked stream csv as sn(5): each second a batch of 50 records, then a tick.

Usage: ticking_stream.py SECONDS [FLAGS]. Now and then a record is late, or its x is above 99.
"""

import struct
import sys
from random import Random

from query_runner import CLOCKED, END, encode, message
from sn5 import TICK

ROWS = 50


def main(seconds: str, flags: str = "0") -> None:
    random = Random(1)
    for second in range(10, 10 + int(seconds)):
        records = [
            {
                "stream": "csv",
                "time": second + row / ROWS - 3 * (random.random() < 0.01),
                "device": f"d{row % 2}",
                "_arrival": second + row / ROWS,
                "x": 100 * random.random(),
            }
            for row in range(ROWS)
        ]
        wire = encode({"csv": {"x": "float"}}, records, ROWS, CLOCKED | int(flags))
        tick = message(TICK, struct.pack("<q", (second + 1) * 1_000_000))
        sys.stdout.buffer.write(wire.removesuffix(message(END)) + tick + message(END))


if __name__ == "__main__":
    main(*sys.argv[1:])
