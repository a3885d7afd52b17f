"""What an operator does in snweb's pages. Usage: console.py start | quit | STEPS

The environment gives the browser, and the console, whose store is sea.db in this folder.
"""

from __future__ import annotations

import csv
import http.client
import io
import json
import os
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote, urlsplit

from browser import Browser, eventually

URL = os.environ.get("URL", "")
PASSWORD = os.environ.get("PASSWORD", "")
RULE = "CREATE RULE wet ON csv WHEN v > 0 SEVERITY system KIND leak MESSAGE '<i>wet</i>'"
NAMES = ["海底接驳盒", "a'b\"c&d=e#f", "<script>window.ran=1</script>", "two\nlines", "=1+1"]


def expect(actual: object, expected: object) -> None:
    assert actual == expected, f"{actual!r} is not {expected!r}"


def post(path: str, body: str, headers: dict[str, str]) -> http.client.HTTPResponse:
    connection = http.client.HTTPConnection(urlsplit(URL).netloc)
    connection.request("POST", path, body, headers)
    return connection.getresponse()


def sign_in(b: Browser) -> None:
    """Without loading a page, as each costs the browser much CPU."""
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    cookie = post("/sign-in", f"password={quote(PASSWORD)}", form).headers["Set-Cookie"]
    b.devtools("Network.setCookie", url=URL, name="snweb", value=cookie.split(";")[0].split("=")[1])


def store_leaks(devices: list[str], options: str = "") -> None:
    text = io.StringIO()
    csv.writer(text).writerows(
        [("time", "device", "v"), *(("2026-01-01T00:00:19Z", name, 1) for name in devices)]
    )
    pipeline = f'snadapt {options} -a csv | snquery --pass -e "$0" | snstore sea.db'
    command = ["bash", "-o", "pipefail", "-c", pipeline, RULE]
    subprocess.run(command, input=text.getvalue().encode(), check=True)


def download(b: Browser, selector: str) -> list[dict[str, str]]:
    script = "return fetch(document.querySelector(arguments[0]).href).then(r => r.text())"
    return list(csv.DictReader(io.StringIO(b.run(script, selector), newline="")))


def front_page(b: Browser) -> None:
    b.resize(1440, 900)
    b.visit(URL)
    nodes = b.run(
        """return [...document.querySelectorAll('.node')].map(node => {
            const box = node.querySelector('text').getBoundingClientRect();
            return [node.querySelector('text').textContent, node.querySelector('use').href.baseVal,
                    getComputedStyle(node.querySelector('rect')).fill, box.toJSON()]})"""
    )
    looks = {name: (shape, colour) for name, shape, colour, _ in nodes}
    expect(len(looks), 212)
    three = [looks[name] for name in ("SJ2-3", "SJ1-2", "SJ1-1")]
    expect([shape for shape, _ in three], ["#system", "#general", "#normal"])
    expect(len({colour for _, colour in three}), 3)
    boxes = [node[3] for node in nodes]
    for index, a in enumerate(boxes):
        assert a["height"] >= 10, a
        for c in boxes[:index]:
            apart = a["left"] >= c["right"] or c["left"] >= a["right"]
            assert apart or a["top"] >= c["bottom"] or c["top"] >= a["bottom"], (a, c)
    expect(b.texts(".alarm h3 span")[0], "leak at SJ2-3")

    b.resize(800, 600)
    b.follow(".node.system text")
    expect(b.text("h1 .name"), "SJ2-3")
    assert "water in the control chamber" in b.text(".faults")
    query = "SELECT humidity FROM secondary_jbox WHERE device = 'SJ2-3' ORDER BY time"
    stored = [row[0] for row in sqlite3.connect("sea.db").execute(query)]
    assert f"humidity{stored[-1]:g} %" in b.texts(".readings div")
    assert len(b.texts(".chart polyline")) >= 20
    b.follow(".readings a[href$='=humidity']")
    expect(float(b.text("[data-column=max]")), max(stored))
    expect([float(row["humidity"]) for row in download(b, ".button[href$='by=']")], stored)


def phone(b: Browser) -> None:
    sign_in(b)
    b.resize(390, 844)
    pages = {
        "": "20 devices",
        "device?device=SC1-1-1": "oxygen",
        "faults": "SJ2-3",
        "statistics": "By kind",
        "history": "The whole range",
        "load": "set_aside",
        "devices": "SC2-3-1",
        "devices/edit?device=MJ1": "Edit MJ1",
        "rules": "CREATE RULE",
    }
    for page, words in pages.items():
        b.visit(f"{URL}/{page}")
        assert words in b.text("main"), page
        expect((page, b.texts(".problem, .notice")), (page, []))
        expect((page, b.run("return document.documentElement.scrollWidth")), (page, 390))
        loaded = b.run("return performance.getEntriesByType('resource').map(e => e.name)")
        assert loaded and all(name.startswith(URL) for name in loaded), loaded
    b.resize(800, 600)


def faults(b: Browser) -> None:
    b.devtools("Emulation.setScriptExecutionDisabled", value=True)
    b.visit(f"{URL}/statistics")
    legend = b.texts(".card:last-child .wide text")[1:]
    expect(legend, ["over_voltage", "66.7% (2)", "leak", "33.3% (1)"])
    b.visit(f"{URL}/sign-in")
    b.fill(who="night shift", password=PASSWORD)
    b.follow("main button")
    b.visit(f"{URL}/faults")
    expect(len(b.texts(".faults tbody tr")), 3)
    b.fill(device="MJ2", kind="leak")
    b.click("[name=subtree]")
    b.follow(".filters button")
    expect(b.texts(".faults .name"), ["SJ2-3"])
    b.fill(note="<ship> called")
    b.follow(".acknowledge button")
    expect(b.texts(".faults td:last-child"), ["✓ night shift: <ship> called"])


def rules(b: Browser) -> None:
    before = Path("faults.sql").read_text()
    rule = "-- <b>\nCREATE RULE damp ON secondary_jbox WHEN %s > 0 SEVERITY general KIND damp;\n"
    sign_in(b)
    b.visit(f"{URL}/rules")
    expect(b.text("textarea"), before)
    b.fill(text=rule % "leak9")
    b.follow("[value=save]")
    assert "leak9" in b.text(".problem")
    expect(b.text("textarea"), rule % "leak9")
    expect(b.run("return document.querySelector('textarea').selectionStart"), len("-- <b>\n"))
    b.fill(text=rule % "leak1")
    b.follow("[value=try]")
    expect(b.texts("#trial td[data-column=device]"), ["SJ2-3"])
    expect(Path("faults.sql").read_text(), before)
    b.follow("[value=save]")
    assert "Saved" in b.text(".success")
    expect(Path("faults.sql").read_bytes(), (rule % "leak1").encode())


def awkward_names(b: Browser) -> None:
    store_leaks(NAMES)
    sign_in(b)
    for page, selector in (
        ("", ".alarm h3 .name"),
        ("history?stream=csv&device=", "td[data-column=device]"),
        ("faults?kind=leak", ".faults .name"),
    ):
        b.visit(f"{URL}/{page}")
        expect(set(NAMES) - set(b.texts(selector)), set())
        expect(b.texts("main script, main i"), [])
    in_csv = {row["device"] for row in download(b, ".filters .button")}
    expect(in_csv, {*NAMES[:-1], "'=1+1", "SJ2-3"})
    b.visit(f"{URL}/statistics")
    assert NAMES[0] in b.texts(".wide text")
    expect(b.texts("main script"), [])

    api = {"Authorization": f"Bearer {PASSWORD}", "Content-Type": "application/json"}
    for name in NAMES:
        expect(post("/api/v1/devices", json.dumps({"name": name}), api).status, 200)
    b.visit(f"{URL}/devices/edit?device={quote(NAMES[3])}")
    b.fill(parent=NAMES[1], port="many")
    b.follow("main .primary")
    assert "port" in b.text(".problem")
    b.fill(port="3")
    b.follow("main .primary")
    expect(b.texts(".identity .name"), [NAMES[1], NAMES[3]])
    assert "port3" in b.texts(".facts div")
    b.follow(".identity .button")
    b.click("summary")
    b.follow(".danger")
    expect(set(NAMES) - set(b.texts("td .name")), set())
    expect(b.text("tbody").count("not registered"), 1)


def live(b: Browser) -> None:
    def shown() -> str:
        return str(b.run("return document.querySelector('header').innerText"))

    sign_in(b)
    b.visit(URL)
    assert "No live data" in shown()
    b.command(f"element/{b.element('.alarm [name=note]')}/value", text="ship")
    b.run("document.querySelector('#plant').isKept = true")
    store_leaks(["SJ1-1"], "--live")
    eventually(lambda: "leak at SJ1-1" in b.texts(".alarm h3 span"), "the new leak")
    expect(b.texts(".node.system .label"), ["SJ1-1", "SJ2-3"])
    assert b.run("return document.querySelector('#plant').isKept")
    typing = "const e = document.activeElement; return [e.value, e.closest('.alarm').innerText]"
    note, alarm = b.run(typing)
    expect((note, "leak at SJ2-3" in alarm), ("ship", True))
    assert "Live" in shown() and "No live data" not in shown()

    console = int(os.environ["CONSOLE"])
    os.kill(console, signal.SIGSTOP)
    try:
        eventually(lambda: "out of date" in shown(), "the warning")
        assert "Live" not in shown()
    finally:
        os.kill(console, signal.SIGCONT)
    eventually(lambda: "out of date" not in shown(), "the recovery")


def main() -> None:
    port = int(os.environ["DRIVER_PORT"])
    if sys.argv[1] == "start":
        print(Browser.start(port).session)
        return
    b = Browser(port, os.environ["SESSION"])
    if sys.argv[1] == "quit":
        b.quit()
        return
    steps = {f.__name__: f for f in (front_page, phone, faults, rules, awkward_names, live)}
    try:
        steps[sys.argv[1]](b)
        expect(b.errors(), [])
    finally:
        b.devtools("Emulation.setScriptExecutionDisabled", value=False)


if __name__ == "__main__":
    main()
