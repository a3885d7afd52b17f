"""Runs the shell examples of a man page or README in the current folder, in order, in one shell.

A command starts with "$ ", and goes on through indented lines and here-documents. Other lines
after it are its output, which must match; but "$ cat FILE" makes the file. An example that would
reach a server, or install something, is only parsed. One that runs for ever is interrupted.

Usage: examples.py PAGE; prints how many commands were run.
"""

from __future__ import annotations

import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

SHELL_START = re.compile(r"(\$ |sn[a-z]+ |cat >|[a-z]+=|export |make )")
ONLY_PARSED = re.compile(r"://|\$api|\$BUS|^make |\bsudo |\bman -l|mosquitto_sub|nats-server|\| dot |snweb |mkfifo load|-o load |>plan$")
ENDLESS = re.compile(r"--live|--follow|--loop|snplay")


@dataclass
class Command:
    text: str
    output: str = ""


def blocks_of(page: Path) -> list[str]:
    text = page.read_text()
    if page.suffix == ".md":
        return [re.sub(r"(?m)^    ", "", b) for b in re.findall(r"(?<=\n\n)(?:    .*\n)+", text)]
    found = re.findall(r"(?ms)^\.Bd -literal[^\n]*\n(.*?)^\.Ed$|^\.Dl ([^\n]*\n)", text)
    return [(many or one).replace("\\&", "").replace("\\-", "-").replace("\\e", "\\") for many, one in found]


def commands_of(block: str) -> list[Command]:
    prompted = block.startswith("$ ")
    commands: list[Command] = []
    terminator = None
    for line in block.splitlines():
        if terminator is not None:
            commands[-1].text += "\n" + line
            terminator = None if line == terminator else terminator
            continue
        if line.startswith(" ") and not commands[-1].output:
            commands[-1].text += "\n" + line
        elif line.startswith("$ ") or not prompted:
            commands.append(Command(line.removeprefix("$ ")))
        else:
            commands[-1].output += line + "\n"
            continue
        if opened := re.search(r"<<'?(\w+)", line):
            terminator = opened[1]
    return commands


def as_script(command: Command) -> str:
    text, shown = command.text, shlex.quote(command.text)
    if command.output and re.fullmatch(r"cat \S+", text):
        return f"printf %s {shlex.quote(command.output)} >{text[4:]}"
    if ENDLESS.search(text):
        text = shlex.join([sys.executable, str(Path(__file__).with_name("interrupt.py")), text])
    script = f"echo {shown} >&2\n{{ {text}\n}} >.output || exit"
    if command.output:
        script += f"\nprintf %s {shlex.quote(command.output)} | diff - .output >&2 || exit"
    return script


def main(page: Path) -> None:
    commands = [c for block in blocks_of(page) if SHELL_START.match(block) for c in commands_of(block)]
    subprocess.run(["bash", "-n", "-c", "\n".join(c.text for c in commands)], check=True)
    runnable = [c for c in commands if not ONLY_PARSED.search(c.text)]
    script = "\n".join(map(as_script, runnable))
    if subprocess.run(["bash", "-o", "pipefail", "-c", script], stdin=subprocess.DEVNULL).returncode != 0:
        sys.exit(f"{page}: the last example above failed")
    print(len(runnable))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
