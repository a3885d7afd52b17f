"""snquery's four schedules: in a burst with one costly query, when quiet, on files and simulated."""

from __future__ import annotations

import csv
import math
import os
import re
import statistics
import subprocess
import threading
import time
from dataclasses import dataclass
from random import Random
from shlex import quote
from typing import IO

from bench_stream import AGGREGATES, THRESHOLD
from harness import ROWS, Bench, ratio, report, verdict

SCHEDULES = ("fifo", "chain", "threads", "cos")
DELAY_TARGET = 5.0
NOISE = 1.05  # what two runs of the same thing may differ by

RULES = """
CREATE RULE leak ON csv WHEN leak > 0 SEVERITY system KIND leak;
CREATE RULE hot ON csv WHEN x > 150 FOR 3s KIND temperature;
CREATE RULE silent ON csv WHEN SILENT FOR 1h KIND offline;
CREATE STREAM means AS SELECT avg(x) AS mean FROM csv [TUMBLE 1s] GROUP BY device;
"""
COSTLY = """
CREATE STREAM spread AS
  SELECT quantile(x, 0.95) AS high FROM csv [ROWS 1000] GROUP BY device HAVING high > 96.5;
"""
# With these there are far more operators than cores, which is where threads should suffer.
MANY = "".join(
    f"CREATE STREAM s{n} AS SELECT max(x) AS most FROM csv [TUMBLE 1s] WHERE x > {n} GROUP BY device;"
    for n in range(40)
)
HEADER = b"time,device,x,leak\n"
ORIGIN = 1_767_225_600
PERIOD_S = 0.005  # between writes, each of which raises or clears one fault
OVERLOAD = 3.0  # the burst, as a multiple of what the costly query can do on one core
BURST_FACTOR = 20


@dataclass(frozen=True)
class Outcome:
    delays_ms: list[float]
    cpu_s: float
    lines: list[bytes]

    def delay_ms(self, fraction: float) -> float:
        return sorted(self.delays_ms)[math.ceil(fraction * len(self.delays_ms)) - 1]


def writes(sizes: list[int]) -> list[bytes]:
    """CSV with so many records in each write, the last of them from the box that leaks."""
    random = Random(1)
    chunks = []
    for number, size in enumerate(sizes):
        start = ORIGIN + number * PERIOD_S
        lines = [
            f"{start + row * PERIOD_S / size:.6f},d{row % 10},{100 * random.random():.3f},0\n"
            for row in range(size - 1)
        ]
        chunks.append("".join([*lines, f"{start:.6f},box,1,{1 - number % 2}\n"]).encode())
    return chunks


def feed(pipe: IO[bytes], chunks: list[bytes], start: float) -> None:
    with pipe:
        for number, chunk in enumerate([HEADER + chunks[0], *chunks[1:]]):
            time.sleep(max(0.0, start + number * PERIOD_S - time.perf_counter()))
            pipe.write(chunk)
            pipe.flush()


def play(bench: Bench, chunks: list[bytes], options: str) -> Outcome:
    """A delay counts from when the write was due, so a full pipe cannot hide any of it."""
    usage = bench.work / "usage"
    process = subprocess.Popen(
        ["bash", "-o", "pipefail", "-c",
         f"snadapt -a csv --live | /usr/bin/time -f '%U %S' -o {usage} snquery -f jsonl {options}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PATH": bench.path},
    )  # fmt: skip
    assert process.stdin is not None and process.stdout is not None
    start = time.perf_counter() + 0.3
    feeder = threading.Thread(target=feed, args=(process.stdin, chunks, start))
    feeder.start()
    seen = [(time.perf_counter(), line) for line in process.stdout]
    feeder.join()
    if process.wait() != 0:
        raise SystemExit(f"snquery {options} failed")
    faults = [at for at, line in seen if b'"rule":"leak"' in line]
    delays = [1000 * (at - start - number * PERIOD_S) for number, at in enumerate(faults)]
    return Outcome(delays, sum(map(float, usage.read_text().split())), [line for _, line in seen])


def by_stream(outcome: Outcome) -> list[bytes]:
    return sorted(outcome.lines, key=lambda line: line.split(b",")[0])


def play_all(bench: Bench, chunks: list[bytes], spec: str) -> dict[str, Outcome]:
    outcomes = {
        name: play(bench, chunks, f"--schedule {name} -e {quote(spec)}") for name in SCHEDULES
    }
    for name, outcome in outcomes.items():
        if len(outcome.delays_ms) != len(chunks) or by_stream(outcome) != by_stream(outcomes["fifo"]):
            raise SystemExit(f"the records under {name} are wrong")
    return outcomes


def figure(pattern: str, text: str) -> float:
    found = re.search(pattern, text)
    if found is None:
        raise SystemExit(f"no '{pattern}' in: {text}")
    return float(found[1])


def costly_row_ns(bench: Bench) -> float:
    (bench.work / "costly.csv").write_bytes(HEADER + b"".join(writes([500] * 60)))
    plan = bench.output(f"snadapt -a csv costly.csv | snquery --analyze -e {quote(COSTLY)}")
    return figure(r"running .*\n.*cost ([\d.]+) ns", plan)


def peak_backlog_mb(bench: Bench, chunks: list[bytes], spec: str, name: str) -> float:
    plan = play(bench, chunks, f"--analyze --schedule {name} -e {quote(spec)}").lines
    return figure(r"peak backlog (\d+)", plan[-1].decode()) / 2**20


def show(title: str, outcomes: dict[str, Outcome], backlogs: dict[str, float]) -> None:
    print(f"\n{title}\n  {'':10}{'p50 ms':>9}{'p99 ms':>9}{'CPU s':>8}{'peak queue MB':>15}")
    for name, o in outcomes.items():
        queue = f"{backlogs[name]:15.1f}" if name in backlogs else ""
        print(f"  {name:10}{o.delay_ms(0.5):9.2f}{o.delay_ms(0.99):9.2f}{o.cpu_s:8.2f}{queue}")


def burst(bench: Bench, row_ns: float, title: str, spec: str) -> None:
    size = round(OVERLOAD * PERIOD_S * 1e9 / row_ns)
    calm = [size // BURST_FACTOR] * 100
    chunks = writes(calm + [size] * 200 + calm)
    outcomes = play_all(bench, chunks, spec)
    backlogs = {name: peak_backlog_mb(bench, chunks, spec, name) for name in SCHEDULES[1:]}

    show(f"Faults beside {title}, with 1 s at {size / PERIOD_S:,.0f} records/s", outcomes, backlogs)
    gain = outcomes["fifo"].delay_ms(0.99) / outcomes["cos"].delay_ms(0.99)
    verdict(f"COS's p99 {DELAY_TARGET:g}x below FIFO's", f"{gain:.0f}x", gain >= DELAY_TARGET)
    share = backlogs["cos"] / backlogs["threads"]
    verdict("a smaller peak queue than threads", f"{share:.2f} of it", share * NOISE < 1)


def quiet(bench: Bench) -> None:
    outcomes = play_all(bench, writes([2] * 400), RULES + COSTLY)
    show(f"Delay of faults at {2 / PERIOD_S:.0f} records/s", outcomes, {})
    added_ms = outcomes["cos"].delay_ms(0.5) - outcomes["fifo"].delay_ms(0.5)
    verdict("COS adds under 0.1 ms", f"{added_ms:+.2f} ms", added_ms < 0.1)


def files(bench: Bench) -> None:
    queries = {
        "W1": f"SELECT * FROM csv WHERE temp1 > {THRESHOLD}",
        "W2": f"SELECT count(*) AS n, {AGGREGATES} FROM csv [TUMBLE 1m] GROUP BY device",
    }
    options = {"default": ""} | {name: f"--schedule {name}" for name in SCHEDULES}
    source = f"snadapt -a csv {bench.telemetry().name}"
    for title, query in queries.items():
        timings = bench.race({
            name: f"{source} | snquery {option} -e {quote(query)} -f csv > answer-{name}.csv"
            for name, option in options.items()
        })  # fmt: skip
        for name in SCHEDULES:
            bench.output(f"cmp answer-default.csv answer-{name}.csv")
        report(f"{title} on {ROWS:,} records", timings)
        cost = ratio(timings["default"], timings["fifo"])
        verdict("the default no slower than FIFO", f"{cost:.2f}x its time", cost <= NOISE)


def simulated(bench: Bench, row_ns: float) -> None:
    spec = quote(RULES + COSTLY + MANY)
    costly = figure(r"(\d+) running", bench.output(f"snquery --explain -e {spec}"))
    rate = OVERLOAD * 1e9 / row_ns / BURST_FACTOR
    model = f"-e {spec} --rate {rate:.0f}:10 --cost {costly:.0f}={row_ns}"
    columns = ("threads", "wakeups", "mean_delay", "p99_fault_delay", "mean_queue", "peak_queue")

    print("\nThe second burst, simulated (delays in ms, queues in records)")
    print(f"  {'cores':16}" + "".join(f"{column:>16}" for column in columns))
    for cores in (1, 2, 8, 64):
        table = bench.output(f"snplan --simulate --cores {cores} {model} -f csv")
        for row in csv.DictReader(table.splitlines()):
            print(f"  {cores:<6}{row['device']:10}" + "".join(f"{row[c]:>16}" for c in columns))


def run(bench: Bench) -> None:
    bench.work.mkdir(parents=True, exist_ok=True)
    row_ns = statistics.median(costly_row_ns(bench) for _ in range(3))
    burst(bench, row_ns, "a costly query", RULES + COSTLY)
    burst(bench, row_ns, "it and 40 cheap ones", RULES + COSTLY + MANY)
    quiet(bench)
    files(bench)
    simulated(bench, row_ns)
