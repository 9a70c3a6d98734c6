"""The collector looks into the generators of library functions, even the one that is running."""

import subprocess
import sys

# CPython counts down in a call that it cannot specialise, and some of the counts look like the end of a `yield from`.
MEASURING_ITSELF = """
from moonlet.runtime.gc import scratch

__name__ = "moonlet.stdlib.example"

class Allocation:
    def __init__(self):
        print([part for part in scratch.contents(running)[1] if part is not None])

def work(held):
    while True:
        Allocation()
        yield

running = work("held")
for _ in range(1000):
    next(running)
"""


def test_a_running_generator_holds_only_its_variables():
    finished = subprocess.run([sys.executable, "-c", MEASURING_ITSELF], capture_output=True, text=True)
    assert (finished.returncode, {*finished.stdout.splitlines()}) == (0, {"['held']"})
