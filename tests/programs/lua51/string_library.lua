-- What only 5.1's string library does.
local function try(f, ...) print(pcall(f, ...)) end
print(string.pack, string.unpack, string.packsize, utf8, string.gfind == string.gmatch)

for _, count in ipairs{3, 2.9, 0, -1, 2^31, 2^32 + 2, 1 / 0} do
  print(("ab"):rep(count, ","), ("abc"):gsub(".", "x", count))
end
for _, size in ipairs{7997, 7998} do
  try(function() return select("#", ("a"):rep(size):byte(1, -1)) end)
end

print(("a\0b"):find("\0b"), ("a\0bc"):find(".\0x"), ("a\0b"):match("%z(.)"), ("abc"):find("", 10))
print(("agG"):gsub("%g", "_"), ("agG"):gsub("[%G]", "_"), ("abc"):gsub("b", "%x%%%"):byte(1, -1))
print(#("a"):rep(400):match(("a?"):rep(400)))
try(string.gsub, "abc", "b", true)
try(string.gsub, "abc", "b", "%2")
try(string.format, "%s", setmetatable({}, {__tostring = function() return "unused" end}))

-- Often enough for the pattern to be compiled, and on a subject too long to be searched at once.
for _, copies in ipairs{1, 200, 6000} do
  local subject, count = ("ab,,c,"):rep(copies), 0
  for _ in subject:gmatch("[^,]*") do count = count + 1 end
  local replaced, replacements = subject:gsub("[^,]*", "<%0>")
  print(count, replacements, #replaced, replaced:sub(-20), select(2, subject:gsub("%a*", string.upper)))
end

try(string.dump, type)
local function add(a) return a + nil end
try(loadstring(string.dump(add, true)), 1)
