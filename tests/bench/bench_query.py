"""snquery: a thousand rules, sliding windows of a minute and of a day, and the example plant."""

from __future__ import annotations

import statistics
from pathlib import Path
from shlex import quote

from harness import DEVICES, ROWS, Bench, report, verdict

FAULTS = Path(__file__).resolve().parents[2] / "adapters/seafloor/faults.sql"
RULES = 1000
RULE_ROWS = min(ROWS, 500_000)
RULES_TARGET_MB = 64.0
WINDOW_TARGET = 2.0
WINDOW_DEVICES = 10  # so that each device's records fill a day's window several times over


def many_rules(bench: Bench) -> None:
    data = bench.telemetry().name
    bench.output(f"head -n {RULE_ROWS + 1} {data} | snadapt -a csv > rules.sn")
    rules = [
        f"CREATE RULE r{n} ON csv WHEN temp1 > {24.2 + n / 2000} FOR 3s "
        "CLEAR WHEN temp1 < 24.1 FOR 1m MESSAGE 'at {temp1} C';"
        for n in range(RULES)
    ]
    (bench.work / "rules.sql").write_text("\n".join(rules))
    (bench.work / "rule.sql").write_text(rules[0])
    alone = bench.output("snquery -q rule.sql -f csv rules.sn | tail -n +2")
    among = bench.output("snquery -q rules.sql -f csv rules.sn | awk -F, '$3 == \"r0\"'")
    if not alone or alone != among:
        raise AssertionError("a rule's faults differ among the other rules")

    timings = bench.race({f"{RULES} rules": "snquery -q rules.sql rules.sn > /dev/null"})
    report(f"{RULES:,} rules on {RULE_ROWS:,} records of {DEVICES} devices", timings)
    peak_mb = max(run.peak_mb for runs in timings.values() for run in runs)
    verdict(f"under {RULES_TARGET_MB:.0f} MB", f"{peak_mb:.1f} MB", peak_mb < RULES_TARGET_MB)


def window_query(window: str, having: str = "") -> str:
    return (
        f"snquery -e 'SELECT count(*) AS n, avg(x), max(x) FROM csv [{window}] "
        f"GROUP BY device {having}' windows.sn"
    )


def sliding_windows(bench: Bench) -> None:
    seconds = ROWS // WINDOW_DEVICES
    bench.output(
        f"""awk 'BEGIN {{ srand(1); print "time,device,x"
            for (n = 0; n < {seconds * WINDOW_DEVICES}; n++)
                printf "%d,d%d,%.2f\\n", 1767225600 + n / {WINDOW_DEVICES}, n % {WINDOW_DEVICES},
                    100 * rand() }}' | snadapt -a csv > windows.sn"""
    )
    for length, full in (("1m", 60), ("1d", 86_400)):
        query = window_query(f"RANGE {length}", f"HAVING n = {full}")
        answers = int(bench.output(f"{query} -f csv | tail -n +2 | wc -l"))
        if answers != max(0, seconds - full + 1) * WINDOW_DEVICES:
            raise AssertionError(f"{answers} full windows of {length}")

    for slide, when in (("", "at every record"), (" SLIDE 10s", "every 10 s")):
        commands = {length: window_query(f"RANGE {length}{slide}") for length in ("1m", "1d")}
        timings = bench.race({name: f"{text} > /dev/null" for name, text in commands.items()})
        report(f"Sliding windows over {seconds * WINDOW_DEVICES:,} records, {when}", timings)
        cost = statistics.median(d.cpu_s / m.cpu_s for m, d in zip(timings["1m"], timings["1d"]))
        target = f"a day within {WINDOW_TARGET:.0f}x a minute"
        verdict(target, f"{cost:.2f}x", cost <= WINDOW_TARGET)


def plant(bench: Bench) -> None:
    bench.output(f"snsim -d {ROWS // 250}s > plant.raw; snadapt -a seafloor plant.raw > plant.sn")
    records = int(bench.output("sncat -f jsonl plant.sn | wc -l"))
    commands = {
        "snadapt": "snadapt -a seafloor plant.raw > /dev/null",
        "snquery": f"snquery --pass -q {quote(str(FAULTS))} plant.sn > /dev/null",
    }
    report(f"The example plant's {records:,} frames, and its rules", bench.race(commands))


def run(bench: Bench) -> None:
    many_rules(bench)
    sliding_windows(bench)
    plant(bench)
