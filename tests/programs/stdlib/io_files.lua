local name = os.tmpname()

local function content()
  local file = assert(io.open(name, "rb"))
  local text = file:read("a")
  file:close()
  return text
end

local function try(f, ...)
  local _, message = pcall(f, ...)
  print((tostring(message):gsub(name:gsub("%p", "%%%0"), "NAME")))
end

-- Writing numbers and strings
local file = assert(io.open(name, "w"))
print(file:write("a", 1, " ", 2.0, " ", -0.0, " ", 1e100, " ", 0.1, " ", math.mininteger) == file)
try(function() file:write("|kept", {}) end)
print(file:read(1))
print(file:close())
print(content(), io.type(file), tostring(file), io.type(io.stdout), io.type({}))
try(function() file:close() end)

-- Reading and writing in turn
file = assert(io.open(name, "w+"))
file:write("first\nsecond\n")
print(file:seek("set"), file:read("l"), file:seek())
file:write("SEC")
print(file:seek("cur", -3), file:read("l"), file:seek("end"), file:seek("set", -1))
try(function() file:seek("middle") end)
file:close()

file = assert(io.open(name, "a+"))
file:write("third")
print(file:seek("set"), file:read("a"))
file:close()

file = assert(io.open(name))
print(file:write("x"))
print(file:read(5))
file:close()

-- What others see under each kind of buffering
for _, mode in ipairs { "full", "line", "no" } do
  file = assert(io.open(name, "w"))
  print(file:setvbuf(mode, 1024))
  file:write("ab")
  local unfinished = content()
  file:write("c\nd")
  print(mode, unfinished, content())
  file:close()
end

-- The default files
local stdin, stdout = io.input(), io.output()
io.output(name)
io.write("x\n", "y\n")
io.close()
local _, closed = pcall(io.write, "z")
io.output(stdout)
print(closed)
io.input(name)
print(io.read())
for line in io.lines() do print(line) end
print(io.type(io.input()), io.input():close())
try(io.read)
io.input(stdin)
print(io.stdout:close())

local lines = io.lines(name, "L")
print(lines(), lines(), lines())
try(lines)

-- An unreachable file is closed, and so flushed
local function abandon() io.open(name, "w"):write("flushed") end
abandon()
collectgarbage()
print(content())

-- Failures
for _, mode in ipairs { "", "rw", "rb+", "+", "x" } do try(function() io.open(name, mode) end) end
print(os.rename(name, name .. ".moved"), os.remove(name .. ".moved"))
print(select(3, io.open(name)), select(3, os.remove(name)), os.rename(name, name))
try(io.lines, name)
try(io.input, name)
try(function() io.output({}) end)
print(io.open("/"):read(1))
print(io.open("/", "w"))
