"""Checks a store against a dictionary, through seeded loads, replacements, deletions and rollups.

usage: store_model.py FIRST_SEED COUNT
"""

from __future__ import annotations

import csv
import math
import random
import sqlite3
import subprocess
import sys
from collections import defaultdict
from contextlib import closing
from datetime import datetime, timezone
from zoneinfo import ZoneInfo

START = int(datetime(2025, 10, 24, tzinfo=timezone.utc).timestamp())
LENGTH = 10 * 86400  # over a change of the clocks and a month's end
DEVICES = ("a", "B", "b")
STEPS = 12
UNITS = {"hour": "%Y-%m-%d %H %z", "day": "%Y-%m-%d", "month": "%Y-%m", "year": "%Y"}

Record = tuple[int, str, int]  # time, device, value


def stamp(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def seconds_of(text: str) -> int:
    return int(datetime.fromisoformat(text).timestamp())


def shell(command: str, given: str = "") -> str:
    argv = ["bash", "-o", "pipefail", "-c", command]
    done = subprocess.run(argv, input=given, text=True, capture_output=True, check=False)
    assert done.returncode == 0, f"{command}: {done.stderr}"
    return done.stdout


class Trial:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.db = f"model{seed}.db"
        self.zone = self.rng.choice(["UTC", "Europe/Paris", "Asia/Kathmandu"])
        self.slots: dict[tuple[int, str], dict[int, int]] = defaultdict(dict)
        self.loads: list[list[Record]] = []

    def records(self) -> list[Record]:
        return [(*key, v) for key in sorted(self.slots) for _, v in sorted(self.slots[key].items())]

    def span(self) -> tuple[int, int]:
        first, last = sorted(START + self.rng.randrange(LENGTH) for _ in range(2))
        return first, last

    def invent(self) -> list[Record]:
        rng = self.rng
        step = rng.choice([0, 10, 10, 60, 3600])
        first = START + rng.randrange(0, LENGTH, 21600)
        count = rng.choice([3, 200, 5000]) if step < 3600 else 50
        made = [(first + i * step, rng.choice(DEVICES[: 1 + 2 * (step > 0)]), rng.randrange(9))
                for i in range(count)]
        return rng.choice([made, made[::-1], rng.sample(made, len(made))])

    def erase(self, device: str, first: int, end: int) -> None:
        for key in [k for k in self.slots if k[1] == device and first <= k[0] < end]:
            del self.slots[key]

    def load(self, records: list[Record], options: str) -> None:
        for device in DEVICES if "--replace" in options else ():
            times = [time for time, other, _ in records if other == device]
            self.erase(device, min(times, default=0), max(times, default=0) + 1)
        runs: dict[str, tuple[int, int]] = {}
        for time, device, value in records:
            last, seq = runs.get(device, (0, 0))
            seq = seq + 1 if last == time else 0
            runs[device] = (time, seq)
            slot = self.slots[time, device]
            while slot.setdefault(seq, value) != value:
                seq += 1
        text = "time,device,v\n" + "".join(f"{stamp(t)},{d},{v}\n" for t, d, v in records)
        shell(f"snadapt -a csv | snstore {options} {self.db}", text)
        self.loads.append(records)

    def act(self) -> None:
        rng = self.rng
        choice = rng.random() if self.loads else 0.0
        now = f"--zone {self.zone} --now {stamp(START + rng.randrange(2 * LENGTH))}"
        if choice < 0.6:
            records = rng.choice(self.loads) if choice > 0.5 else self.invent()
            options = ["", "", "--batch 700", "--pack", "--replace", "--replace --pack"]
            self.load(records, rng.choice(options))
        elif choice < 0.9:
            keep = rng.choice(["rows=1d", "rows=0", "rows=forever", "10m=5d", "hour=2d,day=3d"])
            shell(f"snrollup {now} --keep {keep} {self.db}")
        else:
            (first, end), device = self.span(), self.loads[0][0][1]
            self.erase(device, first, end)
            shell(f"snrollup {now} --delete -d {device} --from {stamp(first)} --to {stamp(end)} {self.db}")

    def ask(self, options: str) -> list[dict[str, str]]:
        answer = shell(f"snhist {self.db} csv --zone {self.zone} -f csv {options}")
        return list(csv.DictReader(answer.splitlines()))

    def label(self, time: int, unit: str) -> str:
        return datetime.fromtimestamp(time, ZoneInfo(self.zone)).strftime(UNITS[unit])

    def groups(self, unit: str, first: int, end: int) -> dict[tuple[str, str], list[int]]:
        grouped = defaultdict(list)
        for time, device, value in self.records():
            if first <= time < end:
                grouped[self.label(time, unit), device].append(value)
        return grouped

    def check_summaries(self, unit: str, first: int, end: int) -> None:
        expected = self.groups(unit, first, end)
        for row in self.ask(f"--exact --by {unit} --from {stamp(first)} --to {stamp(end)}"):
            values = expected.pop((self.label(seconds_of(row["time"]), unit), row["device"]))
            found = [int(row[name]) for name in ("count", "min", "max", "sum")]
            assert found == [len(values), min(values), max(values), sum(values)], (unit, row)
        assert not expected, (unit, list(expected))

    def check_view(self, unit: str) -> None:
        expected = self.groups(unit, 0, 2 * START)
        with closing(sqlite3.connect(self.db)) as db:
            rows = db.execute(f"SELECT start_us, device, count, sum FROM sn_{unit}").fetchall()
        for start_us, device, count, total in rows:
            values = expected[self.label(start_us // 10**6, unit), device]
            assert count == len(values) and math.isclose(total, sum(values)), (unit, start_us)

    def run(self) -> None:
        for step in range(STEPS):
            self.act()
            if step % 3 == 2:
                self.check_summaries(self.rng.choice(list(UNITS)), *self.span())
                self.check_view(self.rng.choice(["hour", "day", "month"]))
        found = [(seconds_of(r["time"]), r["device"], int(r["v"])) for r in self.ask("")]
        assert found == self.records(), "the records differ"
        # Expiry leaves whole periods exact: all but hours when those go too.
        later = f"snrollup --zone {self.zone} --now 2025-12-01 --sample 16 {self.db} --keep detail=29d"
        for keep, units in (("", ["hour"]), (",hour=31d,day=30d", ["month", "year"])):
            shell(later + keep)
            for unit in units:
                self.check_summaries(unit, 0, 2 * START)


def main() -> None:
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        print("seed", seed, flush=True)
        Trial(seed).run()


if __name__ == "__main__":
    main()
