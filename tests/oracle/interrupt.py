"""Runs a pipeline that may never end, stops it with SIGTERM, and exits as it does.

It gets a second, and then as long as its programs need to be ready for the signal.

Usage: interrupt.py PIPELINE
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

TERM_BIT = 1 << (signal.SIGTERM - 1)


def status_of(pid: int) -> dict[str, str]:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def survives_signal(status: dict[str, str]) -> bool:
    """A copy of the shell has yet to become its program."""
    spared = int(status["SigCgt"], 16) | int(status["SigIgn"], 16)
    return status["Name"] != "bash" and spared & TERM_BIT != 0


def is_ready(shell: int) -> bool:
    """The shell sleeps only once it has started them all."""
    if not status_of(shell)["State"].startswith("S"):
        return False
    children = subprocess.run(["pgrep", "-P", str(shell)], capture_output=True).stdout.split()
    try:
        return bool(children) and all(survives_signal(status_of(int(pid))) for pid in children)
    except OSError:
        return False  # one has just ended


def main(pipeline: str) -> int:
    command = ["bash", "-o", "pipefail", "-c", f"trap : TERM; {pipeline}"]
    shell = subprocess.Popen(command, process_group=0)
    for patience in (1, *[0.1] * 600):
        try:
            return shell.wait(patience)
        except subprocess.TimeoutExpired:
            if is_ready(shell.pid):
                break
    os.killpg(shell.pid, signal.SIGTERM)
    try:
        return shell.wait(60)
    except subprocess.TimeoutExpired:
        os.killpg(shell.pid, signal.SIGKILL)
        raise


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
