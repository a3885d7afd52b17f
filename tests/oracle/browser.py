"""Headless Chromium, driven through chromedriver by the WebDriver protocol."""

from __future__ import annotations

import base64
import http.client
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"

# It can reach loopback and nothing else. Its sandbox is off, as it does not start in containers.
ARGUMENTS = [
    "--headless=new",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--hide-scrollbars",
    # Fewer processes, for less CPU.
    "--renderer-process-limit=1",
    "--disable-site-isolation-trials",
    "--disable-software-rasterizer",
    "--disable-features=BackForwardCache,RenderDocument,SpareRendererForSitePerProcess,"
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,AutofillServerCommunication",
]


class BrowserError(Exception):
    pass


def call(port: int, method: str, path: str, body: object = None) -> Any:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request(method, path, None if body is None else json.dumps(body))
    response = connection.getresponse()
    value = json.load(response)["value"]
    connection.close()
    if response.status != 200:
        raise BrowserError(value["message"])
    return value


def eventually(condition: Callable[[], object], what: str) -> None:
    for _ in range(300):
        if condition():
            return
        time.sleep(0.2)
    raise AssertionError(f"never happened: {what}")


@dataclass(frozen=True)
class Browser:
    """A session of the chromedriver on `port`."""

    port: int
    session: str

    @staticmethod
    def start(port: int) -> Browser:
        wanted = {
            "goog:chromeOptions": {"args": ARGUMENTS},
            "goog:loggingPrefs": {"browser": "SEVERE"},
        }
        reply = call(port, "POST", "/session", {"capabilities": {"alwaysMatch": wanted}})
        return Browser(port, reply["sessionId"])

    def quit(self) -> None:
        call(self.port, "DELETE", f"/session/{self.session}")

    def command(self, path: str, **body: object) -> Any:
        return call(self.port, "POST", f"/session/{self.session}/{path}", body)

    def devtools(self, name: str, /, **params: object) -> Any:
        return self.command("goog/cdp/execute", cmd=name, params=params)

    def run(self, script: str, *arguments: object) -> Any:
        return self.command("execute/sync", script=script, args=arguments)

    def visit(self, url: str) -> None:
        self.command("url", url=url)

    def resize(self, width: int, height: int) -> None:
        self.devtools(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def texts(self, selector: str) -> list[str]:
        """The text of each element that matches."""
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return list(self.run(script, selector))

    def text(self, selector: str) -> str:
        return " ".join(self.texts(selector))

    def element(self, selector: str) -> str:
        return str(self.command("element", using="css selector", value=selector)[ELEMENT])

    def click(self, selector: str) -> None:
        self.command(f"element/{self.element(selector)}/click")

    def follow(self, selector: str) -> None:
        """Clicks, and waits for the next page."""
        self.run("window.isFormer = true")
        self.click(selector)
        loaded = "return !window.isFormer && document.readyState == 'complete'"
        eventually(lambda: self.run(loaded), f"a page after {selector}")

    def fill(self, **fields: str) -> None:
        for name, value in fields.items():
            self.run("document.querySelector(arguments[0]).value = arguments[1]",
                     f"main [name={name}]", value)

    def errors(self) -> list[str]:
        """What scripts and the content security policy have complained of since the last call."""
        entries = self.command("se/log", type="browser")
        return [e["message"] for e in entries if e["source"] != "network"]

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.devtools("Page.captureScreenshot")["data"]))
