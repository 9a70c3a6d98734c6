local total = 0
for i = 1, 200000 do
  local number, ratio, name = string.unpack("<i4ds1", string.pack("<i4ds1", i, i / 2, "name"))
  total = total + number + ratio + #name
end
print(total)
