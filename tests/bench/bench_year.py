"""A year at speed through one live pipeline, with a daily snrollup: nothing may keep growing."""

from __future__ import annotations

import os
import random
import sqlite3
import subprocess
import time
from datetime import date, timedelta
from pathlib import Path

from bench_store import remove
from harness import Bench, verdict

DAYS = 365
FIRST_DAY = date(2025, 1, 1)
STEP_S = 24  # so that an hour has more records than its sample
DEVICES = ("a", "b")
DAY_US = 86400 * 1000000
KEEP = "rows=2d,detail=14d,hour=45d,day=90d"
GROWTH_MAX = 1.05
PATIENCE_S = 120
QUERIES = """
    CREATE STREAM means AS SELECT avg(temp) AS temp FROM csv [TUMBLE 10m] GROUP BY device;
    CREATE RULE leak ON csv WHEN leak = 1;
"""
PIPELINE = (
    ("snadapt", "-a", "csv", "--live"),
    ("snquery", "--pass", "-e", QUERIES),
    ("snstore", "--flush", "10ms", "year.db"),
)
COUNTED = ("sn_changes", "sn_ledger", "sn_loads", "sn_writing", "sn_periods", "sn_pages", "csv")


def day_template() -> str:
    """A day's lines, with DAY for the date. Each device leaks once."""
    rng = random.Random(1)
    return "".join(
        f"DAYT{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}Z,{device},{rng.gauss(4, 0.1):.2f},"
        f"{rng.gauss(48, 0.3):.1f},{int(s == 43200)}\n"
        for s in range(0, 86400, STEP_S)
        for device in DEVICES
    )


def start(bench: Bench) -> list[subprocess.Popen[bytes]]:
    tools: list[subprocess.Popen[bytes]] = []
    for name, *arguments in PIPELINE:
        source = tools[-1].stdout if tools else None
        tools.append(
            subprocess.Popen(
                [bench.build / "bin" / name, *arguments],
                cwd=bench.work,
                stdin=source or subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        )
        if source:
            source.close()
    return tools


def wait_until_stored(db: sqlite3.Connection, records: int) -> None:
    stored = "SELECT max(passed) FROM sn_ledger WHERE device = 'snstore' AND input = 'csv'"
    made = "SELECT count(*) FROM sqlite_master WHERE name = 'sn_ledger'"
    deadline = time.monotonic() + PATIENCE_S
    while db.execute(made).fetchall() != [(1,)] or db.execute(stored).fetchall() != [(records,)]:
        if time.monotonic() > deadline:
            raise SystemExit(f"year: {records} records did not reach the store")
        time.sleep(0.003)


def pass_a_day(db: sqlite3.Connection) -> None:
    """Changes and claims age by the wall clock, which --now does not move."""
    db.execute("UPDATE sn_changes SET written_us = written_us - ?", (DAY_US,))
    db.execute("UPDATE sn_writing SET since_us = since_us - ?", (DAY_US,))


def gauges(path: Path, db: sqlite3.Connection, pids: list[int]) -> dict[str, float]:
    read: dict[str, float] = {}
    for (name, *_), pid in zip(PIPELINE, pids):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        read[f"{name}, MB"] = pages * os.sysconf("SC_PAGE_SIZE") / 2**20
        read[f"{name}, descriptors"] = len(os.listdir(f"/proc/{pid}/fd"))
    read["file, MB"] = path.stat().st_size / 2**20
    read["free pages"] = db.execute("PRAGMA freelist_count").fetchall()[0][0]
    for table in COUNTED:
        read[f"rows of {table}"] = db.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0]
    return read


def live_a_year(bench: Bench, template: str) -> list[dict[str, float]]:
    path, days = bench.work / "year.db", []
    tools = start(bench)
    assert tools[0].stdin
    with tools[0].stdin as feed:
        feed.write(b"time,device,temp,volts,leak\n")
        db = sqlite3.connect(path, timeout=PATIENCE_S, isolation_level=None)
        db.execute("PRAGMA synchronous = OFF")
        for number in range(DAYS):
            day = FIRST_DAY + timedelta(days=number)
            feed.write(template.replace("DAY", day.isoformat()).encode())
            feed.flush()
            wait_until_stored(db, (number + 1) * template.count("\n"))
            log_mb = Path(f"{path}-wal").stat().st_size / 2**20
            pass_a_day(db)
            rollup = bench.time(f"snrollup --keep {KEEP} --now {day + timedelta(days=1)} year.db")
            read = gauges(path, db, [tool.pid for tool in tools])
            days.append({"snrollup, MB": rollup.peak_mb, **read, "log, MB": log_mb})
        db.close()
    if any([tool.wait() for tool in tools]):
        raise SystemExit("year: a tool failed")
    return days


def check_answers(bench: Bench, template: str) -> None:
    yearly = bench.output("snhist year.db csv --by year --field temp -f csv").splitlines()[1:]
    if sum(float(line.split(",")[3]) for line in yearly) != DAYS * template.count("\n"):
        raise SystemExit("year: the summaries do not count every record")
    faults = int(bench.output("sqlite3 year.db 'SELECT count(*) FROM faults'"))
    if faults != 2 * DAYS * len(DEVICES):
        raise SystemExit("year: not every leak was raised and cleared")


def run(bench: Bench) -> None:
    bench.output(remove("year.db"))
    template = day_template()
    days = live_a_year(bench, template)
    check_answers(bench, template)
    bench.output(remove("year.db"))

    print(f"\nA year under --keep {KEEP}: the most in each quarter")
    quarters = [days[DAYS * q // 4 : DAYS * (q + 1) // 4] for q in range(4)]
    grown = []
    for gauge in days[0]:
        most = [max(day[gauge] for day in quarter) for quarter in quarters]
        print(f"  {gauge:24}" + "".join(f"{value:10.1f}" for value in most))
        if most[3] > GROWTH_MAX * max(most[:3]):
            grown.append(gauge)
    target = f"nothing grows by {GROWTH_MAX - 1:.0%} in the last quarter"
    verdict(target, "; ".join(grown) or "nothing does", not grown)
