"""Runs the examples of sn-query(5) in the current folder, and prints how many there were.

A literal block that starts with "$ cat" is a file. One with a statement is a spec, and the next
block is the last stream that it makes, as CSV.
"""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path


def run(spec: str) -> str:
    records = subprocess.run(
        ["snadapt", "-a", "csv", "--set", "stream=box", "box.csv"], capture_output=True, check=True
    ).stdout
    stream = "result" if re.search(r"^SELECT", spec, re.MULTILINE) else "faults"
    return subprocess.run(
        ["snquery", "-f", "csv", "-s", stream, "-e", spec],
        input=records,
        stdout=subprocess.PIPE,
        check=True,
    ).stdout.decode()


def main(page: Path) -> None:
    pattern = r"^\.Bd -literal -offset indent\n(.*?)^\.Ed$"
    blocks = iter(re.findall(pattern, page.read_text(), re.MULTILINE | re.DOTALL))
    count = 0
    for block in blocks:
        if block.startswith("$ cat "):
            command, contents = block.split("\n", 1)
            Path(command.split()[2]).write_text(contents)
            continue
        wanted, got = next(blocks), run(block)
        if got != wanted:
            sys.exit(f"{block}gave\n{got}and not\n{wanted}")
        count += 1
    print(count)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
