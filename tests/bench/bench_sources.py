"""snadapt's sources: a thousand TCP peers, an idle pipeline, and the price of recording."""

from __future__ import annotations

import subprocess
import sys
import time
from pathlib import Path

from harness import Bench, report, verdict

TESTS = Path(__file__).resolve().parent.parent
ADAPTER = TESTS / "data/sources/volts.xml"
HOST = "127.0.0.1"
PEERS = 1000
SECONDS = 10


def _await_text(path: Path, text: str) -> str:
    deadline = time.monotonic() + 10 * SECONDS
    while not (path.exists() and text in path.read_text()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{path} never said {text!r}")
        time.sleep(0.05)
    return path.read_text()


def _cpu_s(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def _peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def _crowd(bench: Bench) -> None:
    bench.output("rm -rf peer peer.log crowd")
    script = TESTS / "oracle/peers.py"
    peers = subprocess.Popen(
        [sys.executable, script, "crowd", HOST, str(PEERS), str(SECONDS)], cwd=bench.work
    )
    port = int(_await_text(bench.work / "peer", "\n"))
    source = f"<source url='tcp://{HOST}:{port}' adapter='{ADAPTER}' device='D%d'/>"
    sources = "".join(source % index for index in range(PEERS))
    (bench.work / "crowd.xml").write_text(f"<sources>{sources}</sources>")
    with (bench.work / "crowd.sn").open("w") as out:
        command = [str(bench.build / "bin/snadapt"), "-c", "crowd.xml", "--record", "crowd"]
        snadapt = subprocess.Popen(command, cwd=bench.work, stdout=out)
    try:
        _await_text(bench.work / "peer.log", "connected")
        before_s = _cpu_s(snadapt.pid)
        _await_text(bench.work / "peer.log", "sent")
        share = (_cpu_s(snadapt.pid) - before_s) / SECONDS
        peak_mb = _peak_mb(snadapt.pid)
    finally:
        for process in (snadapt, peers):
            process.terminate()
            process.wait()
    assert int(bench.output("sncat -f jsonl crowd.sn | wc -l")) == PEERS * SECONDS
    print(f"\n{PEERS} TCP sources at 1 Hz, recorded")
    verdict("under 10% of a core", f"{share:.1%}, {peak_mb:.0f} MB", share < 0.1)


def _idle(bench: Bench) -> None:
    timing = bench.time(
        f"sleep {SECONDS} | snadapt -a '{ADAPTER}' --live | snshed --keep 1"
        " | snquery -e 'SELECT count(*) AS n FROM volts [TUMBLE 1m]' >/dev/null 2>&1"
    )
    share = timing.cpu_s / SECONDS
    print("\nAn idle live pipeline of three tools, start-up included")
    verdict("under 0.5% of a core", f"{share:.2%}", share < 0.005)


def _recording(bench: Bench) -> None:
    path = bench.telemetry()
    bench.output(f"rm -rf raw; snadapt -a csv {path} --record raw >/dev/null")
    bench.output(f"cmp <(snadapt raw -f csv) <(snadapt -a csv {path} -f csv)")
    commands = {
        "decode": f"snadapt -a csv {path} >/dev/null",
        "decode and record": f"snadapt -a csv {path} --record again >/dev/null",
        "decode the recording": "snadapt raw >/dev/null",
    }
    report("Recording the telemetry file", bench.race(commands, before="rm -rf again"))
    size = sum(each.stat().st_size for each in (bench.work / "raw").iterdir())
    print(f"  the recording is {size / path.stat().st_size:.0%} of the input's size")
    bench.output("rm -rf raw again")


def run(bench: Bench) -> None:
    _crowd(bench)
    _idle(bench)
    _recording(bench)
