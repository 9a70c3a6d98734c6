"""One Lua function in both real Lua and Moonlet, for comparing many calls cheaply."""

from oracle import real_lua

from moonlet.compiler.loader import load_chunk
from moonlet.dialects import VERSIONS, dialect_of
from moonlet.embed.assembly import new_state
from moonlet.runtime.values import first
from moonlet.stdlib import open_libraries

# `try(f, ...)` is everything that a call returns or raises, as text that tells 1 from 1.0 and from "1".
PRELUDE = """
local kind_of, exactly = math.type or function() end, math.type and "%a" or "%.17g"
local function describe(...)
  local values = {...}
  for i = 1, select("#", ...) do
    local value = values[i]
    local kind = kind_of(value) or type(value)
    values[i] = kind .. " " .. ((kind == "float" or kind == "number") and exactly:format(value) or tostring(value))
  end
  return table.concat(values, " | ")
end
local function try(f, ...) return describe(pcall(f, ...)) end
"""


class MoonletFunction:
    """`source` is a chunk that takes its arguments as `...`."""

    def __init__(self, source, metered=False, version="5.3"):
        dialect = dialect_of(version)
        self.state = new_state(jit="off", dialect=dialect)
        self.state.meter.is_counting = metered
        open_libraries(self.state, trusted=False)
        self.function = self.state.engine.instantiate(
            self.state, load_chunk((PRELUDE + source).encode("latin-1"), "=twin", dialect=dialect)
        )

    def __call__(self, *arguments):
        fit = self.state.dialect.numbers.fit
        arguments = tuple(fit(each) if type(each) is int else each for each in arguments)
        return first(self.state.engine.enter(self.state, self.function, arguments))


class Twins:
    """Moonlet's side runs twice: with steps counted and without."""

    def __init__(self, source, version="5.3"):
        self.lua = real_lua(version, encoding="latin-1")
        self.real = self.lua.eval("loadstring or load")(PRELUDE + source, "=twin")
        self.ours = [MoonletFunction(source, metered, version) for metered in (False, True)]

    def assert_agree(self, *arguments):
        expected = self.real(*arguments)
        assert [function(*arguments) for function in self.ours] == [expected, expected]


def twins_by_version(source, versions=VERSIONS):
    return {version: Twins(source, version) for version in versions}
