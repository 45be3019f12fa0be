"""A headless Chromium, driven over its debugging pipe with a real mouse and keyboard."""

import fcntl
import json
import os
import shutil
import subprocess

import pytest

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"),
                                    reason="chromium is not installed")


class Browser:
    def __init__(self, profile):
        (theirs_in, ours_out), (ours_in, theirs_out) = os.pipe(), os.pipe()

        def as_descriptors_3_and_4():
            copies = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (theirs_in, theirs_out)]
            for number, copy in enumerate(copies, 3):
                os.dup2(copy, number)

        self.process = subprocess.Popen(
            ["timeout", "300", "chromium", "--headless", "--no-sandbox", "--disable-gpu",
             "--remote-debugging-pipe", "--disable-background-networking", "--no-first-run",
             "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND",
             f"--user-data-dir={profile}"],
            stderr=subprocess.DEVNULL, close_fds=False, preexec_fn=as_descriptors_3_and_4)
        os.close(theirs_in)
        os.close(theirs_out)
        self.requests, self.replies = open(ours_out, "wb"), open(ours_in, "rb", buffering=0)
        self.unread, self.count, self.session = b"", 0, {}
        self.errors, self.answer, self.loads = [], "", 0
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Page.enable")
        self.call("Runtime.enable")
        self.resize(1200, 800)

    def send(self, method, **params):
        self.count += 1
        request = {"id": self.count, "method": method, "params": params, **self.session}
        self.requests.write(json.dumps(request).encode() + b"\0")
        self.requests.flush()
        return self.count

    def receive(self):
        while b"\0" not in self.unread:
            piece = self.replies.read(1 << 20)
            assert piece, "Chromium has gone"
            self.unread += piece
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if message.get("method") == "Page.javascriptDialogOpening":
            if message["params"]["type"] != "prompt":
                self.errors.append(message)
            self.send("Page.handleJavaScriptDialog", accept=True, promptText=self.answer)
        elif message.get("method") == "Runtime.exceptionThrown":
            self.errors.append(message)
        self.loads += message.get("method") == "Page.loadEventFired"
        return message

    def call(self, method, **params):
        number = self.send(method, **params)
        while (message := self.receive()).get("id") != number:
            pass
        return message["result"]

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def open(self, url):
        loads = self.loads
        self.call("Page.navigate", url=url)
        while self.loads == loads:
            self.receive()

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def point_at(self, element, click=False):
        """`element` is an expression for one that is in the window."""
        box = self.evaluate(f"{element}.getBoundingClientRect().toJSON()")
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        for kind in ("mousePressed", "mouseReleased") * click:
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def press(self, key, text=""):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text)

    def close(self):
        self.session = {}
        self.send("Browser.close")
        self.process.wait()
        self.requests.close()
        self.replies.close()
