"""A table's dict is its `__dict__`, so a key could hide a method. The names come from the classes themselves."""

import pytest
from oracle import assert_same_as_lua

from moonlet import Lua
from moonlet.lupa import LuaRuntime
from moonlet.runtime.tables import access, array_part, hash_part
from moonlet.runtime.tables.node_table import NodeTable
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import TYPE_NAMES

NAMES = sorted(
    {name for owner in (*TYPE_NAMES, NodeTable, access, array_part, hash_part) for name in dir(owner)},
)
PROGRAM = """
local names = {NAMES}
local function fill(value)
  local t = {}
  for _, name in ipairs(names) do t[name] = value end
  return t
end
for _, value in ipairs{1, "text", print, fill(1)} do
  local t, n = fill(value), 0
  for i = 300, 1, -1 do t[i] = i end
  for i = 1, 300 do t[-i] = i t[-i] = nil table.insert(t, i) t[#t] = nil end
  for _ in pairs(t) do n = n + 1 end
  table.sort(t)
  setmetatable(t, {__mode = "k"})
  collectgarbage()
  print(#t, n - #names, rawget(t, 1), #table.concat(t), (next(t)), table.remove(t), t == fill(value), (pcall(t)))
end
"""


def test_no_attribute_of_a_table_can_be_hidden_by_a_key():
    for name, attribute in vars(Table).items():
        is_found_first = hasattr(type(attribute), "__set__")
        is_only_looked_up_on_the_class = name.startswith("__") and name.endswith("__")
        assert is_found_first or is_only_looked_up_on_the_class, f"a key {name!r} would hide it: make it a function"


def test_a_table_with_every_such_key_is_like_any_other():
    assert_same_as_lua(PROGRAM.replace("NAMES", ", ".join(f'"{name}"' for name in NAMES)))


@pytest.mark.parametrize("start", range(0, len(NAMES), 40))
def test_each_is_an_ordinary_field(start):
    functions = [
        f"""function(t, i) local absent = t.{name} t.{name} = i
            return absent, t.{name}, ({{}}).{name}, (pcall(function() return i.{name}.{name} end)) end"""
        for name in NAMES[start : start + 40]
        if name not in ("__index", "__newindex")
    ]
    assert_same_as_lua(f"for _, f in ipairs{{{', '.join(functions)}}} do for i = 1, 5 do print(f({{}}, i)) end end")


def test_the_hosts_keys_are_only_keys_too():
    record = dict.fromkeys(NAMES, 1)
    table = Lua().eval("...", record)
    table[1] = table["raw_set"] = 2
    assert table.to_python() == {**record, 1: 2, "raw_set": 2}
    assert table.popitem() == (1, 2) and len(table) == len(NAMES)
    proxy = LuaRuntime().table_from(record, [5])
    assert (len(proxy), proxy["raw_get"], len(list(proxy.items()))) == (1, 1, len(NAMES) + 1)
