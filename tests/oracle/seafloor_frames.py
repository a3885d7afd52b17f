"""Reads one platform of the example plant from standard input, without its adapter.

Prints a query, and then the CSV rows that the query must give. Fails on a bad checksum.
"""

import functools
import operator
import struct
import sys
from datetime import datetime, timedelta


def show(time: datetime, device: str, *numbers: float) -> None:
    stamp = time.isoformat(timespec="milliseconds" if time.microsecond else "seconds")
    print(f"{stamp}Z", device, *(f"{number:.12g}" for number in numbers), sep=",")


def modbus_crc(data: bytes) -> int:
    crc = 0xFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
    return crc


def electrical(data: bytes) -> None:
    print("SELECT input_v, load4_a FROM secondary_jbox")
    while data:
        frame, data = data[: data[3]], data[data[3] :]
        sync, kind, _, device, time_us = struct.unpack_from("<2sBB12sq", frame)
        assert sync == b"\xa5\x5a" and modbus_crc(frame[2:]) == 0
        if kind == 3:
            decivolts, centiamps = struct.unpack_from("<25xh46xh", frame)
            time = datetime(1970, 1, 1) + timedelta(microseconds=time_us)
            show(time, device.decode().strip(), decivolts / 10, centiamps / 100)


def optical(data: bytes) -> None:
    print("SELECT power_dbm, refractive_index FROM optical_station")
    for line in data.decode().splitlines():
        body, checksum = line.removeprefix("$").split("*")
        assert functools.reduce(operator.xor, body.encode()) == int(checksum, 16)
        _, device, time, _, power, index = body.split(",")
        show(datetime.fromisoformat(time.removesuffix("Z")), device, float(power), float(index))


def sensor(data: bytes) -> None:
    print("SELECT chlorophyll, turbidity FROM science_sensor")
    for fields in struct.iter_unpack("4s12s20s8s32s8s4sc", data):
        head, device, time, chlorophyll, _, turbidity, checksum, end = fields
        assert head == b"\x02SCI" and end == b"\x03"
        assert sum(b"".join(fields[:6])[1:]) == int(checksum, 16)
        when = datetime.strptime(time.decode(), "%Y%m%d%H%M%S%f")
        show(when, device.decode().strip(), float(chlorophyll), float(turbidity))


{"electrical": electrical, "optical": optical, "sensor": sensor}[sys.argv[1]](sys.stdin.buffer.read())
