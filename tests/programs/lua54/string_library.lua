-- What only 5.4's string and utf8 libraries do.
local function try(f, ...) print(pcall(f, ...)) end
local function address(value) return ("%p"):format(value) end

local t, long = {}, ("a"):rep(50)
print(address(t) == tostring(t):match("0x.*"), address(print) == tostring(print):match("0x.*"), address(t) == address({}))
print(address(true), address(1.5), ("%-8p|"):format(nil), #("%30p"):format(t))
print(address(("ab"):rep(2)) == address("abab"), address("ab") == address("ba"))
local copy = ("a"):rep(50)
print(address(long) == address(long), address(long) == address(copy))

print(("%q %q %q %q"):format(1 / 0, -1 / 0, 0 / 0, 0.5))
try(string.format, "%100s", "a\0")
try(string.format, "%100s", setmetatable({}, {__tostring = function() error("first", 0) end}))

try(string.gsub, "abc", "b")
try(string.gsub, "abc", "b", nil)
try(string.gsub, "abc", "b", io.stdout)
for _, init in ipairs{2, 30000, 36001, 36002, -4} do
  local count, first = 0
  for at in ("ab,,c,"):rep(6000):gmatch("()[^,]*", init) do count, first = count + 1, first or at end
  print(count, first)
end

print(utf8.charpattern:byte(1, -1))
-- The wide character lies across the end of the first piece that is decoded.
local text = ("a"):rep(65534) .. utf8.char(0x7FFFFFFF, 0xD800) .. "z"
print(utf8.len(text))
print(utf8.len(text, 1, -1, true))
print(utf8.codepoint(text, 65534, -1, true))
