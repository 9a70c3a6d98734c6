-- Constants take no register, loops neither wrap nor round, and hooks see what is passed.
local limit <const>, name <const> = 10, "text"
local twice <const> = 2 * 21
local function use() return twice + 1, name:upper(), -twice end
print(limit, debug.getinfo(use, "u").nups, debug.getlocal(1, 2), use())
do
  local twice = "shadow"
  twice = twice .. "ed"
  print(twice, (function() return twice end)())
end
print(pcall(function() return twice.x end))
print(pcall(function() return name | 1 end))

local max, min = math.maxinteger, math.mininteger
local function rounds(first, last, step)
  local seen = {}
  for i = first, last, step do
    seen[#seen + 1] = math.type(i) == "float" and ("%a"):format(i) or i
    if #seen == 4 then break end
  end
  return table.concat(seen, " ")
end
for _ = 1, 4 do print(rounds(1, 3, 1)) end
for _ = 1, 3 do
  for _, bounds in ipairs {
    { min, min + 1, 1 }, { max - 1, max, 1 }, { max, max - 1, -1 }, { min, max, max }, { max, 1e99, 2 }, { 1, -1e99, 1 },
    { 0.1, 1, 0.7 }, { -0.0, 0, 1 }, { 1e-300, 1, 1 }, { 1.0, 0 / 0, 1 }, { 1, 0 / 0, 1 }, { 1, 2, 0 }, { 1, 2, 0.0 },
  } do
    print(pcall(rounds, table.unpack(bounds)))
  end
end
print(-1e-300 % 1e-290, 5.5 % -math.huge, ("\u{7FFFFFFF}\u{200000}\u{7FF}"):byte(1, -1))

local passed = {}
local function pair(a, ...) return a, ... end
debug.sethook(function(event)
  local info = debug.getinfo(2, "r")
  for i = info.ftransfer, info.ftransfer + info.ntransfer - 1 do
    passed[#passed + 1] = event .. " " .. tostring((select(2, debug.getlocal(2, i))))
  end
end, "cr")
pair(1, 2, 3)
select(2, "a", "b")
debug.sethook()
print(table.concat(passed, ", "))
print(debug.gethook(), debug.upvalueid(use, 1), debug.getuservalue(io.stdout), debug.setuservalue(io.stdout, 1))
