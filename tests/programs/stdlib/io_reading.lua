local function holding(text)
  local file = assert(io.tmpfile())
  file:write(text):seek("set")
  return file
end

local function show(...)
  local values = table.pack(...)
  for i = 1, values.n do values[i] = ("%q"):format(tostring(values[i])) end
  print(table.concat(values, " "))
end

-- Lines, counts and the rest
local file = holding("one\r\ntwo\n\nnul\0byte\xff\nlast")
show(file:read())
show(file:read("L", "*l", "line"))
show(file:read(0, 2, 100, 0, "a"))
show(file:read("a"))
show(file:read("l"), file:read("L"), file:read(1), file:read(0))

-- Text that spans several buffers
local long = ("0123456789"):rep(20000)
file = holding(long .. "\n" .. long)
print(file:read("l") == long, file:read(70001) == long:sub(1, 70001), file:read("a") == long:sub(70002))

-- Numerals, and what is left after each
for _, text in ipairs {
  "12 rest", "  \n\t-0x1F,", "+.5e+2x", "3.", "0x.8p1", "1e", "1e+z", "0x", "--1", ".", "e5", "0e0", "0xAe1", "nan",
  "9223372036854775808", "1.5.2", "", ("1"):rep(200), ("1"):rep(203),
} do
  file = holding(text)
  show(file:read("n"), file:read("a"))
  file:close()
end
show(holding("1 x 3"):read("n", "n", "n"))

-- Iterators
for number, rest in holding("1 a\n2 b\nx"):lines("n", "l") do show(number, rest) end
file = holding("a\nb\n")
local next_line = file:lines()
show(next_line(), next_line(), next_line())
print(io.type(file), file:close())
print(pcall(next_line))

-- Bad formats
file = holding("text")
print(pcall(function() return file:read("x") end))
print(pcall(function() return file:read(1.5) end))
print(pcall(function() return file:read({}) end))
print(pcall(function() return file:lines(table.unpack({}, 1, 251)) end))
