"""Loading a store as rows (W3) and as pages (W3p), summarising it (W4), and asking it (W5)."""

from __future__ import annotations

import csv
import math
import statistics
from pathlib import Path

from harness import FLAGS, READINGS, ROUNDS, ROWS, Bench, Timing, ratio, report, verdict

OURS = "sntools"
FIELDS = [*(reading[0] for reading in READINGS), *FLAGS]
MEMORY_TARGET_MB = 64.0
SINGLE_ROWS = 2000
SLOW_ROUNDS = 3  # of W3, whose peer takes half a minute
REPEATS = 100  # of W5, which is too quick to time alone
YEAR_START_S, YEAR_S = 1735689600, 365 * 86400  # 2025


def remove(*names: str) -> str:
    return "rm -f " + " ".join(f"{name} {name}-wal {name}-shm {name}.wal" for name in names)


def expect_equal(what: str, ours: str, theirs: str) -> None:
    """Compares CSV lines, of which the numbers may differ by rounding."""
    left, right = (list(csv.reader(text.splitlines())) for text in (ours, theirs))
    if not left or len(left) != len(right):
        raise SystemExit(f"{what}: {len(left)} lines of ours against {len(right)}")
    for mine, other in zip(left, right):
        if not all(math.isclose(float(a), float(b), rel_tol=1e-7) for a, b in zip(mine, other)):
            raise SystemExit(f"{what}: {mine} differs from {other}")


def memory_verdict(runs: list[Timing]) -> None:
    peak_mb = max(run.peak_mb for run in runs)
    verdict(f"{MEMORY_TARGET_MB:.0f} MB", f"{peak_mb:.0f} MB", peak_mb <= MEMORY_TARGET_MB)


def speed_verdict(timings: dict[str, list[Timing]], peer: str, target: float) -> None:
    times = ratio(timings[peer], timings[OURS])
    verdict(f"{target:g}x {peer}", f"{times:.2f}x", times >= target)


def load_rows(bench: Bench, data: Path) -> None:
    columns = ", ".join([*(f"{r[0]} REAL" for r in READINGS), *(f"{f} INTEGER" for f in FLAGS)])
    table = f"CREATE TABLE csv (time, device, {columns}, PRIMARY KEY (time, device)) WITHOUT ROWID"
    commands = {
        OURS: f"snadapt -a csv {data.name} | snstore rows.db",
        "sqlite3": "sqlite3 peer.db 'PRAGMA journal_mode = WAL' 'PRAGMA synchronous = FULL'"
        f" '{table}' '.import --csv --skip 1 {data.name} csv'",
    }
    timings: dict[str, list[Timing]] = {name: [] for name in commands}
    for _ in range(min(ROUNDS, SLOW_ROUNDS)):
        bench.output(remove("rows.db", "peer.db"))
        for name, command in commands.items():
            timings[name].append(bench.time(command))
    total = "'SELECT count(*), sum(temp1) FROM csv'"
    ours, theirs = (bench.output(f"sqlite3 -csv {db} {total}") for db in ("rows.db", "peer.db"))
    expect_equal("W3", ours, theirs)
    bench.output(remove("rows.db", "peer.db"))
    report("W3: durable load as indexed rows", timings)
    speed_verdict(timings, "sqlite3", 2)
    memory_verdict(timings[OURS])

    count = min(SINGLE_ROWS, ROWS)
    bench.output(f"head -n {count + 1} {data.name} | snadapt -a csv > few.sn")
    single = bench.race({"single": "snstore --batch 1 rows.db few.sn"}, remove("rows.db"))["single"]
    single_rate = count / statistics.median(run.wall_s for run in single)
    rate = ROWS / statistics.median(run.wall_s for run in timings[OURS])
    measured = f"{rate / single_rate:.0f}x ({rate:.0f} against {single_rate:.0f} rows/s)"
    verdict("batches 100x one row a transaction", measured, rate >= 100 * single_rate)


def load_pages(bench: Bench, data: Path) -> None:
    commands = {OURS: f"{remove('pages.db')}; snadapt -a csv {data.name} | snstore --pack pages.db"}
    if bench.has("duckdb"):
        kinds = ["TIMESTAMP", "VARCHAR", *["DOUBLE"] * len(READINGS), *["BIGINT"] * len(FLAGS)]
        columns = ", ".join(f"{n} {k}" for n, k in zip(["time", "device", *FIELDS], kinds))
        load = f"CREATE TABLE csv ({columns}); COPY csv FROM '{data.name}' (HEADER)"
        commands["duckdb"] = f'{remove("peer.duckdb")}; duckdb peer.duckdb -c "{load}"'
    timings = bench.race(commands)
    report("W3p: bulk load as pages", timings)
    if "duckdb" in timings:
        speed_verdict(timings, "duckdb", 2)
    row_bytes = (bench.work / "pages.db").stat().st_size / ROWS
    verdict("5 bytes a row", f"{row_bytes:.2f}", row_bytes <= 5)
    memory_verdict(timings[OURS])


def summarise(bench: Bench) -> None:
    commands = {OURS: "snrollup --now 2030-01-01 rolled.db"}
    figures = ", ".join(f"count({f}), min({f}), max({f}), avg({f}), stddev({f})" for f in FIELDS)
    hourly = "FROM csv GROUP BY date_trunc('hour', time), device"
    duckdb = "duckdb -readonly peer.duckdb -csv -noheader -c"
    if bench.has("duckdb"):
        commands = {"duckdb": f'{duckdb} "SELECT {figures} {hourly}" > /dev/null', **commands}
    timings = bench.race(commands, f"{remove('rolled.db')}; cp pages.db rolled.db; sync rolled.db")
    report("W4: hourly summaries of stored pages", {OURS: timings[OURS], **timings})
    if "duckdb" in timings:
        ours = "SELECT count, min, max, mean, stddev FROM sn_hour WHERE field = 'temp1'"
        theirs = "SELECT count(temp1), min(temp1), max(temp1), avg(temp1), stddev(temp1)"
        expect_equal(
            "W4",
            bench.output(f'sqlite3 -csv rolled.db "{ours} ORDER BY time, device"'),
            bench.output(f"{duckdb} \"{theirs} {hourly} ORDER BY date_trunc('hour', time), device\""),
        )
        speed_verdict(timings, "duckdb", 1)
    memory_verdict(timings[OURS])


def year_of_one_device(data: Path, step_s: int) -> str:
    """A command that writes the telemetry's readings, round and round, as one device's year."""
    return f"""mawk 'BEGIN {{
        getline < "{data.name}"
        print
        for (time = {YEAR_START_S}; time < {YEAR_START_S + YEAR_S}; time += {step_s}) {{
            if ((getline < "{data.name}") <= 0) {{
                close("{data.name}")
                getline < "{data.name}"
                getline < "{data.name}"
            }}
            printf "%d,SJB000%s\\n", time, substr($0, index($0, ",SJB") + 7)
        }}
    }}'"""


def ask(bench: Bench, data: Path, step_s: int) -> None:
    bench.output(remove("year.db", "raw.db"))
    bench.output(f"{year_of_one_device(data, step_s)} | snadapt -a csv | snstore --pack raw.db")
    bench.output("cp raw.db year.db; snrollup --now 2030-01-01 year.db")
    monthly = "csv --device SJB000 --by month -f csv"
    timings = bench.race(
        {
            OURS: f"for i in {{1..{REPEATS}}}; do snhist year.db {monthly}; done > many.csv",
            "scan of the pages": f"snhist raw.db {monthly} > slow.csv",
        }
    )
    bench.output(f"snhist year.db {monthly} > quick.csv")
    figures = "tail -n +2 {} | cut -d, -f4-12"
    expect_equal("W5", *(bench.output(figures.format(f)) for f in ("quick.csv", "slow.csv")))
    title = f"W5: the monthly summary of a year of one device, with a record every {step_s} s"
    report(f"{title}, {REPEATS} times against one scan", timings)
    share = 1 / ratio(timings["scan of the pages"], timings[OURS]) / REPEATS
    verdict("under 1% of a full scan", f"{share:.2%}", share < 0.01)


def run(bench: Bench) -> None:
    data = bench.telemetry()
    load_rows(bench, data)
    load_pages(bench, data)
    summarise(bench)
    for step_s in (1, 6):  # the telemetry's rate; and about as many records as it has
        ask(bench, data, step_s)
    bench.output(remove("rows.db", "pages.db", "rolled.db", "peer.duckdb", "year.db", "raw.db"))
