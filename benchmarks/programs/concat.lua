local length = 0
for round = 1, 8000 do
  local pieces = {}
  for i = 1, 200 do pieces[#pieces + 1] = i % 2 == 0 and "even" or "odd" .. round end
  length = length + #table.concat(pieces, ", ")
end
print(length)
