"""How soon a system fault reaches a mail server, and how fast snsite is on years of faults."""

from __future__ import annotations

import csv
import json
import random
import shutil
import statistics
from datetime import datetime, timedelta, timezone
from pathlib import Path

from harness import Bench, report, verdict

ROOT = Path(__file__).resolve().parents[2]
PLANT = ROOT / "adapters/seafloor"
# Rules without a join and with one, on boxes that report each second and stations that take two.
EVENTS = [
    *(("leak", f"SJ{1 + i // 4}-{1 + i % 4}", 3 + 1.3 * i) for i in range(12)),
    *(("over_voltage", f"MJ{1 + i}", 4 + 3.3 * i) for i in range(4)),
    ("over_current", "PS1", 5.7),
    ("optical_loss", "OS1", 7.1),
]
ORIGINS = ("the raise", "the first bad reading", "the event")
YEARS, EPISODES = 5, 100_000

LIVE = """
rm -rf alert; mkdir alert; cd alert
trap 'kill $(jobs -p); wait' EXIT
/usr/bin/python3 {root}/tests/oracle/alert_peers.py &
until [ -s ports ]; do kill -0 $!; sleep 0.1; done
read -r smtp _ <ports
echo "<routes><smtp url='smtp://127.0.0.1:$smtp' tls='false' from='plant@example.org'/>
  <route name='duty'><mail to='duty@example.org'/></route></routes>" >routes.xml
snsite sea.db import {plant}/site.csv
no_proxy=127.0.0.1 snalert -c routes.xml --min-free 1K sea.db &
snsim --live -d 26s {events} | snadapt -a seafloor --live |
    snquery --pass -q {plant}/faults.sql -q {plant}/outages.sql | snstore sea.db
sqlite3 sea.db 'SELECT min(time) FROM main_jbox UNION ALL SELECT min(time) FROM science_sensor'
"""


def measure_delay(bench: Bench) -> None:
    events = " ".join(f"-e '{at:.1f}s {kind} {device}'" for kind, device, at in EVENTS)
    firsts = bench.output(LIVE.format(root=ROOT, plant=PLANT, events=events))
    start = min(map(int, firsts.split())) / 1e6
    log = (bench.work / "alert/mail.jsonl").read_text()
    mails = [json.loads(line) for line in log.splitlines()]
    assert len(mails) == len(EVENTS), "one message for each fault"

    print(f"\nSeconds until the mail server has it\n  {'':44}{'median':>8}{'worst':>8}")
    worst = 0.0
    for kind in dict.fromkeys(kind for kind, _, _ in EVENTS):
        delays: dict[str, list[float]] = {origin: [] for origin in ORIGINS}
        for _, device, at in (event for event in EVENTS if event[0] == kind):
            (mail,) = (m for m in mails if f"{kind} at {device}:" in m["subject"])
            lines = dict(line.split(":", 1) for line in mail["text"].splitlines()[2:])
            raised, since = (
                datetime.fromisoformat(lines[name].strip()).timestamp()
                for name in ("Raised", "Since")
            )
            for values, origin in zip(delays.values(), (raised, since, start + at)):
                values.append(mail["at"] - origin)
        for origin_name, values in delays.items():
            label = f"{kind}, from {origin_name}"
            print(f"  {label:44}{statistics.median(values):8.2f}{max(values):8.2f}")
        worst = max(worst, *delays["the event"])
    verdict("a system fault within 5 s of the event", f"{worst:.2f} s at worst", worst <= 5)


def write_years(bench: Bench) -> int:
    """Writes daily readings, and faults of which half are silences. Returns the count of leaks."""
    site = bench.output("snsim -n main_jbox=10 --list | cut -d, -f1,2,4,5 | tee years/site.csv")
    devices = [row["device"] for row in csv.DictReader(site.splitlines())]
    start = datetime(2021, 1, 1, tzinfo=timezone.utc)
    rng = random.Random(1)
    with (bench.work / "years/box.csv").open("w") as out:
        out.write("time,device,port1_in_use,port2_in_use,port3_in_use,port4_in_use\n")
        for day in range(365 * YEARS + 1):
            stamp = (start + timedelta(days=day)).isoformat()
            out.writelines(f"{stamp},{device},1,1,1,1\n" for device in devices)
    leaks = 0
    with (bench.work / "years/faults.csv").open("w") as out:
        out.write("time,device,rule,kind,severity,state,message\n")
        for i in range(EPISODES):
            raised = start + timedelta(days=365 * YEARS * i / EPISODES)
            device, kind = rng.choice(devices), rng.choice(["offline", "offline", "ground", "leak"])
            leaks += kind == "leak"
            for time, state in ((raised, "raised"), (raised + timedelta(minutes=9), "cleared")):
                out.write(f"{time.isoformat()},{device},{kind},{kind},system,{state},something\n")
    return leaks


def measure_site(bench: Bench) -> None:
    shutil.rmtree(bench.work / "years", ignore_errors=True)
    (bench.work / "years").mkdir(parents=True)
    leaks = write_years(bench)
    bench.output(
        "cd years; snsite sea.db import site.csv;"
        " snadapt -a csv --set stream=box box.csv | snstore --pack sea.db;"
        " snadapt -a csv --set stream=faults faults.csv | snstore sea.db"
    )
    assert int(bench.output("snsite years/sea.db faults --kind leak -f jsonl | wc -l")) == leaks
    commands = {
        "status": "status",
        "a month's faults": "faults --from 2025-06-01 --for 1mo",
        "one device's faults": "faults --device SJ3-2",
        "every fault": "faults",
    }
    runs = {name: f"snsite years/sea.db {c} -f csv >/dev/null" for name, c in commands.items()}
    report(f"snsite on 212 devices, {YEARS} years and {EPISODES:,} faults", bench.race(runs))


def run(bench: Bench) -> None:
    measure_delay(bench)
    measure_site(bench)
