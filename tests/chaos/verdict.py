"""Judges a round of chaos. Usage: verdict.py STORE UNDISTURBED-STORE SENT-FOLDER NOTICES"""

import json
import sqlite3
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]
FATES = "passed + filtered + consumed + rejected + late + shed + duplicate"


def records(*command: str) -> list[Record]:
    done = subprocess.run([*command, "-f", "jsonl"], capture_output=True, text=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def tables(db: sqlite3.Connection) -> dict[str, Counter[tuple[Any, ...]]]:
    """Without _seq, which goes by the order of storing, and _arrival, which is no result."""
    found = {}
    for (name,) in db.execute("SELECT name FROM sn_streams WHERE name NOT GLOB 'sn_*'").fetchall():
        columns = sorted(row[1] for row in db.execute(f"PRAGMA table_info({name})"))
        wanted = ", ".join(f'"{c}"' for c in columns if c not in ("_seq", "_arrival"))
        found[name] = Counter(db.execute(f"SELECT {wanted} FROM {name}"))
    return found


def differences(store: sqlite3.Connection, undisturbed: sqlite3.Connection) -> Iterator[str]:
    got, wanted = tables(store), tables(undisturbed)
    for name in sorted(got.keys() | wanted.keys()):
        has, should = got.get(name, Counter()), wanted.get(name, Counter())
        for what, rows in (("extra", has - should), ("missing", should - has)):
            if rows:
                yield f"{name}: {rows.total()} {what}, such as {next(iter(rows))}"
    for name in ("faults", "jbox_minute", "smooth"):
        if not wanted.get(name):
            yield f"{name}: the round was too quiet to show anything"


def losses(store: str, sent: Path) -> Iterator[str]:
    """Goes by what the link sent: a broken connection may lose its end, and nothing else may."""
    stream = "secondary_jbox"
    stored = {(r["device"], r["time"]) for r in records("snhist", store, stream)}
    unexplained = set(stored)
    for log in sent.iterdir():
        frames = records("snadapt", "-a", "seafloor", "-s", stream, str(log))
        keys = [(r["device"], r["time"]) for r in frames]
        kept = [key in stored for key in keys]
        unexplained -= set(keys)
        if kept != sorted(kept, reverse=True) or (log.suffix == ".whole" and not all(kept)):
            yield f"{log}: {kept.count(False)} of {len(kept)} readings were lost"
    if unexplained or not stored:
        yield f"{len(unexplained)} of {len(stored)} readings were never sent"


def imbalances(store: sqlite3.Connection) -> Iterator[str]:
    query = f"SELECT device, input, taken, {FATES} FROM sn_ledger WHERE complete"
    finished = store.execute(query).fetchall()
    for tool, source, taken, fates in finished:
        if taken != fates:
            yield f"ledger: {tool} took {taken} of {source}, and accounts for {fates}"
    for tool in {"snadapt", "snshed", "snquery", "snstore"} - {row[0] for row in finished}:
        yield f"ledger: no run of {tool} has finished"


def repeats(store: sqlite3.Connection, notices: Path) -> Iterator[str]:
    """A message under way at a kill is sent again, so the outbox tells what was decided twice.
    A recovery may join two faults under one id, so an all-clear is matched by device and rule."""
    told: set[str] = set()
    standing: Counter[tuple[str, str]] = Counter()
    for (text,) in store.execute("SELECT notice FROM sn_outbox WHERE fault GLOB 'F*' ORDER BY id"):
        notice = json.loads(text)
        fault, subject = notice["fault"], (notice["device"], notice["rule"])
        if notice["event"] == "raised":
            if fault in told:
                yield f"alerts: {fault} was raised twice"
            told.add(fault)
            standing[subject] += 1
        elif standing[subject] == 0:
            yield f"alerts: {fault} was {notice['event']} with no alarm standing"
        else:
            standing[subject] -= 1
    if not told or notices.stat().st_size == 0:
        yield "alerts: nothing was notified"


def main(store_path: str, undisturbed_path: str, sent: str, notices: str) -> int:
    store = sqlite3.connect(store_path)
    problems = [
        *(row for (row,) in store.execute("PRAGMA integrity_check") if row != "ok"),
        *differences(store, sqlite3.connect(undisturbed_path)),
        *losses(store_path, Path(sent)),
        *imbalances(store),
        *repeats(store, Path(notices)),
    ]
    print("\n".join(problems) or "the store equals an undisturbed run's")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
