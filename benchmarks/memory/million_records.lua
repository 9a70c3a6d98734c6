local records = {}
for i = 1, 1000000 do records[i] = { x = i, y = i / 2 } end
print(#records)
