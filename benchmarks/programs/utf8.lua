local text = ("Zoë paid 5 € in Århus. "):rep(100)
local total = 0
for _ = 1, 300 do
  for position, code in utf8.codes(text) do total = total + position + code end
end
print(total)
