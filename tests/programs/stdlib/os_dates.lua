local conversions = "%a %A %b %B %c %C %d %D %e %F %g %G %h %H %I %j %m %M %p %r %R %S %T %u %U %V %w %W %x %X %y %Y %z %%"
for _, time in ipairs { 0, 951782400, 1104537599, 1230508800, 1609459200 + 12 * 3600, -86401, 1 << 40 } do
  print(os.date("!" .. conversions, time))
end
print(os.date("!%Ec|%EY|%Od|%OV|%n%t|\0|\xe9", 0))

-- Weeks, around each new year of a whole cycle of calendars
for year = 0, 27 do
  local weeks = {}
  for day = -4, 7 do weeks[#weeks + 1] = os.date("!%g-%V/%U/%W", (year * 1461 // 4 + day) * 86400) end
  print(table.concat(weeks, " "))
end

local function show(date)
  print(date.year, date.month, date.day, date.hour, date.min, date.sec, date.wday, date.yday, date.isdst)
end
show(os.date("!*t", 1e9))

-- Fields out of range are normalised in place
for _, date in ipairs {
  { year = 2001, month = 14, day = -3 },
  { year = 2000, month = 1, day = 1, hour = 0, sec = -3600 },
  { year = "2024", month = 2.0, day = 30, min = 1000 },
  { year = (1 << 30) - 1, month = 1, day = 1, sec = 1 },
  { year = -(1 << 29), month = 3, day = 1, sec = 1 },
} do
  print(os.time(date))
  show(date)
end

local written = {}
print(os.time(setmetatable({}, {
  __index = { year = 1999, month = 12, day = 32 },
  __newindex = written,
})))
show(written)

for _, layout in ipairs { "%", "%E", "%Ea rest", "%9", "%O" } do print(pcall(function() return os.date(layout) end)) end
print(pcall(os.date, "%c", 1 << 60))
print(pcall(os.time, { year = 2000, month = 1 }))
print(pcall(os.time, { year = 2000, month = 1, day = 1.5 }))
print(pcall(os.time, { year = 1 << 31, month = 1, day = 1 }))
print(os.difftime(10, 4), math.type(os.time()), math.type(os.clock()))
print(os.setlocale("C"), os.setlocale("no such locale"), os.setlocale(nil, "numeric"))
print(pcall(function() return os.setlocale("C", "colour") end))
