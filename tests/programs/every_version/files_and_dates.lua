-- Each case is compiled by itself, so that it may use what a version lacks.
local compile = loadstring or load
NAME = os.tmpname()
local function show(...)
  local texts = {}
  for i = 1, select("#", ...) do
    local value = select(i, ...)
    local kind = type(value)
    texts[i] = kind == "string" and ("%q"):format((value:gsub(NAME:gsub("%p", "%%%0"), "NAME")))
      or (kind == "table" or kind == "function" or kind == "userdata") and kind or tostring(value)
  end
  return table.concat(texts, ", ")
end
function all(...) return ... end
function holding(text)
  local file = assert(io.open(NAME, "w"))
  file:write(text)
  file:close()
  return io.open(NAME)
end
function unbuffered(file) -- Otherwise the collector would decide when a later case finds the file changed.
  file:setvbuf("no")
  return file
end
function closed(file)
  file:close()
  return file
end
function fields_used()
  local used = {}
  os.time(setmetatable({}, {
    __index = function(_, name) used[#used + 1] = name return name == "year" and 2000 or 1 end,
    __newindex = function(_, name) used[#used + 1] = "=" .. name end,
  }))
  return table.concat(used, " ")
end

for case in ([[
holding("") and io.open(NAME, "x")
io.open(NAME, "wz")
io.open(NAME, "wx")
io.open(NAME, "rb+")
unbuffered(io.open(NAME, "rw")):write("x")
unbuffered(io.open(NAME, "r+")):write("x", 1, 2.5)
io.open(NAME):read("*a")
io.open("/nonexistent")
io.write()
io.stdout.close()
io.stdout:close()
io.close(nil)
holding(""):close()
closed(holding("")):close()
io.lines("/nonexistent")
io.input("/nonexistent")
io.output({})
io.lines(nil)
holding("a\nb") and io.lines(NAME, 1)()
io.lines(NAME)
holding("a\nb"):lines("*L")()
select("#", holding(""):lines()())
holding("a\nb"):read("l")
holding("a\nb"):read("*L")
holding("a\nb"):read("*")
holding("a\nb"):read({})
holding("a\nb"):read(1.9)
holding("a\nb"):read(-1)
holding("a\0b\nc\nd"):read("*l", "*l")
holding("\0b"):read()
holding("12 0x1F 1e2 -0 .5 5. 123456789012345678 +1"):read("*n", "*n", "*n", "*n", "*n", "*n", "*n", "*n")
holding("abc"):seek("set", 1.5)
holding("abc"):seek("end")
closed(io.input(holding(""))) and io.read()
io.input(io.stdin) and closed(io.output(NAME)) and io.write("x")
io.output(io.stdout)
type(io.stdout.__gc), type(getmetatable(io.stdout).read), getmetatable(io.stdout).__name
holding("#!lua\nreturn 1") and dofile(NAME)
holding("\239\187\191return 1") and type(loadfile(NAME))
holding("return 1") and type(loadfile(NAME, "b"))
holding("return coroutine.yield(1)") and coroutine.resume(coroutine.create(dofile), NAME)
os.rename("/nonexistent", NAME)
os.difftime(5)
os.difftime(5.9, 1.2)
os.date("!%c", 1.9)
os.date("!%", 0)
os.date("!%Ey %q", 0)
os.date("!a\0b%d", 0)
os.date("!%c", 2 ^ 62)
#os.date(("%d"):rep(100), 0)
os.time({})
os.time({ day = 1 })
os.time({ year = 2000, month = 1, day = 1, hour = "x" })
os.time({ year = 2000.5, month = 1, day = "1" })
os.time({ year = 2 ^ 32 + 2000, month = 1, day = 1 })
os.time({ year = 2 ^ 31 + 1899, month = 1, day = 1 }) > 2 ^ 55
os.time({ year = 2 ^ 31 + 1899, month = 14, day = 1 })
os.time({ year = 2000, month = 2 ^ 31, day = 1 }) > 2 ^ 52
os.time({ year = 2000, month = 1, day = 2 ^ 31 }) < 0
fields_used()
os.exit({})
]]):gmatch("[^\n]+") do
  print(case, show(pcall(assert(compile("return all(" .. case .. ")", "=case")))))
end

local numerals = "inf! -inf infinity! infix in nab 1e 1e+x 1ex 0x 0xg 0x.g 0x1p+z 0xe -x .e1 1..2 1e5e 00x1 0xp1"
for text in (numerals .. " " .. ("1"):rep(300)):gmatch("%S+") do
  local file = holding(text)
  print(file:read("*n"), file:read("*a"))
  file:close()
end
os.remove(NAME)
