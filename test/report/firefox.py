"""Headless Firefox over WebDriver BiDi. Playwright needs commands that Debian's Firefox lacks."""

import asyncio
import contextlib
import itertools
import json
import os
import subprocess

from tornado.websocket import websocket_connect

QUIET = {
    "app.normandy.enabled": False,
    "app.update.auto": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}
LISTENING = "WebDriver BiDi listening on "


class Tab:
    """`complaints` has what the page logged or threw."""

    def __init__(self, runner, socket):
        self._runner, self._socket, self._ids = runner, socket, itertools.count()
        self.complaints = []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.getTree")["contexts"][0]["context"]

    def send(self, method, **params):
        async def exchange():
            message = {"id": next(self._ids), "method": method, "params": params}
            await self._socket.write_message(json.dumps(message))
            while (answer := json.loads(await self._socket.read_message()))["type"] == "event":
                self.complaints.append(answer["params"]["text"])
            assert answer["type"] == "success", answer
            return answer["result"]

        return self._runner.run(asyncio.wait_for(exchange(), 120))

    def open(self, address):
        self.send("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def evaluate(self, expression):
        target = {"context": self.context}
        found = self.send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert found["type"] == "success", found
        return found["result"].get("value")

    def text_of(self, selector):
        """Once it is there."""
        return self.evaluate(f"""new Promise(function look(done) {{
            const found = document.querySelector({json.dumps(selector)});
            found ? done(found.innerText) : setTimeout(look, 20, done);
        }})""")

    def click(self, selector):
        """With the mouse, so that it misses what is covered or has no size."""
        x, y = json.loads(
            self.evaluate(f"""{{
            const found = document.querySelector({json.dumps(selector)});
            found.scrollIntoView({{ block: "center" }});
            const {{ x, y, width, height }} = found.getClientRects()[0];
            JSON.stringify([x + width / 2, y + height / 2].map(Math.round));
        }}""")
        )
        presses = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        steps = [{"type": "pointerMove", "x": x, "y": y}, *presses]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        self.send("input.performActions", context=self.context, actions=[mouse])


@contextlib.contextmanager
def firefox_tab(program, profile):
    profile.mkdir()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(to)});\n" for name, to in QUIET.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile]
    with (
        subprocess.Popen(
            [*command, "--remote-debugging-port", "0", "about:blank"],
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"HOME": str(profile), "MOZ_CRASHREPORTER_DISABLE": "1"},
        ) as process,
        asyncio.Runner() as runner,
    ):
        try:
            line = next(line for line in process.stderr if line.startswith(LISTENING))

            async def connect():
                return await websocket_connect(f"{line.removeprefix(LISTENING).strip()}/session")

            socket = runner.run(connect())
            with contextlib.closing(socket):
                yield Tab(runner, socket)
        finally:
            process.terminate()
