"""What belongs to another version fails as in this one, and a hint names the version that has it."""

import subprocess
import sys

import oracle
import pytest

from moonlet.dialects import VERSIONS, dialect_of
from moonlet.embed.hints import VERSIONS_WITH, Hint, function_hint

LIBRARY_NAMES = """
local names = {}
for name, value in pairs(_G) do
  names[#names + 1] = name
  if type(value) == "table" and name ~= "_G" and name ~= "utf8" then
    for member in pairs(value) do names[#names + 1] = name .. "." .. member end
  end
end
return table.concat(names, " ")
"""


def test_the_table_of_names_is_that_of_the_real_libraries():
    names = {version: set(oracle.real_lua(version).execute(LIBRARY_NAMES).split()) for version in VERSIONS}
    names["5.1"].add("bit")
    differing = set.union(*names.values()) - set.intersection(*names.values())
    assert {name: tuple(each for each in VERSIONS if name in names[each]) for name in differing} == VERSIONS_WITH


@pytest.mark.parametrize(
    ("version", "source", "expected"),
    [
        ("5.3", "setfenv(1, {})", Hint("setfenv", ("5.1",))),
        ("5.3", "local unpack = unpack; (function() unpack {} end)()", Hint("unpack", ("5.1",))),
        ("5.3", "warn 'x'", Hint("warn", ("5.4",))),
        ("5.3", "require 'bit'", Hint("bit", ("5.1",))),
        ("5.4", "bit.band(1, 2)", Hint("bit", ("5.1",))),
        ("5.4", "('a'):gfind 'a'", Hint("string.gfind", ("5.1",))),
        ("5.1", "table.unpack {}", Hint("table.unpack", ("5.3", "5.4"))),
        ("5.1", "local unpack = table.unpack; unpack {}", Hint("table.unpack", ("5.3", "5.4"))),
        ("5.1", "return math.maxinteger - 1", Hint("math.maxinteger", ("5.3", "5.4"))),
        ("5.1", "utf8.char(1)", Hint("utf8", ("5.3", "5.4"))),
        ("5.1", "setfenv = nil; setfenv()", None),
        ("5.1", "bit.band(1, 2)", None),
        ("5.3", "io = nil; io.write()", None),
        ("5.3", "local file = {}; file:close()", None),
        ("5.3", "local close; close()", None),
        ("5.3", "local log = {}; log.warn()", None),
        ("5.3", "pow(1, 2)", None),
        ("5.3", "unpack = 1; unpack()", None),
        ("5.3", "require 'module'", None),
    ],
)
def test_hints_for_the_messages_of_real_lua(version, source, expected):
    printed = oracle.run_lua(source, version).decode()
    assert printed.startswith("error: ")
    assert function_hint(printed, dialect_of(version)) == expected


def test_the_commands_can_import_hints_without_the_embedding_api():
    script = "import sys, moonlet.embed.hints; print(*[name for name in sys.modules if 'embed.' in name])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["moonlet.embed.hints"]
