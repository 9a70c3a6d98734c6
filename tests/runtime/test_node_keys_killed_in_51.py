"""lua5.1's collector kills a cleared key even if it is in use, which moves it when it is set again."""

from oracle import assert_same_as_lua

PROGRAM = """
local function show(t) local keys = {} for k in pairs(t) do keys[#keys + 1] = k end print(table.concat(keys, " ")) end
local names = {}
for i = 1, 40 do names[i] = "key" .. i end
for size = 3, 40 do
  local t = {}
  for i = 1, size do t[names[i]] = i end
  for i = 1, size, 2 do t[names[i]] = nil end
  collectgarbage()
  for i = size, 1, -1 do t[names[i]] = i end
  show(t)
  local visited = 0
  for k in pairs(t) do t[k], visited = nil, visited + 1 if size < 9 then collectgarbage() end end
  print(visited, next(t))
end
"""


def test_order_after_a_collection():
    assert_same_as_lua(PROGRAM, ["seeded"], "5.1")
