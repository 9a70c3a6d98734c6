"""Drives the Chromium that is on PATH. Nothing is downloaded, and pages come from files."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

DESKTOP, PHONE = (1100, 700), (390, 664)

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)

# True if nothing clips or covers the element: a point just inside each of its edges hits it.
_IS_IN_SIGHT = """
const box = arguments[0].getBoundingClientRect();
const [x, y] = [(box.left + box.right) / 2, (box.top + box.bottom) / 2];
return [[x, box.top + 2], [x, box.bottom - 2], [box.left + 2, y], [box.right - 2, y]].every(
  (point) => arguments[0].contains(document.elementFromPoint(...point)));
"""


def _program(name):
    path = shutil.which(name)
    assert path, f"{name} is not on PATH"
    return path


class Chromium(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = _program("chromium")
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        for flag in _FLAGS.split() + ["--no-sandbox"] * is_root:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        super().__init__(options, webdriver.ChromeService(_program("chromedriver")))

    def open(self, path, fragment="", size=DESKTOP):
        self.get("about:blank")  # A change of fragment alone would not load the page again.
        self.resize(size)
        self.get(path.as_uri() + fragment)
        # A resize event comes just before the next frame. One that came later would replace elements that a test holds.
        self.execute_async_script("requestAnimationFrame(arguments[0])")

    def resize(self, size):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def is_in_sight(self, element):
        return self.execute_script(_IS_IN_SIGHT, element)

    def wait_until(self, condition):
        WebDriverWait(self, timeout=30, poll_frequency=0.05).until(lambda _: condition())
