"""W6: how long one record takes through three live tools, beside three cats."""

from __future__ import annotations

import csv
import os
import select
import statistics
import subprocess
import time

from harness import ROUNDS, Bench, verdict

RATE = 1000
RECORDS = 3 * RATE
WARM_RECORDS = RATE // 2  # the programs are still starting, so these do not count
TARGET = 10.0
PATIENCE_S = 10.0

PIPELINES = {
    "sntools": "snadapt -a csv --live | snshed --target 500ms"
    " | snquery -e 'SELECT * FROM csv WHERE volts > 0' -f csv",
    "cat": "cat | cat | cat",
}
HEADER = b"time,device,number,volts\n"


def record(number: int) -> bytes:
    return b"2026-01-01T00:%02d:%02dZ,D%d,%d,48.25\n" % (
        *divmod(number // 50, 60),
        number % 50,
        number,
    )


def delays_us(bench: Bench, pipeline: str) -> list[float]:
    """Sends on a fixed schedule, whether or not the answers keep up, and times each line."""
    process = subprocess.Popen(
        ["bash", "-o", "pipefail", "-c", pipeline],
        env={**os.environ, "PATH": bench.path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    )
    assert process.stdin is not None and process.stdout is not None
    sent: list[float] = []
    received: list[float] = []
    output = bytearray()
    with process:
        process.stdin.write(HEADER)
        start = time.perf_counter()
        while len(received) <= RECORDS:
            due = start + len(sent) / RATE + (PATIENCE_S if len(sent) == RECORDS else 0)
            if select.select([process.stdout], [], [], max(due - time.perf_counter(), 0))[0]:
                data = process.stdout.read(1 << 16)
                received += [time.perf_counter()] * data.count(b"\n")
                output += data
                if not data:
                    break
            elif len(sent) == RECORDS:
                break
            else:
                line = record(len(sent))
                sent.append(time.perf_counter())
                process.stdin.write(line)
        process.communicate()
    numbers = [int(row["number"]) for row in csv.DictReader(output.decode().splitlines())]
    if numbers != list(range(RECORDS)):
        raise SystemExit(f"{pipeline} does not give back the records that it was sent")
    return [1e6 * (end - begin) for begin, end in zip(sent, received[1:])][WARM_RECORDS:]


def run(bench: Bench) -> None:
    rounds: dict[str, list[list[float]]] = {name: [] for name in PIPELINES}
    for _ in range(ROUNDS):
        for name, pipeline in PIPELINES.items():
            rounds[name].append(statistics.quantiles(delays_us(bench, pipeline), n=100))

    print(f"\nW6: the delay of one record, at {RATE:,} a second")
    print(f"  {'':24}{'p50 us':>8}{'p99 us':>8}")
    for name, runs in rounds.items():
        p50, p99 = (statistics.median(run[rank - 1] for run in runs) for rank in (50, 99))
        print(f"  {name:24}{p50:8.0f}{p99:8.0f}")
    cost = statistics.median(ours[98] / cats[98] for ours, cats in zip(*rounds.values()))
    verdict(f"p99 within {TARGET:g}x that of cat", f"{cost:.1f}x", cost <= TARGET)
