"""A clock that tests move, in place of the one that limits read."""

import importlib
import sys
import time


class Clock:
    """It stands still, but for `advance` and for the `tick` seconds that each reading takes."""

    def __init__(self):
        self.now = self.tick = 0.0

    def __call__(self):
        self.now += self.tick
        return self.now

    def advance(self, seconds):
        self.now += seconds

    def install(self, monkeypatch):
        for name in ("moonlet.embed.lua", "moonlet.embed.awaiting"):
            importlib.import_module(name)
        for name, module in list(sys.modules.items()):
            if name.startswith("moonlet.") and vars(module).get("monotonic") is time.monotonic:
                monkeypatch.setattr(module, "monotonic", self)
