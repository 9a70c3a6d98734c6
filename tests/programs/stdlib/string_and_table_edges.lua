-- Corners of the string, table, math and utf8 libraries that random arguments do not reach.
local function try(f, ...) print(pcall(f, ...)) end

try(string.rep, "x", 1 << 31)
try(string.rep, "ab", 3, ", ")
try(string.char, 256, {})
try(string.char, 65.0, "66")
try(string.byte, ("x"):rep(2e6), 1, -1)
try(string.dump, type)
print(load(string.dump(function(a) return a * 2 end, true))(21))
try(string.format, "%------d", 1)
try(string.format, "%q", {})
try(string.format, "%q %5s %-6s|", true, nil, setmetatable({}, {__tostring = function() return "it" end}))
try(string.gsub, "a", "a", true)
try(string.gsub, "a.b", "%.", 1.5)
try(string.gsub, "abc", "%w", setmetatable({a = 1}, {__index = function(_, key) return key:upper() end}))
try(string.packsize, "c2000000000c2000000000")
try(utf8.char, 72, 0x20AC, 0x10FFFF)
try(utf8.char, 0x110000)
print(utf8.len(("\u{20AC}"):rep(50000)), utf8.len(("\u{20AC}"):rep(50000) .. "\x80"))

-- An iterator that failed fails again, and one that has ended stays ended.
local faulty, finished = ("a"):gmatch("a%"), ("a"):gmatch("a")
try(faulty)
try(faulty)
print(finished(), select("#", finished()), select("#", finished()))

-- A pattern gives the same answers before and after it has had enough use to be compiled.
local answers = {}
for _ = 1, 100 do answers[("k = v; x=y"):gsub("(%w+)%s*=%s*()", "%2:%1")] = true end
print(next(answers), next(answers, (next(answers))))

getmetatable("").__tostring = function(s) return "<" .. s .. ">" end
local decorated = ("%s %d"):format("a", 1)
getmetatable("").__tostring = nil
print(decorated)

try(table.concat, "x")
try(table.unpack)
try(table.unpack, {}, 1, 1e7)
try(table.move, {}, -1, math.maxinteger, 1)
try(table.move, {}, 1, 10, math.maxinteger)
try(table.sort, {1}, "ignored")
try(table.sort, {1, 2}, "not a function")
try(table.sort, setmetatable({}, {__len = function() return math.maxinteger end}))
try(table.insert, setmetatable({}, {__len = function() return "x" end}), 1)
print(table.pack().n, table.pack(nil, nil).n, table.concat(table.move({1, 2, 3}, 1, 3, 2, {"a"}), " "))

-- Inserting closes the gap before a key that lay beyond the border.
local gapped = {"a", "b", "c", "d", "e", [7] = "g"}
table.insert(gapped, 1, "z")
print(#gapped, table.concat(gapped))

local queue = {}
for i = 1, 600 do table.insert(queue, i) end
for _ = 1, 590 do table.remove(queue, 1) end
print(table.concat(queue, " "))

-- Rising then falling: a median of three does badly on this.
local pipe = {}
for i = 1, 2000 do pipe[i] = math.min(i, 2001 - i) end
table.sort(pipe, function(a, b) return a < b end)
for i = 1, 2000 do assert(pipe[i] == (i + 1) // 2) end

local ordered = {__lt = function(a, b) return a.rank < b.rank end}
local low, high = setmetatable({rank = 1}, ordered), setmetatable({rank = 2}, ordered)
print(math.max(low, high).rank, math.min(high, low, high).rank, math.max("a", "b"))
try(math.random, 2, 1)
try(math.random, math.mininteger, 1)
try(math.random, 1, 2, 3)
