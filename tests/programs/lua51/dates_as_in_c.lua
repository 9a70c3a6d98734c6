print(os.date("!%k|%l|%P|%5|%-d|%+", 86400 * 40 + 3600 * 15), os.date("%s", 86400 * 40))
local fields = { year = 2000, month = 14, day = 1 }
print(os.date("%Y-%m", os.time(fields)), fields.month, fields.yday)
