"""What the JIT generates must not depend on what was imported before it."""

import subprocess
import sys

PROGRAM = """
import moonlet.inspect
print(moonlet.Lua().execute("for _ = 1, 999 do assert(type({}) == 'table' and type(arg) ~= 'table') end"))
"""


def test_type_tests_after_the_node_layout_was_imported():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", "None\n")
