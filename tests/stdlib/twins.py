"""One Lua function in both real Lua and Moonlet, for comparing many calls cheaply."""

import lupa.lua53

from moonlet.compiler.loader import load_chunk
from moonlet.embed.assembly import new_state
from moonlet.runtime.values import first
from moonlet.stdlib import open_libraries

# `try(f, ...)` is everything that a call returns or raises, as text that tells 1 from 1.0 and from "1".
PRELUDE = """
local function describe(...)
  local values = table.pack(...)
  for i = 1, values.n do
    local value = values[i]
    values[i] = (math.type(value) or type(value)) .. " "
      .. (math.type(value) == "float" and ("%a"):format(value) or tostring(value))
  end
  return table.concat(values, " | ")
end
local function try(f, ...) return describe(pcall(f, ...)) end
"""


class MoonletFunction:
    """`source` is a chunk that takes its arguments as `...`."""

    def __init__(self, source, metered=False):
        self.state = new_state(jit="off")
        self.state.meter.is_counting = metered
        open_libraries(self.state, trusted=False)
        self.function = self.state.engine.instantiate(
            self.state, load_chunk((PRELUDE + source).encode("latin-1"), "=twin")
        )

    def __call__(self, *arguments):
        return first(self.state.engine.enter(self.state, self.function, arguments))


class Twins:
    """Moonlet's side runs twice: with steps counted and without."""

    def __init__(self, source):
        self.lua = lupa.lua53.LuaRuntime(encoding="latin-1")
        self.real = self.lua.globals().load(PRELUDE + source, "=twin")
        self.ours = [MoonletFunction(source), MoonletFunction(source, metered=True)]

    def assert_agree(self, *arguments):
        expected = self.real(*arguments)
        assert [function(*arguments) for function in self.ours] == [expected, expected]
