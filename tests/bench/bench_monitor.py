"""What publishing counters costs, in instructions, and how long a cluster's decision takes."""

from __future__ import annotations

import re
from pathlib import Path
from shlex import quote

from harness import Bench, verdict

ROWS = 200_000
LIVE_ROWS = 500
OVERHEAD_TARGET = 0.02
OPERATORS = 10_000
DECISION_TARGET_S = 1.0

SPEC = """
CREATE STREAM minutes LOSS 50% AS SELECT avg(input_v) AS v, max(temp1) AS hottest
    FROM csv [TUMBLE 1m] WHERE in_use > 0 GROUP BY device;
CREATE RULE leak ON csv WHEN leak > 0;
"""
TOOLS = {
    "snshed": "snshed",
    "snquery": f"snquery --pass -e {quote(SPEC)}",
    "snstore": "snstore --loss 0.5 monitor.db",
}


def instructions(bench: Bench, source: str, tool: str, watched: bool) -> int:
    """Counts those of `tool` alone. SN_RUN is all that makes a tool publish."""
    bench.output(
        "rm -rf monitor.db* monitor.run; mkdir monitor.run\n"
        f"{source} | SN_RUN={'monitor.run' if watched else ''} valgrind --quiet --tool=callgrind"
        f" --callgrind-out-file=monitor.callgrind {tool} >/dev/null"
    )
    assert any((bench.work / "monitor.run").iterdir()) == watched
    return int(bench.output("sed -n 's/^summary: //p' monitor.callgrind"))


def publishing(bench: Bench) -> None:
    data = bench.telemetry(ROWS).name
    bench.output(f"snadapt -a csv {data} >monitor.sn")
    # The worst case: every record is a batch, after which the tool publishes and waits.
    trickle = 'while read -r line; do echo "$line"; sleep 0.005; done'
    sources = {
        "file": "cat monitor.sn",
        "live": f"{{ sleep 2; head -n {LIVE_ROWS} {data} | {trickle}; }} | snadapt -a csv --live",
    }
    print(f"\nInstructions\n  {'':16}{'unwatched':>14}{'watched':>14}{'more':>8}")
    worst = 0.0
    for kind, source in sources.items():
        for name, tool in TOOLS.items():
            plain, watched = (instructions(bench, source, tool, mode) for mode in (False, True))
            worst = max(worst, watched / plain - 1)
            print(f"  {name + ', ' + kind:16}{plain:14,}{watched:14,}{watched / plain - 1:8.2%}")
    verdict(f"publishing adds under {OVERHEAD_TARGET:.0%}", f"{worst:.2%}", worst < OVERHEAD_TARGET)


def deciding(bench: Bench) -> None:
    root = Path(__file__).resolve().parents[2]
    build = bench.build.relative_to(root) if bench.build.is_relative_to(root) else bench.build
    test = build / "tests/unit/load/decision"
    said = bench.output(
        f"cd {quote(str(root))}; make -s BUILD={quote(str(build))} {quote(str(test))}\n"
        f"SN_LOAD_OPERATORS={OPERATORS} {quote(str(test))} 2>&1"
    )
    seconds = float(re.findall(r"decided in (\S+) s", said)[0])
    print(f"\nOne decision for 100 overloaded nodes, {OPERATORS:,} operators, a quarter dropping")
    verdict(f"under {DECISION_TARGET_S} s", f"{seconds:.2f} s of CPU", seconds < DECISION_TARGET_S)


def run(bench: Bench) -> None:
    publishing(bench)
    deciding(bench)
