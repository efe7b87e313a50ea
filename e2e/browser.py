"""Opens explorer.html in headless Chromium, and keeps what the page logs and requests."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from harness import TIMEOUT
from selenium.webdriver import ActionChains, Chrome, ChromeOptions, ChromeService
from selenium.webdriver.common.by import By

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--remote-debugging-pipe",
    # The browser itself must not reach for the network either.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# The first look is put off until a change of the fragment has been announced to the page.
_SETTLED = """
const done = arguments[0];
const look = () => document.getElementById('main').ariaBusy === 'false' ? done() : setTimeout(look, 5);
setTimeout(look);
"""


def _program(name: str) -> str:
    path = shutil.which(name)
    assert path, f"{name} is not on PATH; install Debian's chromium and chromium-driver"
    return path


class Browser:
    """Each action returns once the page has drawn its result."""

    def __init__(self) -> None:
        options = ChromeOptions()
        options.binary_location = _program("chromium")
        for flag in _FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):  # the sandbox refuses root
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = Chrome(options, ChromeService(_program("chromedriver")))
        self.driver.set_script_timeout(TIMEOUT)
        self.resize(1440, 900)

    def resize(self, width: int, height: int) -> None:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def prefer(self, scheme: str) -> None:
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def settle(self) -> None:
        self.driver.execute_async_script(_SETTLED)

    def open(self, page: Path | str, fragment: str = "") -> None:
        """Opens a file or a URL."""
        self.driver.get("about:blank")  # or another fragment of the same page would not load it anew
        self.driver.get(f"{page if isinstance(page, str) else page.as_uri()}#{fragment}")
        self.settle()

    def reload(self) -> None:
        self.driver.refresh()
        self.settle()

    def back(self) -> None:
        self.driver.back()
        self.settle()

    def click(self, selector: str, text: str = "") -> None:
        """Clicks the first element that has the text."""
        self.driver.find_elements(By.CSS_SELECTOR, selector)[
            next(i for i, shown in enumerate(self.texts(selector)) if text in shown)
        ].click()
        self.settle()

    def press(self, *keys: str) -> None:
        for key in keys:
            ActionChains(self.driver).send_keys(key).perform()
            self.settle()

    def evaluate(self, expression: str, *arguments: object) -> Any:
        return self.driver.execute_script(f"return {expression}", *arguments)

    def each(self, selector: str, expression: str) -> list[Any]:
        """Evaluates an expression for each element e that the selector finds."""
        return list(self.evaluate(f"[...document.querySelectorAll(arguments[0])].map((e) => {expression})", selector))

    def texts(self, selector: str) -> list[str]:
        return self.each(selector, "e.textContent")

    def text(self, selector: str) -> str:
        [only] = self.texts(selector)
        return only

    def facts(self, scope: str) -> dict[str, str]:
        return dict(zip(self.texts(f"{scope} dt"), self.texts(f"{scope} dd"), strict=True))

    def console(self) -> list[str]:
        """Returns the messages since the last call."""
        return [entry["message"] for entry in self._log("browser")]

    def requests(self) -> list[str]:
        """Returns the URLs requested since the last call."""
        events = (json.loads(entry["message"])["message"] for entry in self._log("performance"))
        return [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]

    def _log(self, name: str) -> list[Any]:
        return list(self.driver.execute("getLog", {"type": name})["value"])
