"""Runs the benchmarks: every bench_NAME.py here, or those named. Usage: run.py BUILD [NAME...]"""

import importlib
import sys
from pathlib import Path

from harness import Bench


def main() -> None:
    known = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
    names = sys.argv[2:] or known
    if unknown := set(names) - set(known):
        sys.exit(f"no benchmark named {', '.join(unknown)}; there are {', '.join(known)}")
    for name in names:
        importlib.import_module(f"bench_{name}").run(Bench(Path(sys.argv[1]).resolve()))


if __name__ == "__main__":
    main()
