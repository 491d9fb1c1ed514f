"""Drives Chromium by its DevTools protocol, or Firefox by WebDriver BiDi, over a pair of pipes and with no network."""

import base64
import contextlib
import json
import os
import pathlib
import select
import shutil
import signal
import subprocess
import sys

from harness import wait_until

CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--hide-scrollbars",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]
PATIENCE_SECONDS = 120
APART = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
# For each key with a name, its code in Chromium and its character in WebDriver.
KEYS = {
    "Tab": (9, "\ue004"),
    "Enter": (13, "\ue006"),
    "Shift": (16, "\ue008"),
    "Control": (17, "\ue009"),
    "Escape": (27, "\ue00c"),
    "ArrowLeft": (37, "\ue012"),
    "ArrowUp": (38, "\ue013"),
    "ArrowRight": (39, "\ue014"),
    "ArrowDown": (40, "\ue015"),
}


class Browser:
    def __init__(self, commands, answers, tab_class):
        self.tab_class = tab_class
        self.commands = commands
        self.answers = answers
        self.unread = bytearray()
        self.last_id = 0
        self.events = []

    def receive(self):
        while (end := self.unread.find(0)) < 0:
            assert select.select([self.answers], [], [], PATIENCE_SECONDS)[0], "the browser does not answer"
            chunk = os.read(self.answers, 1 << 20)
            assert chunk, "the browser has gone"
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
        assert "error" not in message, f"{method}: {message}"
        return message["result"]

    def open(self, path, fragment="", width=1280, height=900):
        return self.tab_class(self, path, fragment, width, height)


def browser_command(name, profile_folder):
    programs = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox-esr", "firefox"]}[name]
    program = next(filter(None, map(shutil.which, programs)), None)
    assert program, f"there is no {name} on the PATH"
    if name == "firefox":
        return [
            *APART,
            sys.executable,
            "-B",
            pathlib.Path(__file__).with_name("firefox_pipe.py"),
            program,
            profile_folder,
        ]
    # Where namespaces are refused, its flags still keep Chromium from resolving any name.
    apart = APART if subprocess.run([*APART, "true"], capture_output=True).returncode == 0 else []
    as_root = ["--no-sandbox"] if apart or os.geteuid() == 0 else []
    # It takes the pipes as descriptors 3 and 4.
    shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    return [*apart, *shell, program, *CHROMIUM_FLAGS, f"--user-data-dir={profile_folder}", *as_root]


@contextlib.contextmanager
def start_browser(profile_folder, name="chromium"):
    command = browser_command(name, profile_folder)
    (their_commands, commands), (answers, their_answers) = os.pipe(), os.pipe()
    options = {"env": {**os.environ, "HOME": str(profile_folder)}, "start_new_session": True}
    with subprocess.Popen(command, stdin=their_commands, stdout=their_answers, **options) as process:
        os.close(their_commands)
        os.close(their_answers)
        try:
            browser = Browser(commands, answers, FirefoxTab if name == "firefox" else ChromiumTab)
            if name == "firefox":
                browser.call("session.new", capabilities={})
                browser.call("session.subscribe", events=[*FirefoxTab.TROUBLES, "network.beforeRequestSent"])
            yield browser
        finally:
            # It tidies up and ends when its pipes close.
            os.close(commands)
            os.close(answers)
            try:
                process.wait(timeout=10)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)


class Tab:
    """One page, used as a person would: with real clicks and keys. Each browser's class sends them in its own way."""

    def __init__(self, browser, path, fragment, width, height):
        self.browser = browser
        self.url = path.resolve().as_uri()
        self.width = width
        self.create(width, height)
        self.load(self.url + fragment)
        self.settle()

    def troubles(self):
        """Whatever reached the console, opened a dialog, or was fetched."""
        self.settle()
        fetched = [url for url in self.requests() if not url.startswith((self.url, "data:"))]
        return [event for method in self.TROUBLES for event in self.events(method)] + fetched

    def evaluate(self, expression):
        return json.loads(self.run_script(f"(async () => JSON.stringify((await ({expression})) ?? null))()"))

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

    def hover(self, x, y):
        self.point([("move", x, y)])
        self.settle()

    def drag(self, x, y, to_x):
        self.point([("move", x, y), ("down", x, y), ("move", to_x, y), ("up", to_x, y)])
        self.settle()

    def double_click(self, x, y):
        self.point([("move", x, y), *[("down", x, y), ("up", x, y)] * 2])
        self.settle()

    def click(self, selector, containing=""):
        box = self.box(selector, containing)
        x = box["x"] + box["width"] / 2
        self.drag(x, box["y"] + box["height"] / 2, x)

    def press(self, *keys, holding=None):
        for key in keys:
            self.type_key(key, holding)
        self.settle()

    def reload(self):
        self.load(None)
        self.settle()

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.capture()["data"]))


class ChromiumTab(Tab):
    TROUBLES = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening")

    def create(self, width, height):
        self.target = self.browser.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.browser.call("Target.attachToTarget", targetId=self.target, flatten=True)["sessionId"]
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def call(self, method, **params):
        return self.browser.call(method, self.session, **params)

    def events(self, method):
        ours = (event for event in self.browser.events if event.get("sessionId") == self.session)
        return [event["params"] for event in ours if event["method"] == method]

    def requests(self):
        urls = [event["request"]["url"] for event in self.events("Network.requestWillBeSent")]
        assert self.url in urls
        return urls

    def load(self, url):
        """With no address, it loads the same again."""
        loads = len(self.events("Page.loadEventFired"))
        if url:
            self.call("Page.setLifecycleEventsEnabled", enabled=True)
            wanted = (self.call("Page.navigate", url=url)["loaderId"], "load")
            while wanted not in ((event["loaderId"], event["name"]) for event in self.events("Page.lifecycleEvent")):
                self.browser.receive()
        else:
            self.call("Page.reload")
            while len(self.events("Page.loadEventFired")) == loads:
                self.browser.receive()

    def close(self):
        self.browser.call("Target.closeTarget", targetId=self.target)

    def run_script(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer["result"].get("description")
        return answer["result"]["value"]

    def point(self, steps):
        clicks, is_down = 0, False
        for step, x, y in steps:
            clicks += step == "down"
            is_down = is_down if step == "move" else step == "down"
            kind = {"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased"}[step]
            button = {"button": "left", "buttons": int(is_down), "clickCount": clicks} if clicks else {}
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **button)

    def zoom_by_wheel(self, x, y, px):
        self.call("Input.dispatchMouseEvent", type="mouseWheel", x=x, y=y, deltaX=0, deltaY=px, modifiers=2)

    def type_key(self, key, holding):
        text = "\r" if key == "Enter" else key if len(key) == 1 else ""
        modifiers = {None: 0, "Control": 2, "Shift": 8}[holding]
        event = {"key": key, "windowsVirtualKeyCode": KEYS.get(key, [0])[0], "modifiers": modifiers}
        self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
        self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def capture(self):
        self.evaluate("scrollTo(0, 0)")
        width, height = self.evaluate("[innerWidth, document.documentElement.scrollHeight]")
        return self.call(
            "Page.captureScreenshot",
            captureBeyondViewport=True,
            clip={"x": 0, "y": 0, "width": width, "height": height, "scale": 1},
        )


class FirefoxTab(Tab):
    TROUBLES = ("log.entryAdded", "browsingContext.userPromptOpened")

    def create(self, width, height):
        self.context = self.browser.call("browsingContext.create", type="tab")["context"]
        self.call("browsingContext.setViewport", viewport={"width": width, "height": height})

    def call(self, method, **params):
        return self.browser.call(method, context=self.context, **params)

    def events(self, method):
        events = (event["params"] for event in self.browser.events if event["method"] == method)
        return [event for event in events if event.get("source", event).get("context") == self.context]

    def requests(self):
        return [event["request"]["url"] for event in self.events("network.beforeRequestSent")]

    def load(self, url):
        if url:
            self.call("browsingContext.navigate", url=url, wait="complete")
        else:
            self.call("browsingContext.reload", wait="complete")

    def close(self):
        self.call("browsingContext.close")

    def run_script(self, expression):
        target = {"context": self.context}
        answer = self.browser.call("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return answer["result"]["value"]

    def perform(self, kind, actions):
        self.call("input.performActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    @contextlib.contextmanager
    def holding(self, key):
        if key:
            self.perform("key", [{"type": "keyDown", "value": KEYS[key][1]}])
        yield
        if key:
            self.perform("key", [{"type": "keyUp", "value": KEYS[key][1]}])

    def point(self, steps):
        kinds = {"move": "pointerMove", "down": "pointerDown", "up": "pointerUp"}
        # This forgets the last click, so that two separate ones are never taken for a double one.
        self.call("input.releaseActions")
        self.perform("pointer", [{"type": kinds[step], "button": 0, "x": x, "y": y} for step, x, y in steps])

    def zoom_by_wheel(self, x, y, px):
        with self.holding("Control"):
            self.perform("wheel", [{"type": "scroll", "x": round(x), "y": round(y), "deltaX": 0, "deltaY": px}])

    def type_key(self, key, holding):
        value = KEYS[key][1] if key in KEYS else key
        with self.holding(holding):
            self.perform("key", [{"type": "keyDown", "value": value}, {"type": "keyUp", "value": value}])

    def capture(self):
        return self.call("browsingContext.captureScreenshot", origin="document")
