"""What publishing counters costs, in instructions, and how long a cluster's decision takes."""

from __future__ import annotations

import fcntl
import os
import re
import sys
import termios
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from shlex import quote, split
from subprocess import DEVNULL, PIPE, Popen

from harness import Bench, verdict

ROWS = 20_000
LIVE_ROWS = 500
OVERHEAD_TARGET = 0.02
OPERATORS = 10_000
DECISION_TARGET_S = 1.0

SPEC = """
CREATE STREAM minutes LOSS 50% AS SELECT avg(input_v) AS v, max(temp1) AS hottest
    FROM csv [TUMBLE 1m] WHERE in_use > 0 GROUP BY device;
CREATE RULE leak ON csv WHEN leak > 0;
"""
# Left to choose, snquery would schedule one way with snmon and another without.
TOOLS = {
    "snshed": "snshed",
    "snquery": f"snquery --schedule fifo --pass -e {quote(SPEC)}",
    "snstore": "snstore --loss 0.5 --flush 1h monitor.db",
}


def is_waiting(tool: Popen[bytes]) -> bool:
    """Whether it has read all of its input so far, and has gone to sleep."""
    assert tool.stdin is not None and tool.poll() is None
    unread = int.from_bytes(fcntl.ioctl(tool.stdin, termios.FIONREAD, bytes(4)), sys.byteorder)
    return unread == 0 and ") S " in Path(f"/proc/{tool.pid}/stat").read_text()


def trickle(bench: Bench) -> Iterator[bytes]:
    """The worst case: a live stream in which every record is a batch."""
    command = [f"{bench.build}/bin/snadapt", "-a", "csv", "--live"]
    with Popen(command, stdin=PIPE, stdout=PIPE, bufsize=0) as source:
        assert source.stdin is not None and source.stdout is not None
        with bench.telemetry(ROWS).open("rb") as lines:
            source.stdin.write(next(lines))
            for line in islice(lines, LIVE_ROWS):
                source.stdin.write(line)
                yield source.stdout.read(1 << 16)
        source.stdin.close()
        yield source.stdout.read()


def whole(bench: Bench) -> Iterator[bytes]:
    yield (bench.work / "monitor.sn").read_bytes()


def instructions(bench: Bench, pieces: Iterator[bytes], command: str, watched: bool) -> int:
    """Feeds each piece once the tool waits for it, so that two runs do the same work."""
    bench.output("rm -rf monitor.db* monitor.run; mkdir monitor.run")
    callgrind = "valgrind --quiet --tool=callgrind --callgrind-out-file=monitor.callgrind"
    with Popen(
        split(f"{callgrind} {command}"),
        cwd=bench.work,
        env={**os.environ, "PATH": bench.path, "SN_RUN": "monitor.run" if watched else ""},
        stdin=PIPE,
        stdout=DEVNULL,
    ) as tool:
        assert tool.stdin is not None
        for piece in pieces:
            tool.stdin.write(piece)
            tool.stdin.flush()
            while not is_waiting(tool):
                time.sleep(0.0005)
    assert tool.returncode == 0 and any((bench.work / "monitor.run").iterdir()) == watched
    return int(bench.output("sed -n 's/^summary: //p' monitor.callgrind"))


def publishing(bench: Bench) -> None:
    bench.output(f"snadapt -a csv {bench.telemetry(ROWS).name} >monitor.sn")
    print(f"\nInstructions\n  {'':18}{'unwatched':>14}{'watched':>14}{'more':>8}")
    worst = 0.0
    for feed in (trickle, whole):
        for name, tool in TOOLS.items():
            plain, watched = (instructions(bench, feed(bench), tool, on) for on in (False, True))
            more = watched / plain - 1
            worst = max(worst, more)
            print(f"  {name:9}{feed.__name__:9}{plain:14,}{watched:14,}{more:8.2%}", flush=True)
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
