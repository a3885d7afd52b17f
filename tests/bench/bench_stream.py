"""Whole pipelines from CSV to CSV, parsing included: a filter (W1) and one-minute windows (W2)."""

from __future__ import annotations

import csv
import math
import statistics
from dataclasses import dataclass
from pathlib import Path
from shlex import quote

from harness import FLAGS, READINGS, Bench, Timing, ratio, report, verdict

OURS = "sntools"
SPEED_TARGET = 3.0
MEMORY_TARGET_MB = 16.0

COLUMNS = ["time", "device", *(reading[0] for reading in READINGS), *FLAGS]
THRESHOLD = 24.235  # about 1% of temp1 is above it
MEASURED = ("input_v", "input_i", "humidity", "temp1")
AGGREGATES = ", ".join(f"{f}({c}) AS {f}_{c}" for c in MEASURED for f in ("avg", "min", "max"))

Answer = dict[tuple[str, str], list[float]]


@dataclass(frozen=True)
class Workload:
    title: str
    commands: dict[str, str]  # each writes CSV with a header, and time and device first
    slow_commands: dict[str, str]  # run only once


def awk_field(column: str) -> str:
    return f"${COLUMNS.index(column) + 1}"


def ours(data: Path, query: str) -> str:
    return f"snadapt -a csv {data.name} | snquery -e {quote(query)} -f csv"


def duckdb(data: Path, query: str) -> str:
    kinds = ["TIMESTAMP", "VARCHAR", *["DOUBLE"] * len(READINGS), *["BIGINT"] * len(FLAGS)]
    types = ", ".join(f"'{name}': '{kind}'" for name, kind in zip(COLUMNS, kinds))
    table = f"read_csv('{data.name}', header = true, auto_detect = false, columns = {{{types}}})"
    output = "TO '/dev/stdout' (HEADER, TIMESTAMPFORMAT '%Y-%m-%dT%H:%M:%SZ', USE_TMP_FILE false)"
    return "duckdb -c " + quote(f"COPY ({query.replace('FROM csv', 'FROM ' + table)}) {output}")


def mawk(data: Path, program: str) -> str:
    return f"mawk -F, {quote(program)} {data.name}"


def filtering(data: Path) -> Workload:
    query = f"SELECT * FROM csv WHERE temp1 > {THRESHOLD}"
    return Workload(
        "W1: parse, keep 1% of the rows, write CSV",
        {
            OURS: ours(data, query),
            "duckdb": duckdb(data, query),
            "mawk": mawk(data, f"NR == 1 || {awk_field('temp1')} > {THRESHOLD}"),
        },
        {"mlr": f"mlr --csv filter '$temp1 > {THRESHOLD}' {data.name}"},
    )


def awk_windows() -> str:
    """Rows come in time order, so each minute is printed, and forgotten, when the next begins."""
    updates = "".join(
        f"v = {awk_field(c)} + 0; sum{c}[d] += v;"
        f"if (first || v < min{c}[d]) min{c}[d] = v; if (first || v > max{c}[d]) max{c}[d] = v;"
        for c in MEASURED
    )
    results = "".join(f", sum{c}[d] / n[d], min{c}[d], max{c}[d]" for c in MEASURED)
    resets = "".join(f"delete sum{c};" for c in MEASURED)
    return f"""
        function flush(d) {{ for (d in n) print minute ":00Z", d, n[d]{results}; delete n; {resets} }}
        NR == 1 {{ OFS = ","; OFMT = "%.15g"; print "time,device,results"; next }}
        {{
            m = substr($1, 1, 16); if (m != minute) {{ flush(); minute = m }}
            d = $2; first = !n[d]++; {updates}
        }}
        END {{ flush() }}"""


def windowing(data: Path) -> Workload:
    columns = f"count(*) AS n, {AGGREGATES} FROM csv"
    return Workload(
        "W2: one-minute count, mean, least and most of 4 columns, by device",
        {
            OURS: ours(data, f"SELECT {columns} [TUMBLE 1m] GROUP BY device"),
            "duckdb": duckdb(
                data, f"SELECT date_trunc('minute', time), device, {columns} GROUP BY 1, 2"
            ),
            "mawk": mawk(data, awk_windows()),
        },
        {},
    )


def read_answer(path: Path) -> Answer:
    with path.open(newline="") as file:
        rows = list(csv.reader(file))[1:]
    answer = {(row[0], row[1]): [float(cell) for cell in row[2:]] for row in rows}
    if not rows or len(answer) != len(rows):
        raise SystemExit(f"{path} is empty, or has a row twice")
    return answer


def agree(one: Answer, other: Answer) -> bool:
    return one.keys() == other.keys() and all(
        math.isclose(a, b, rel_tol=1e-12)
        for key, values in one.items()
        for a, b in zip(values, other[key], strict=True)
    )


def present(bench: Bench, commands: dict[str, str]) -> dict[str, str]:
    """The commands whose programs are installed, each writing to a file of its own."""
    found = {}
    for name, command in commands.items():
        if name == OURS or bench.has(name):
            found[name] = f"{command} > answer-{name}.csv"
        else:
            print(f"  {name} is not installed, and is left out")
    return found


def measure(bench: Bench, workload: Workload) -> None:
    timings = bench.race(present(bench, workload.commands))
    for name, command in present(bench, workload.slow_commands).items():
        timings[name] = [bench.time(command)]
    expected = read_answer(bench.work / f"answer-{OURS}.csv")
    for name in timings:
        if not agree(expected, read_answer(bench.work / f"answer-{name}.csv")):
            raise SystemExit(f"{workload.title}: {name} and {OURS} give different answers")
    report(f"{workload.title} ({len(expected):,} rows, on which all agree)", timings)
    judge(timings)


def judge(timings: dict[str, list[Timing]]) -> None:
    peers = [name for name in timings if name != OURS]
    if peers:
        best = min(peers, key=lambda name: statistics.median(t.wall_s for t in timings[name]))
        lead = ratio(timings[best], timings[OURS])
        verdict(f"{SPEED_TARGET:g}x the fastest peer", f"{lead:.1f}x {best}", lead >= SPEED_TARGET)
    peak_mb = max(timing.peak_mb for timing in timings[OURS])
    verdict(f"{MEMORY_TARGET_MB:g} MB a tool", f"{peak_mb:.1f} MB", peak_mb <= MEMORY_TARGET_MB)


def run(bench: Bench) -> None:
    bench.work.mkdir(parents=True, exist_ok=True)
    data = bench.telemetry()
    measure(bench, filtering(data))
    measure(bench, windowing(data))
