"""How the store's time, memory and size grow with rows, devices, columns and history."""

from __future__ import annotations

import statistics
from dataclasses import dataclass

from bench_store import MEMORY_TARGET_MB, remove
from harness import ROWS, Bench, Timing, ratio, report, verdict

START_S = 1735689600  # 2025-01-01
HOUR_S = 3600
GROWTH_MAX = 15.0  # of CPU time, for ten times the input
AFTER = "--now 2025-02-01"  # which closes the hours, the days and the month

# Each step's command. The rows are summarised as they lie, and the pages once they are rolled up.
STEPS = {
    "snstore": "snstore rows.db shape.sn",
    "snhist, rows": "snhist rows.db --by day -f csv | cut -d, -f1-6 | cksum > of-rows",
    "snrollup, rows": f"snrollup {AFTER} rows.db",
    "snstore --pack": "snstore --pack pages.db shape.sn",
    "snrollup, pages": f"snrollup {AFTER} pages.db",
    "snhist, summaries": "snhist pages.db --by day -f csv | cut -d, -f1-6 | cksum > of-pages",
    "snhist, records": "snhist pages.db csv -f sn | wc -c",
}


@dataclass(frozen=True)
class Shape:
    """Records in time order, from devices that all report every `step_s` seconds."""

    rows: int
    devices: int
    columns: int = 10
    step_s: int = 1
    start_s: int = START_S

    def csv(self) -> str:
        """A command that writes them. Readings wander, with two decimals."""
        return f"""mawk 'BEGIN {{
            printf "time,device"
            for (c = 0; c < {self.columns}; c++) printf ",c%d", c
            for (i = 0; i < 4001; i++) {{
                level = 0.98 * level + 7 * (rand() - 0.5)
                value[i] = sprintf(",%.2f", 20 + level / 100)
            }}
            for (i = 0; i < 4001; i++)
                for (c = 0; c < {self.columns}; c++) line[i] = line[i] value[(i + 97 * c) % 4001]
            for (row = 0; row < {self.rows}; row++) {{
                device = row % {self.devices}
                tick = int(row / {self.devices})
                if (device == 0) time = strftime("%FT%TZ", {self.start_s} + tick * {self.step_s}, 1)
                printf "\\n%s,D%06d%s", time, device, line[(tick + 31 * device) % 4001]
            }}
            print ""
        }}'"""


def measure(bench: Bench, shape: Shape) -> dict[str, Timing]:
    bench.output(f"{remove('rows.db', 'pages.db')}; {shape.csv()} | snadapt -a csv > shape.sn")
    print(f"\n{shape.rows} rows, {shape.devices} devices, {shape.columns} columns")
    print(f"  {'':24}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'file MB':>9}")
    timings = {}
    for step, command in STEPS.items():
        took = timings[step] = bench.time(command)
        store = bench.work / ("rows.db" if "rows.db" in command else "pages.db")
        size_mb = store.stat().st_size / 2**20
        print(f"  {step:24}{took.wall_s:8.2f}{took.cpu_s:8.2f}{took.peak_mb:9.1f}{size_mb:9.1f}")
    bench.output("cmp of-rows of-pages")
    peak_mb = max(took.peak_mb for step, took in timings.items() if "snhist" not in step)
    target = f"{MEMORY_TARGET_MB:.0f} MB for snstore and snrollup"
    verdict(target, f"{peak_mb:.0f} MB", peak_mb <= MEMORY_TARGET_MB)
    return timings


def compare(bench: Bench, what: str, small: Shape, large: Shape) -> None:
    before, after = measure(bench, small), measure(bench, large)
    growth = {step: after[step].cpu_s / max(before[step].cpu_s, 0.02) for step in STEPS}
    worst = max(growth, key=lambda step: growth[step])
    measured = f"at most {growth[worst]:.1f}x ({worst})"
    verdict(f"ten times the {what} in {GROWTH_MAX:g}x", measured, growth[worst] <= GROWTH_MAX)


def hourly(bench: Bench) -> None:
    """Adds an hour to a day's store and to a year's, and rolls up, again and again."""
    devices, step_s = 4, 60
    an_hour = devices * HOUR_S // step_s
    end_s = START_S + 365 * 24 * HOUR_S
    timings: dict[str, list[Timing]] = {"day": [], "year": []}

    def add(name: str, start_s: int, hours: int, options: str = "") -> Timing:
        shape = Shape(hours * an_hour, devices, step_s=step_s, start_s=start_s)
        bench.output(f"{shape.csv()} | snadapt -a csv | snstore {options} {name}.db")
        now = f"$(date -u -d @{start_s + hours * HOUR_S} +%FT%TZ)"
        return bench.time(f"snrollup --keep rows=1h,detail=180d --now {now} {name}.db")

    bench.output(remove("day.db", "year.db"))
    add("day", end_s - 24 * HOUR_S, 24, "--pack")
    add("year", START_S, 365 * 24, "--pack")
    for hour in range(12):
        for name, runs in timings.items():
            runs.append(add(name, end_s + hour * HOUR_S, 1))
    report("An hourly snrollup, on a day's store and on a year's", timings)
    times = ratio(timings["year"], timings["day"])
    year_ms = 1000 * statistics.median(run.wall_s for run in timings["year"])
    verdict("the year's within 2x", f"{times:.2f}x ({year_ms:.0f} ms)", times <= 2)


def run(bench: Bench) -> None:
    rows = ROWS // 5
    compare(bench, "rows", Shape(rows // 5, 10), Shape(2 * rows, 10))
    measure(bench, Shape(rows, 1000))
    compare(bench, "devices", Shape(rows // 20, rows // 100), Shape(rows // 2, rows // 10))
    measure(bench, Shape(rows // 20, 10, columns=500))
    hourly(bench)
    bench.output(remove("rows.db", "pages.db", "day.db", "year.db", "shape.sn"))
