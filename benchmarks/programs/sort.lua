local seed, records = 1, {}
for i = 1, 120000 do
  seed = seed * 16807 % 2147483647
  records[i] = { key = seed % 100000 }
end
table.sort(records, function(a, b) return a.key < b.key end)
print(records[1].key, records[#records].key)
