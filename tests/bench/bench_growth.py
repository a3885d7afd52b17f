"""How W1 and W2 grow with the rows, the devices and the columns."""

from __future__ import annotations

import statistics
from dataclasses import dataclass

from harness import ROWS, Bench, report, verdict

QUERIES = {
    "filter": "SELECT * FROM csv WHERE c0 >= 99",
    "windows": "SELECT count(*) AS n, avg(c0), min(c0), max(c0)"
    " FROM csv [TUMBLE 1m] GROUP BY device",
}
MEMORY_TARGET_MB = 16.0
DEVICE_TARGET_KB = 1.0


@dataclass(frozen=True)
class Shape:
    """A file of readings at 1 Hz. They run through 0.00 to 99.99, in steps of a prime."""

    rows: int
    devices: int = 50
    columns: int = 10

    @property
    def name(self) -> str:
        return f"shape-{self.rows}-{self.devices}-{self.columns}.csv"

    def write(self, bench: Bench) -> None:
        header = ",".join(f"c{column}" for column in range(self.columns))
        others = "".join(f",{20 + column / 100:.2f}" for column in range(1, self.columns))
        bench.output(
            f"""mawk 'BEGIN {{ print "time,device,{header}"
                for (n = 0; n < {self.rows}; n++) {{
                    if (n % {self.devices} == 0)
                        time = strftime("%Y-%m-%dT%H:%M:%SZ", 1767225600 + n / {self.devices}, 1)
                    printf "%s,D%06d,%.2f%s\\n", time, n % {self.devices}, n * 7919 % 10000 / 100,
                        "{others}" }} }}' > {self.name}"""
        )

    def pipeline(self, query: str) -> str:
        return f"snadapt -a csv {self.name} | snquery -e '{QUERIES[query]}' -f csv"

    def check(self, bench: Bench) -> None:
        kept = int(bench.output(f"{self.pipeline('filter')} | tail -n +2 | wc -l"))
        total = "mawk -F, '{ n += $3 } END { print n }'"
        counted = bench.output(f"{self.pipeline('windows')} | {total}")
        if kept != sum(n * 7919 % 10000 >= 9900 for n in range(self.rows)):
            raise SystemExit(f"{self.name}: the filter keeps {kept} rows")
        if int(counted) != self.rows:
            raise SystemExit(f"{self.name}: the windows count {counted} rows")


def compare(bench: Bench, shapes: dict[str, Shape], most_cost: float, most_mb: float) -> None:
    """Judges the last shape's CPU time a reading, as a multiple of the first one's."""
    for shape in shapes.values():
        shape.write(bench)
        shape.check(bench)
    for query in QUERIES:
        commands = {name: f"{shape.pipeline(query)} >/dev/null" for name, shape in shapes.items()}
        timings = bench.race(commands)
        report(f"Growth of the {query}", timings)
        costs = [
            statistics.median(run.cpu_s for run in timings[name]) / (shape.rows * shape.columns)
            for name, shape in shapes.items()
        ]
        cost = costs[-1] / costs[0] if costs[0] > 0 else float("nan")
        peak_mb = max(run.peak_mb for runs in timings.values() for run in runs)
        verdict(
            f"{most_cost:g}x the CPU a reading, in {most_mb:.0f} MB",
            f"{cost:.2f}x, {peak_mb:.1f} MB",
            cost <= most_cost and peak_mb <= most_mb,
        )
    for shape in shapes.values():
        (bench.work / shape.name).unlink()


def run(bench: Bench) -> None:
    rows = {f"{count:,} rows": Shape(count) for count in (ROWS // 5, 2 * ROWS)}
    compare(bench, rows, 1.2, MEMORY_TARGET_MB)
    columns = {f"{n} columns": Shape(5 * ROWS // n, columns=n) for n in (10, 500)}
    compare(bench, columns, 1.5, MEMORY_TARGET_MB)
    # Where every row of a batch has another device, each costs a look-up that misses the cache.
    devices = {f"{n:,} devices": Shape(ROWS // 2, devices=n) for n in (10, 1000, 100_000)}
    compare(bench, devices, 8, MEMORY_TARGET_MB + 100_000 * DEVICE_TARGET_KB / 1024)
