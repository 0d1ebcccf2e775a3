"""Headless Chromium, driven with real mouse and key events through its DevTools pipe. It reaches no network."""

import json
import os
import select
import shutil
import subprocess
import time
from itertools import count, product

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
OPTIONS = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-quic"]
OPTIONS += ["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
OPTIONS += ["--no-sandbox"]  # The sandbox does not start as root, or on Ubuntu 24.04 as on GitHub's runners.
PATIENCE = 60


class Browser:
    """It keeps its profile and its downloads in `folder`. `errors` are the exceptions that a page's script raised."""

    def __init__(self, folder):
        self.downloads, self.errors, self._numbers, self._unread = folder / "downloads", [], count(1), b""
        # Under this preference Chromium numbers a download whose name is taken. Under DevTools' own it overwrites.
        preferences = {"download": {"default_directory": str(self.downloads)}}
        preferences["profile"] = {"default_content_setting_values": {"automatic_downloads": 1}}
        (folder / "user/Default").mkdir(parents=True)
        (folder / "user/Default/Preferences").write_text(json.dumps(preferences))
        # Chromium reads commands from descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", CHROMIUM, *OPTIONS]
        command += [f"--user-data-dir={folder}/user", "--remote-debugging-pipe", "--window-size=1280,900"]
        self._process, self._session = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE), {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Page.enable")
        self.call("Runtime.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._session = {}
        self._send("Browser.close")
        try:
            self._process.communicate(timeout=PATIENCE)
        finally:
            self._process.kill()

    def call(self, method, **parameters):
        number = self._send(method, **parameters)
        answer = self._wait(lambda message: message.get("id") == number)
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, page):
        self._send("Page.navigate", url=page.resolve().as_uri())
        self._wait(lambda message: message.get("method") == "Page.loadEventFired")

    def reload(self):
        self._send("Page.reload")
        self._wait(lambda message: message.get("method") == "Page.loadEventFired")

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def value(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(each => each.textContent)")

    def click(self, selector, times=1):
        x, y = self.value(f"""{{
            const element = document.querySelector({json.dumps(selector)});
            element.scrollIntoView({{block: "center"}});
            const box = element.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2];
        }}""")
        for number, kind in product(range(1, times + 1), ("mousePressed", "mouseReleased")):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=number)

    def press(self, *keys):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key if len(key) == 1 else "")
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def downloaded(self, name):
        """Chromium gives a download its name only once it is complete."""
        deadline, file = time.monotonic() + PATIENCE, self.downloads / name
        while not (file.exists() and file.stat().st_size):
            assert time.monotonic() < deadline, f"{name} was not downloaded."
            time.sleep(0.05)
        return file

    def _send(self, method, **parameters):
        message = {"id": next(self._numbers), "method": method, "params": parameters} | self._session
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        return message["id"]

    def _wait(self, wanted):
        while True:
            while b"\0" not in self._unread:
                assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium does not answer."
                chunk = os.read(self._process.stdout.fileno(), 1 << 20)
                assert chunk, "Chromium has stopped."
                self._unread += chunk
            text, _, self._unread = self._unread.partition(b"\0")
            if (message := json.loads(text)).get("method") == "Runtime.exceptionThrown":
                self.errors.append(message["params"])
            if wanted(message):
                return message
