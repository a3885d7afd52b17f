"""Runs the benchmarks: every bench_NAME.py here, or those named. Usage: run.py BUILD [NAME...]"""

import importlib
import sys
import time
import traceback
from pathlib import Path

from harness import Bench


def main() -> None:
    known = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
    names = sys.argv[2:] or known
    if unknown := set(names) - set(known):
        sys.exit(f"no benchmark named {', '.join(unknown)}; there are {', '.join(known)}")
    failed = []
    for name in names:
        start = time.monotonic()
        try:
            importlib.import_module(f"bench_{name}").run(Bench(Path(sys.argv[1]).resolve()))
        except Exception:  # one failure must not cost the other figures
            traceback.print_exc()
            failed.append(name)
        print(f"  ({name} took {time.monotonic() - start:.0f} s)", flush=True)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
