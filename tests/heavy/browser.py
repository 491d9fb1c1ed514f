"""Drives Chromium by its DevTools protocol, over a pair of pipes."""

import base64
import contextlib
import json
import os
import select
import shutil
import signal
import subprocess

from harness import wait_until

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]
PATIENCE_SECONDS = 120
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
CONTROL, SHIFT = 2, 8


class Browser:
    def __init__(self, commands, answers):
        self.commands = commands
        self.answers = answers
        self.unread = bytearray()
        self.last_id = 0
        self.events = []

    def receive(self):
        while (end := self.unread.find(0)) < 0:
            assert select.select([self.answers], [], [], PATIENCE_SECONDS)[0], "Chromium does not answer"
            chunk = os.read(self.answers, 1 << 20)
            assert chunk, "Chromium has gone"
            self.unread += chunk
        message = json.loads(self.unread[:end])
        del self.unread[: end + 1]
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, session=None, **params):
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": params} | ({"sessionId": session} if session else {})
        os.write(self.commands, json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in message, f"{method}: {message['error']}"
        return message["result"]


@contextlib.contextmanager
def start_browser(profile_folder):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "there is no chromium on the PATH"
    flags = [*FLAGS, f"--user-data-dir={profile_folder}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    (their_commands, commands), (answers, their_answers) = os.pipe(), os.pipe()
    # It takes the pipes as descriptors 3 and 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags]
    options = {"env": {**os.environ, "HOME": str(profile_folder)}, "start_new_session": True}
    with subprocess.Popen(command, stdin=their_commands, stdout=their_answers, **options) as process:
        os.close(their_commands)
        os.close(their_answers)
        try:
            yield Browser(commands, answers)
        finally:
            # It tidies up and ends when its pipes close.
            os.close(commands)
            os.close(answers)
            try:
                process.wait(timeout=10)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)


class Tab:
    """One page, used as a person would: with real clicks and keys."""

    def __init__(self, browser, path, fragment="", width=1280, height=900, scheme="light", scale=1):
        self.browser = browser
        self.url = path.resolve().as_uri()
        self.target = browser.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = browser.call("Target.attachToTarget", targetId=self.target, flatten=True)["sessionId"]
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Page.setLifecycleEventsEnabled", enabled=True)
        loader = self.call("Page.navigate", url=self.url + fragment)["loaderId"]
        while not any((e["loaderId"], e["name"]) == (loader, "load") for e in self.events("Page.lifecycleEvent")):
            browser.receive()
        self.settle()

    def call(self, method, **params):
        return self.browser.call(method, self.session, **params)

    def events(self, method):
        ours = (event for event in self.browser.events if event.get("sessionId") == self.session)
        return [event["params"] for event in ours if event["method"] == method]

    def close(self):
        self.browser.call("Target.closeTarget", targetId=self.target)

    def troubles(self):
        """Whatever reached the console, opened a dialog, or was fetched."""
        self.settle()
        methods = [
            "Runtime.exceptionThrown",
            "Runtime.consoleAPICalled",
            "Log.entryAdded",
            "Page.javascriptDialogOpening",
        ]
        urls = [event["request"]["url"] for event in self.events("Network.requestWillBeSent")]
        assert self.url in urls
        fetched = [url for url in urls if url not in (self.url, "data:,")]
        return [event for method in methods for event in self.events(method)] + fetched

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer["result"].get("description")
        return answer["result"].get("value")

    def settle(self):
        self.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def wait_for(self, condition):
        wait_until(lambda: self.evaluate(f"Boolean({condition})"), PATIENCE_SECONDS)
        self.settle()

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((e) => e.textContent)")

    def text(self, selector):
        [text] = self.texts(selector)
        return text

    def on(self, selector, function, containing=""):
        """Calls a JavaScript function with the first element that matches and holds the text."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"({function})({found}.find((e) => e.textContent.includes({json.dumps(containing)})))")

    def box(self, selector, containing=""):
        script = "(e) => (e.scrollIntoView({block: 'nearest'}), e.getBoundingClientRect().toJSON())"
        return self.on(selector, script, containing)

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def hover(self, x, y):
        self.mouse("mouseMoved", x, y)
        self.settle()

    def drag(self, x, y, to_x):
        self.mouse("mousePressed", x, y, button="left", clickCount=1)
        self.mouse("mouseMoved", to_x, y, button="left", buttons=1)
        self.mouse("mouseReleased", to_x, y, button="left", clickCount=1)
        self.settle()

    def click(self, selector, containing=""):
        box = self.box(selector, containing)
        x = box["x"] + box["width"] / 2
        self.drag(x, box["y"] + box["height"] / 2, x)

    def press(self, *keys, modifiers=0):
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0), "modifiers": modifiers}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)
        self.settle()

    def screenshot(self, path, height=None):
        width, whole = self.evaluate("[innerWidth, document.documentElement.scrollHeight]")
        clip = {"x": 0, "y": 0, "width": width, "height": height or whole, "scale": 1}
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot", clip=clip)["data"]))
