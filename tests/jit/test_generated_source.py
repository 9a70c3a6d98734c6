"""No text from a script is ever part of the Python source that the JIT compiles."""

import pytest
from oracle import assert_same_as_lua

from moonlet.jit import code

PROGRAM = """
local function MARKER_function(MARKER_local)
  local t = { [NAME] = 1, MARKER_field = NAME }
  t[NAME] = t[NAME] + MARKER_local
  local object = setmetatable({}, { __index = t })
  _ENV[NAME] = NAME .. MARKER_local .. NAME
  return object[NAME], t.MARKER_field == NAME, _ENV[NAME], (pcall(function() return MARKER_local[NAME] end))
end
for i = 1, 6 do print(MARKER_function(i)) end
"""
AWKWARD = ["MARKER'\"", "MARKER\n1/0", "{MARKER}", "MARKER$0#1$r", "MARKER\\", "MARKER\0\xff", "MARKER" * 20, ""]
MEANINGFUL = ["__class__", "__dict__", "__eq__", "hash", "array", "meta", "raw_get", "None", "state", "k0", "ak0", "x"]


@pytest.mark.parametrize("name", AWKWARD + MEANINGFUL, ids=ascii)
def test_names_and_strings_are_only_data(name, monkeypatch):
    sources = []

    class Recorded(code.Generated):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            sources.append(self.source)

    monkeypatch.setattr(code, "Generated", Recorded)
    literal = '"' + "".join(f"\\{ord(character):03}" for character in name) + '"'
    assert_same_as_lua(PROGRAM.replace("NAME", literal), ["always", "eager", "metered"])
    assert sources
    assert not any("MARKER" in source for source in sources)
