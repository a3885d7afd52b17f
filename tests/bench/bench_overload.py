"""snshed and snmon against a saturated pipeline: lag, output, loss, faults and estimates."""

from __future__ import annotations

import csv
import math
import os
import random
import signal
import sqlite3
import subprocess
import time
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from harness import ROUNDS, Bench, verdict

PLANT = Path(__file__).resolve().parents[2] / "adapters" / "seafloor"
TARGET_S = 0.5
SLOT_S = 0.01  # records are due on this grid
BASE = 0.2  # of capacity
HIGH_LOAD = 0.98  # snmon's HL
OVERLOAD_ROUNDS = min(ROUNDS, 3)
SEEDS = int(os.environ.get("SN_BENCH_SEEDS", "100"))
# Enough arithmetic a record that snquery, and not its source, is the bottleneck.
TERMS = 600

Profile = Sequence[tuple[float, float]]  # seconds, and the rate then as a share of capacity


def costly(column: str) -> str:
    return " + ".join(f"sin({column} * {term + 1}.5)" for term in range(TERMS)) + " > 0"


@dataclass
class Trace:
    """One run. Records are kept under the time at which they were due, in seconds."""

    offered: list[tuple[float, bool]]  # and whether it is a fault
    delivered: list[tuple[float, bool, float]] = field(default_factory=list)  # and its lag
    usage: list[tuple[float, float, float]] = field(default_factory=list)  # time, CPU s, MB

    def came_out(self, start_s: float, end_s: float) -> list[tuple[float, bool, float]]:
        first, end = (
            bisect_left(self.delivered, at, key=lambda r: r[0] + r[2]) for at in (start_s, end_s)
        )
        return self.delivered[first:end]

    def lag_s(self, start_s: float, end_s: float) -> float:
        """The 99th percentile over the records that came out between these times."""
        lags = sorted(lag for _, _, lag in self.came_out(start_s, end_s))
        return lags[len(lags) * 99 // 100] if lags else math.inf

    def rate(self, start_s: float, end_s: float) -> float:
        return len(self.came_out(start_s, end_s)) / (end_s - start_s)

    def loss(self, start_s: float, end_s: float, faults: bool | None = None) -> float:
        def count(records: Sequence[tuple[float, bool] | tuple[float, bool, float]]) -> int:
            first, end = (bisect_left(records, at, key=lambda r: r[0]) for at in (start_s, end_s))
            return end - first if faults is None else sum(r[1] == faults for r in records[first:end])

        return 1 - count(self.delivered) / max(count(self.offered), 1)

    def cpu(self, start_s: float, end_s: float) -> float:
        inside = [sample for sample in self.usage if start_s <= sample[0] <= end_s]
        if len(inside) < 2:
            return 0
        return (inside[-1][1] - inside[0][1]) / (inside[-1][0] - inside[0][0])

    def memory_mb(self, start_s: float, end_s: float) -> float:
        return max((mb for at, _, mb in self.usage if start_s <= at < end_s), default=math.inf)


def write_load(bench: Bench, profile: Profile, capacity: float) -> list[tuple[float, bool]]:
    """Makes load.sn, in which one record in twenty is a fault."""
    rng = random.Random(1)
    offered: list[tuple[float, bool]] = []
    slot, owed = 0, 0.0
    with (bench.work / "load.csv").open("w") as out:
        out.write("time,device,slot,fault,volts\n")
        for seconds, share in profile:
            for _ in range(round(seconds / SLOT_S)):
                owed += share * capacity * SLOT_S
                stamp = f"2026-01-01T00:{slot // 6000:02}:{slot % 6000 * SLOT_S:05.2f}Z"
                for n in range(int(owed)):
                    fault = rng.random() < 0.05
                    out.write(f"{stamp},box{n % 50},{slot},{fault:d},{rng.randrange(400)}\n")
                    offered.append((slot * SLOT_S, fault))
                slot, owed = slot + 1, owed % 1
    bench.output("snadapt -a csv load.csv >load.sn")
    return offered


def process_usage(pid_file: Path) -> tuple[float, float]:
    """CPU seconds and resident megabytes; or zeros, if it is not running."""
    try:
        fields = Path(f"/proc/{int(pid_file.read_text())}/stat").read_text().split()
    except (OSError, ValueError):
        return 0, 0
    cpu_s = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    return cpu_s, int(fields[23]) * os.sysconf("SC_PAGESIZE") / 2**20


def play(
    bench: Bench,
    offered: list[tuple[float, bool]],
    shed: str | None,
    managed: bool = False,
    reader_rate: float = math.inf,
) -> Trace:
    """Plays load.sn into the costly query, through snshed unless `shed`, its options, is None."""
    stages = [
        "snplay load.sn",
        *([f"snshed --target {TARGET_S * 1000:.0f}ms {shed}"] if shed is not None else []),
        "snquery -q costly.sql -f csv",
    ]
    pid_files = [bench.work / f"{tool}.pid" for tool in ("snquery", "snshed")]
    for path in pid_files:
        path.unlink(missing_ok=True)
    script = " | ".join(f"(echo $BASHPID >{s.split()[0]}.pid; exec {s})" for s in stages)
    reads: list[tuple[float, bytes]] = []
    usage: list[tuple[float, float, float]] = []
    with subprocess.Popen(
        [*(["snmon", "--quiet", "--"] if managed else []), "bash", "-c", script],
        cwd=bench.work,
        env={**os.environ, "PATH": bench.path},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        process_group=0,
    ) as pipeline:
        assert pipeline.stdout is not None
        end = time.monotonic() + offered[-1][0] + 2
        while time.monotonic() < end and (data := os.read(pipeline.stdout.fileno(), 8192)):
            time.sleep(data.count(b"\n") / reader_rate)
            reads.append((time.monotonic(), data))
            if not usage or reads[-1][0] - usage[-1][0] > 0.05:
                (cpu_s, query_mb), (_, shed_mb) = map(process_usage, pid_files)
                usage += [(reads[-1][0], cpu_s, query_mb + shed_mb)] if query_mb > 0 else []
        if pipeline.poll() is None:
            os.killpg(pipeline.pid, signal.SIGKILL)
    return trace_of(offered, reads, usage)


def trace_of(
    offered: list[tuple[float, bool]],
    reads: list[tuple[float, bytes]],
    usage: list[tuple[float, float, float]],
) -> Trace:
    """Lag is counted from when a record was due, so a source that is held up gains nothing."""
    seen: list[tuple[float, bool, float]] = []
    rest = b""
    for at, data in reads:
        *lines, rest = (rest + data).split(b"\n")
        for cells in (line.split(b",") for line in lines if not line.startswith(b"time")):
            seen.append((int(cells[-3]) * SLOT_S, cells[-2] == b"1", at))
    start = min(at - due for due, _, at in seen)
    return Trace(
        offered,
        [(due, fault, at - start - due) for due, fault, at in seen],
        [(at - start, cpu_s, mb) for at, cpu_s, mb in usage],
    )


def measure_capacity(bench: Bench) -> float:
    """Records a second. A machine's speed drifts, so each round measures it afresh."""
    query = f"SELECT slot, fault, {costly('volts')} AS x FROM csv;"
    (bench.work / "costly.sql").write_text(query)
    records = len(write_load(bench, [(1, 1)], 20000))
    guess = records / bench.time("snquery -q costly.sql load.sn >/dev/null").wall_s
    return play(bench, write_load(bench, [(0.2, BASE), (3, 2)], guess), None).rate(1, 5)


def steady_rates(bench: Bench) -> None:
    """A step's demand is the CPU that it would have taken if nothing had been shed."""
    shares, seconds = (0.2, 0.4, 0.6, 0.8, 0.9, 1.0), 3
    lost_below = 0.0
    for _ in range(OVERLOAD_ROUNDS):
        capacity = measure_capacity(bench)
        offered = write_load(bench, [(seconds, share) for share in shares], capacity)
        trace = play(bench, offered, "", managed=True)
        print(f"\nSteady rates under snmon, of a capacity of {capacity:,.0f} records a second")
        print(f"  {'rate':>6}{'demand':>8}{'p99 lag s':>11}{'shed':>8}")
        for step, share in enumerate(shares):
            span = (step * seconds, (step + 1) * seconds - TARGET_S)
            loss = trace.loss(*span)
            demand = trace.cpu(*span) / (1 - loss)
            print(f"  {share:6.0%}{demand:8.0%}{trace.lag_s(*span):11.3f}{loss:8.1%}")
            lost_below = max(lost_below, loss if demand < HIGH_LOAD else 0)
    verdict("nothing shed below HL", f"at most {lost_below:.2%}", lost_below == 0)


def draw(bench: Bench, traces: dict[str, Trace], seconds: int) -> None:
    with (bench.work / "overload.csv").open("w") as out:
        out.write("time,device,p99_lag_s,cpu,keep\n")
        for name, trace in traces.items():
            for half in range(2 * seconds):
                span = (half / 2, half / 2 + 0.5)
                lag_s = trace.lag_s(*span)
                keep = 1 if name == "unmanaged" else 1 - trace.loss(*span)
                out.write(f"2026-01-01T00:00:{span[0]:04.1f}Z,{name},")
                out.write(f"{lag_s if lag_s < math.inf else ''},{trace.cpu(*span)},{keep}\n")
    bench.output(
        "snadapt -a csv overload.csv | "
        "snplot --title 'A step to 20 times the base rate' -f svg >overload.svg"
    )
    print(f"  drawn in {bench.work / 'overload.svg'}")


def spread(shares: Sequence[float]) -> str:
    return f"{median(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})"


def judge_big_step(name: str, traces: list[Trace], floods: list[Trace]) -> None:
    """The capacity of a round is the output of its unmanaged run, which is flooded."""
    late = [s for trace in traces for s in range(2, 14) if trace.lag_s(s, s + 1) > TARGET_S]
    settled_s = max(late, default=1) - 1
    verdict(
        f"{name}: p99 lag within {TARGET_S} s after 3 s",
        f"after {settled_s} s, then {max(trace.lag_s(5, 11) for trace in traces):.2f} s",
        settled_s <= 3,
    )
    early_mb, late_mb = (max(t.memory_mb(*span) for t in traces) for span in ((2, 6), (6, 11)))
    verdict(f"{name}: flat memory", f"{early_mb:.0f}, then {late_mb:.0f} MB", late_mb < 1.2 * early_mb)
    outputs = [trace.rate(2, 11) / flood.rate(2, 11) for trace, flood in zip(traces, floods)]
    verdict(
        f"{name}: output at least 85% of capacity",
        f"{spread(outputs)}, at {median(trace.cpu(2, 11) for trace in traces):.0%} CPU",
        median(outputs) >= 0.85,
    )
    after = max(trace.loss(13, 14) for trace in traces)
    verdict(f"{name}: nothing shed 2 s after the step", f"{after:.1%}", after == 0)


def big_step(bench: Bench) -> None:
    offered = write_load(bench, [(2, BASE), (9, 20 * BASE), (3, BASE)], measure_capacity(bench))
    rounds = [
        {
            "snmon": play(bench, offered, "", managed=True),
            "unmanaged": play(bench, offered, None),
            "snshed alone": play(bench, offered, ""),
        }
        for _ in range(OVERLOAD_ROUNDS)
    ]
    floods = [traces["unmanaged"] for traces in rounds]
    print("\nA step to 20 times the base rate, for 9 s")
    print(f"  unmanaged: p99 lag is {floods[0].lag_s(13, 14):.1f} s at the end, and rising")
    for name in ("snmon", "snshed alone"):
        judge_big_step(name, [traces[name] for traces in rounds], floods)
    draw(bench, rounds[0], 14)


def weighted_step(bench: Bench) -> None:
    least = 1 - (1 - 0.05 * 10 * BASE) / (0.95 * 10 * BASE)
    print("\nA step to 10 times the base rate, with one record in twenty a fault, under snmon")
    for weight in (2, 5, 10):
        faults, statuses, cpus = 0.0, [], []
        for _ in range(OVERLOAD_ROUNDS):
            profile = [(1, BASE), (8, 10 * BASE), (1, BASE)]
            offered = write_load(bench, profile, measure_capacity(bench))
            trace = play(bench, offered, f"--class 'fault:{weight}:fault = 1'", managed=True)
            faults = max(faults, trace.loss(0, 10, faults=True))
            statuses.append(trace.loss(1, 9, faults=False))
            cpus.append(trace.cpu(1, 9))
        verdict(f"weight {weight}: no fault record lost", f"{faults:.2%}", faults == 0)
        verdict(
            f"weight {weight}: status loss within 5 points of {least:.1%}",
            f"{spread(statuses)}, at {median(cpus):.0%} CPU",
            median(statuses) <= least + 0.05,
        )


def slow_reader(bench: Bench) -> None:
    rate = 500
    offered = write_load(bench, [(1, BASE), (10, 20 * BASE)], rate)
    trace = play(bench, offered, "", reader_rate=rate)
    print(f"\nThe same step before a script that reads {rate} records a second from snquery")
    lag_s, output = trace.lag_s(7, 11), trace.rate(1, 11) / rate
    verdict(f"p99 lag settles within {TARGET_S} s", f"{lag_s:.2f} s", lag_s <= TARGET_S)
    verdict("output at least 85% of capacity", f"{output:.0%}", output >= 0.85)


def simulate(bench: Bench, seed: int) -> None:
    """Makes plant.raw: 150 seconds of faults, outages and changes of limits."""
    rng = random.Random(seed)
    kinds = ("leak {}", "over_voltage {}", "temperature {}", "ground {}", "outage {}")
    with (bench.work / "events").open("w") as out:
        for kind in (*kinds, "set {} max_input_v 300") * 2:
            box = f"SJ{rng.randint(1, 4)}-{rng.randint(1, 4)}"
            out.write(f"{rng.randrange(80)}s {kind.format(box)} for {rng.randint(1, 50)}s\n")
    bench.output(f"snsim -d 150s --seed {seed} --script events >plant.raw")


def shed_share(bench: Bench, path: str) -> float:
    ledger = csv.DictReader(bench.output(f"sncat -s sn_ledger -f csv {path}").splitlines())
    rows = [row for row in ledger if row["device"] == "snshed"]
    return sum(int(row["shed"]) for row in rows) / sum(int(row["taken"]) for row in rows)


OVERLOADED = (
    "snadapt -a seafloor plant.raw | snplay --speed 1000 | tee live.sn | "
    "snshed --target 100ms --rules rules.sql 2>/dev/null | "
    "snquery --pass -q rules.sql -q burden.sql 2>/dev/null"
)


def same_faults(bench: Bench) -> None:
    rules = (PLANT / "faults.sql").read_text() + (PLANT / "outages.sql").read_text()
    (bench.work / "rules.sql").write_text(rules)
    burden = f"CREATE STREAM burden AS SELECT {costly('oxygen')} AS x FROM science_sensor;"
    (bench.work / "burden.sql").write_text(burden)
    agreed, faults, shares = 0, 0, []
    for seed in range(SEEDS):
        simulate(bench, seed)
        shed = bench.output(f"{OVERLOADED} | tee shed.sn | sncat -s faults -f csv | sort")
        agreed += shed == bench.output("snquery -q rules.sql -s faults -f csv live.sn | sort")
        faults += shed.count("\n") - 1
        shares.append(shed_share(bench, "shed.sn"))
    print(f"\nThe example plant's rules, overloaded: {min(shares):.0%} to {max(shares):.0%} shed")
    verdict(
        "the same faults at the same times",
        f"{agreed} of {SEEDS} seeds, {faults:,} faults",
        agreed == SEEDS and min(shares) > 0,
    )


def readings(database: Path) -> dict[str, list[tuple[object, ...]]]:
    with closing(sqlite3.connect(database)) as db:
        tables = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        return {
            name: sorted(db.execute(f'SELECT * FROM "{name}"'), key=repr)
            for (name,) in tables
            if not name.startswith(("sn_", "sqlite_", "burden"))
        }


def ledger_and_healing(bench: Bench) -> None:
    unshed = "snquery --pass -q rules.sql live.sn | snstore"
    bench.output(f"rm -f healed.db* whole.db*; {OVERLOADED} | tee shed.sn | snstore healed.db")
    ledger = list(csv.DictReader(bench.output("sncat -s sn_ledger -f csv shed.sn").splitlines()))
    passed, shed, taken = (
        sum(int(row[column]) for row in ledger if row["device"] == "snshed")
        for column in ("passed", "shed", "taken")
    )
    sent = int(bench.output("sncat -f jsonl live.sn | wc -l"))
    received = sum(int(row["taken"]) for row in ledger if row["device"] == "snquery")
    verdict(
        "the ledger balances",
        f"{sent:,} sent, {received:,} received, {shed:,} shed",
        sent == taken == passed + shed and passed == received,
    )
    bench.output(f"{unshed} healed.db 2>/dev/null; {unshed} whole.db")
    same = readings(bench.work / "healed.db") == readings(bench.work / "whole.db")
    verdict("the whole input heals the store", "equal" if same else "different", same and shed > 0)


def estimates(bench: Bench) -> None:
    """Each device is one trial. Its rare high readings are protected by a rule."""
    trials, records, rng = 1000, 1200, random.Random(2)
    with (bench.work / "trials.csv").open("w") as out:
        out.write("time,device,v\n")
        for second in range(records):
            stamp = f"2026-01-01T00:{second // 60:02}:{second % 60:02}Z"
            out.writelines(f"{stamp},d{n},{rng.gauss(50, 10):.1f}\n" for n in range(trials))
    (bench.work / "high.sql").write_text("CREATE RULE high ON csv WHEN v > 72;")
    calls = {"count": "count(*)", "sum": "sum(v)", "mean": "avg(v)"}
    items = ", ".join(f'{c} AS "{n}", error({c}) AS {n}_error' for n, c in calls.items())
    query = f"snquery -f csv -e 'SELECT {items} FROM csv GROUP BY device'"
    bench.output("snadapt -a csv trials.csv >trials.sn")
    truths, samples = (
        {row["device"]: row for row in csv.DictReader(bench.output(command).splitlines())}
        for command in (
            f"{query} trials.sn",
            f"snshed --keep 0.1 --rules high.sql trials.sn 2>/dev/null | {query}",
        )
    )
    print(f"\nEstimates from a tenth, with protected records among them, in {trials:,} trials")
    for name in calls:
        misses = [float(samples[d][name]) - float(truths[d][name]) for d in truths]
        widths = [float(samples[d][f"{name}_error"]) for d in truths]
        covered = sum(abs(miss) <= width for miss, width in zip(misses, widths)) / trials
        bias = sum(misses) / math.sqrt(sum(miss * miss for miss in misses))
        verdict(
            f"{name}: unbiased, and 92% to 98% of intervals cover the truth",
            f"off by {bias:.1f} standard errors, {covered:.1%}",
            abs(bias) < 3 and 0.92 <= covered <= 0.98,
        )


def run(bench: Bench) -> None:
    bench.work.mkdir(parents=True, exist_ok=True)
    steady_rates(bench)
    big_step(bench)
    weighted_step(bench)
    slow_reader(bench)
    same_faults(bench)
    ledger_and_healing(bench)
    estimates(bench)
