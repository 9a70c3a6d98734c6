-- No function of the library calls a metamethod, even where it is compiled.
local function forbidden() error("a metamethod was called") end
local guard = { __index = forbidden, __newindex = forbidden, __len = forbidden }
local function fill(t)
  for i = 1, 6 do table.insert(t, 7 - i) end
  table.insert(t, 4 / 2, 9)
  table.sort(t)
  return table.remove(t, 6 / 2), table.remove(t), table.concat(t, ","), table.getn(t), unpack(t, 4, 6)
end
print(fill {})
print(fill {})
print(fill(setmetatable({}, guard)))

print(select("#", table.remove {}), select("#", table.remove({ 1 }, 2)))
print(table.maxn {}, table.maxn { 1, 2, nil, 4 }, table.maxn { 1, [7.5] = 1, [-9] = 1, ["20"] = 1 })
local cleared = { 1, 2, 3, [50] = 1 }
cleared[50], cleared[3] = nil
print(table.maxn(cleared))

print(table.foreach({ "a", "b", "c" }, function(k, v) if k == 2 then return v, "dropped" end end))
print(table.foreachi({ "a", "b" }, function(i, v) print(i, v) end))
print(table.foreachi({ "a", "b" }, function() return false end))
local emptied = { x = 1, y = 2, 3 }
table.foreach(emptied, function(k) emptied[k] = nil end)
print(next(emptied))

-- Arguments and results share 8,000 slots.
local long = {}
for i = 1, 7999 do long[i] = i end
print(#{ unpack(long) }, #{ unpack(long, 1, 7997) }, pcall(unpack, long, 1, 7998))
print(pcall(unpack, long, 1))

-- An invalid order reads past the end before it is noticed.
print(pcall(table.sort, { 1, 2, 3, 4, 5 }, function() return true end))
print(pcall(table.sort, { { 1 }, { 1 }, { 1 }, { 1 } }, function(a, b) return a[1] <= b[1] end))
