"""What every benchmark shares: timing whole pipelines, the telemetry file, and reports."""

from __future__ import annotations

import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

ROUNDS = int(os.environ.get("SN_BENCH_ROUNDS", "5"))
ROWS = int(os.environ.get("SN_BENCH_ROWS", "5000000"))
DEVICES = 50

# The readings of the telemetry file: name, level, noise and decimals.
READINGS = (
    ("input_v", 375.0, 0.5, 1),
    ("input_i", 2.5, 0.05, 2),
    ("output_v", 48.0, 0.05, 2),
    ("output_i", 11.0, 0.1, 2),
    ("humidity", 35.0, 0.2, 1),
    ("temp1", 24.0, 0.1, 2),
    ("temp2", 26.0, 0.1, 2),
    ("temp3", 22.0, 0.1, 2),
    ("temp4", 19.0, 0.1, 2),
    ("ground", 950.0, 1.0, 1),
)
FLAGS = ("in_use", "leak")


@dataclass(frozen=True)
class Timing:
    """One run of a shell command. The peak is that of its largest process."""

    wall_s: float
    cpu_s: float
    peak_mb: float


@dataclass(frozen=True)
class Bench:
    """A scratch folder, in which commands run with the built tools on PATH."""

    build: Path

    @property
    def work(self) -> Path:
        return self.build / "bench"

    @property
    def path(self) -> str:
        return f"{self.build}/bin:{os.environ['PATH']}:{self.build}/peers/bin"

    def has(self, program: str) -> bool:
        return shutil.which(program, path=self.path) is not None

    def output(self, command: str) -> str:
        return self._shell([], command)

    def time(self, command: str) -> Timing:
        usage = self.work / "usage"
        start = time.perf_counter()
        self._shell(["/usr/bin/time", "-f", "%U %S %M", "-o", str(usage)], command)
        wall_s = time.perf_counter() - start
        user_s, system_s, peak_kb = map(float, usage.read_text().split())
        return Timing(wall_s, user_s + system_s, peak_kb / 1024)

    def race(self, commands: dict[str, str], before: str = ":") -> dict[str, list[Timing]]:
        """Times the commands in turn, ROUNDS times over, running `before` ahead of each."""
        timings: dict[str, list[Timing]] = {name: [] for name in commands}
        for _ in range(ROUNDS):
            for name, command in commands.items():
                self.output(before)
                timings[name].append(self.time(command))
        return timings

    def telemetry(self, rows: int = ROWS) -> Path:
        """A CSV file of junction-box readings at 1 Hz, in time order, made on first use."""
        path = self.work / f"telemetry-{rows}.csv"
        if not path.exists():
            partial = path.with_suffix(".partial")
            _write_telemetry(partial, rows)
            partial.rename(path)
        return path

    def _shell(self, wrapper: list[str], command: str) -> str:
        self.work.mkdir(parents=True, exist_ok=True)
        return subprocess.run(
            [*wrapper, "bash", "-o", "pipefail", "-ec", command],
            cwd=self.work,
            env={**os.environ, "PATH": self.path},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout


def _write_telemetry(path: Path, rows: int) -> None:
    rng = random.Random(1)
    drift = [[0.0] * len(READINGS) for _ in range(DEVICES)]
    layout = "%s,SJB%03d," + ",".join(f"%.{r[3]}f" for r in READINGS) + ",%d,%d\n"
    with path.open("w") as out:
        out.write(",".join(["time", "device", *(r[0] for r in READINGS), *FLAGS]) + "\n")
        for row in range(rows):
            second, device = divmod(row, DEVICES)
            if device == 0:
                stamp = (datetime(2026, 1, 1) + timedelta(seconds=second)).isoformat() + "Z"
            # Each reading wanders slowly about its level, with a deviation near its noise.
            drift[device] = [0.98 * d + 0.7 * (rng.random() - 0.5) for d in drift[device]]
            values = [r[1] + r[2] * d for r, d in zip(READINGS, drift[device])]
            out.write(layout % (stamp, device, *values, device % 10 != 9, rng.random() < 1e-4))


def ratio(slow: Sequence[Timing], fast: Sequence[Timing]) -> float:
    """The median, over rounds, of how many times faster `fast` was."""
    return statistics.median(s.wall_s / f.wall_s for s, f in zip(slow, fast))


def report(title: str, timings: dict[str, list[Timing]]) -> None:
    """Prints medians, and each contender's time as a multiple of the first one's."""
    print(f"\n{title}\n  {'':24}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'ratio':>7}")
    first = next(iter(timings.values()))
    for name, runs in timings.items():
        wall_s = statistics.median(run.wall_s for run in runs)
        cpu_s = statistics.median(run.cpu_s for run in runs)
        peak_mb = max(run.peak_mb for run in runs)
        print(f"  {name:24}{wall_s:8.2f}{cpu_s:8.2f}{peak_mb:9.1f}{ratio(runs, first):7.2f}")


def verdict(target: str, measured: str, met: bool) -> None:
    print(f"  target: {target}; measured: {measured}; {'met' if met else 'MISSED'}", flush=True)
