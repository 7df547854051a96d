"""Chromium and Firefox behind one small client of WebDriver BiDi."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from shutil import which

import pytest
from websockets.sync.client import connect

KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Escape": "\ue00c", "PageDown": "\ue00f"}
KEYS |= {"Home": "\ue011", "Left": "\ue012", "Up": "\ue013", "Right": "\ue014", "Down": "\ue015"}
_CHROMIUM = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
    *("--host-resolver-rules=MAP * ^NOTFOUND", "--remote-debugging-pipe"),
    *["--no-sandbox"] * (os.geteuid() == 0),
]
# Under remote control Firefox already turns off its updates, telemetry and other services.
_FIREFOX = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtabpage.enabled": False,
}
_SETTLED = """new Promise((done) => {
    const look = () => document.querySelector("[aria-busy=true]") ? setTimeout(look, 5) : done();
    requestAnimationFrame(() => setTimeout(look));
})"""


@contextmanager
def started(engine, profile):
    programs = {"chromium": ["chromium", "chromedriver"], "firefox": ["firefox-esr"]}[engine]
    paths = [which(name) or which(name.removesuffix("-esr")) for name in programs]
    if not all(paths):
        pytest.skip(f"this needs {' and '.join(programs)} on the path")
    if engine == "firefox":
        prefs = (f'user_pref("{name}", {json.dumps(value)});' for name, value in _FIREFOX.items())
        (profile / "user.js").write_text("\n".join(prefs))
        command = [*paths, "--headless", "--profile", profile, "--remote-debugging-port=0"]
        wishes = {}
    else:
        command, arguments = [paths[1], "--port=0"], [*_CHROMIUM, f"--user-data-dir={profile}"]
        wishes = {"goog:chromeOptions": {"binary": paths[0], "args": arguments}}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, start_new_session=True, **output) as process:
        try:
            ports = (
                re.search(r"(?:ws://127.0.0.1:|fully on port )(\d+)", s) for s in process.stdout
            )
            url = f"ws://127.0.0.1:{next(filter(None, ports))[1]}/session"
            with connect(url, max_size=None, proxy=None, ping_interval=None) as connection:
                yield Browser(connection, wishes)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


class Browser:
    """Places are (x, y) in the window. Script errors and dialogs are gathered in `faults`."""

    def __init__(self, connection, wishes):
        self._connection, self.faults = connection, []
        self.send("session.new", capabilities={"alwaysMatch": wishes})
        self.send(
            "session.subscribe", events=["log.entryAdded", "browsingContext.userPromptOpened"]
        )
        self._context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self._connection.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (reply := json.loads(self._connection.recv(120)))["type"] == "event":
            self.faults.append(reply["params"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def do(self, method, **params):
        result = self.send(method, context=self._context, **params)
        self.js(_SETTLED)
        return result

    def js(self, expression):
        code = f"(async ($) => JSON.stringify(await ({expression}) ?? null))"
        code += "((selector) => document.querySelector(selector))"
        target = {"context": self._context}
        reply = self.send("script.evaluate", expression=code, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def open(self, path, width=900, height=600):
        self.resize(width, height)
        self.go(path.as_uri())

    def go(self, url):
        self.do("browsingContext.navigate", url=url, wait="complete")

    def resize(self, width, height):
        self.do("browsingContext.setViewport", viewport={"width": width, "height": height})

    def back(self):
        has_left = f"location.href !== {self.js('location.href')!r}"
        self.send("browsingContext.traverseHistory", context=self._context, delta=-1)
        for _ in range(600):  # Chromium answers before the page has changed.
            with suppress(AssertionError):
                if self.js(f"{has_left} && document.readyState === 'complete'"):
                    return self.js(_SETTLED)
            time.sleep(0.05)
        return pytest.fail("Back led nowhere")

    def text(self, selector):
        """What is shown of an element, or None."""
        return self.js(
            f"((e) => e?.checkVisibility() ? e.innerText || e.value || '' : null)($({selector!r}))"
        )

    def box(self, selector):
        return self.js(f"$({selector!r}).getBoundingClientRect()")

    def point(self, *strokes, kind="mouse", press=False):
        """Move a pointer through each list of places, all at once."""
        sources = []
        for number, places in enumerate(strokes):
            first, *rest = (
                {"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in places
            )
            down, up = ([{"type": f"pointer{way}", "button": 0}] * press for way in ("Down", "Up"))
            source = {
                "type": "pointer",
                "id": f"{kind}{number}",
                "parameters": {"pointerType": kind},
            }
            sources.append(source | {"actions": [first, *down, *rest, *up]})
        self.do("input.performActions", actions=sources)

    def click(self, selector, kind="mouse"):
        self.js(f"$({selector!r}).scrollIntoView({{block: 'nearest'}})")
        box = self.box(selector)
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.point([middle], kind=kind, press=True)

    def scroll(self, place, amount):
        x, y = map(round, place)
        turn = {"type": "scroll", "x": x, "y": y, "deltaX": 0, "deltaY": amount}
        self.do("input.performActions", actions=[{"type": "wheel", "id": "w", "actions": [turn]}])

    def press(self, *words, at=None):
        """Type text and named keys, into the element `at` if one is given."""
        if at:
            self.js(f"[document.activeElement.blur(), $({at!r}).focus(), $({at!r}).select?.()]")
        keys = "".join(KEYS.get(word, word) for word in words)
        strokes = [{"type": f"key{way}", "value": key} for key in keys for way in ("Down", "Up")]
        self.do("input.performActions", actions=[{"type": "key", "id": "k", "actions": strokes}])
