"""How long snweb takes to answer for a year of data."""

from __future__ import annotations

import http.client
import json
import random
import sqlite3
import statistics
import subprocess
import time
from urllib.parse import urlsplit

from harness import ROUNDS, Bench, verdict

TARGET_MS = 200
PLANT = "-n main_jbox=1 -n secondary_jbox=4 -n science_sensor=4"
FAULTS = 2000
PAGES = {
    "history of a field": "/history?stream=secondary_jbox&device=SJ1-2&field=input_v&range=1y",
    "the same, 16 devices": "/history?stream=science_sensor&device=&field=oxygen&range=1y",
    "a device, 11 charts": "/device?device=SJ1-2&range=1y",
    "statistics": "/statistics?range=1y",
    "fault search": "/faults?range=1y",
    "front page": "/",
}


def make_store(bench: Bench) -> None:
    """23 devices, which report every 3 or 6 minutes for 2026."""
    rng = random.Random(1)
    kinds = ("leak", "ground", "temperature", "over_voltage")
    bench.work.mkdir(parents=True, exist_ok=True)
    (bench.work / "web-events").write_text(
        "".join(
            f"{4 * n}h {rng.choice(kinds)} SJ1-{rng.randint(1, 4)} for 30m\n" for n in range(FAULTS)
        )
    )
    streams = "shore_power main_jbox secondary_jbox science_sensor optical_station faults".split()
    bench.output(
        f"rm -f web.db*; snsim {PLANT} --list | cut -d, -f1,2,4- | snsite web.db import -;"
        f" snsim {PLANT} -d 365d --rate 0.078 --script web-events | snadapt -a seafloor"
        f" | snquery --pass -q {bench.build}/share/sntools/adapters/seafloor/faults.sql"
        f" {' '.join(f'-s {stream}' for stream in streams)} | snstore --pack web.db;"
        " snrollup --now 2027-01-01 web.db"
    )


def get(address: str, target: str) -> tuple[float, bytes]:
    """The milliseconds from connecting to the last byte, and the body."""
    start = time.perf_counter()
    connection = http.client.HTTPConnection(address)
    connection.request("GET", target)
    response = connection.getresponse()
    body = response.read()
    connection.close()
    assert response.status == 200, (target, response.status)
    return 1000 * (time.perf_counter() - start), body


def check(bench: Bench, address: str) -> None:
    """The page must count every record of the year, and the statistics every fault."""
    export = "snhist web.db secondary_jbox -d SJ1-2 --field input_v -f csv"
    records = int(bench.output(f"{export} | wc -l")) - 1
    page = get(address, PAGES["history of a field"] + "&to=2027-01-01")[1]
    assert f"data-column='count'>{records}<".encode() in page
    query = "SELECT count(*) FROM faults WHERE state = 'raised'"
    raised = sqlite3.connect(bench.work / "web.db").execute(query).fetchone()[0]
    counts = json.loads(get(address, "/api/v1/statistics?all=true")[1])["records"]
    assert sum(count["faults"] for count in counts) == raised > 0
    print(f"\nsnweb over a year: {records} records of each box, and {raised} faults")


def run(bench: Bench) -> None:
    make_store(bench)
    command = [f"{bench.build}/bin/snweb", "--listen", "127.0.0.1:0", "web.db"]
    with subprocess.Popen(command, cwd=bench.work, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            address = urlsplit(server.stdout.readline().strip()).netloc
            check(bench, address)
            print(f"  {'':24}{'ms':>8}{'KB':>8}")
            slowest = 0.0
            for name, page in PAGES.items():
                target = page + ("&to=2027-01-01" if "?" in page else "")
                answers = [get(address, target) for _ in range(ROUNDS)]
                median = statistics.median(ms for ms, _ in answers)
                slowest = max(slowest, median)
                print(f"  {name:24}{median:8.1f}{len(answers[0][1]) / 1000:8.0f}")
        finally:
            server.terminate()
    measured = f"the slowest {slowest:.0f} ms"
    verdict(f"each page in under {TARGET_MS} ms", measured, slowest < TARGET_MS)
