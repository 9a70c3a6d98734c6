-- Builds a long string a character at a time, and counts its substrings.
local seed, letters = 42, {}
for i = 1, 1500000 do
  seed = (seed * 3877 + 29573) % 139968
  letters[#letters + 1] = string.char(97 + seed * 4 // 139968)
end
local text = table.concat(letters)
for size = 1, 10 do
  local counts, distinct = {}, 0
  for i = 1, #text - size + 1 do
    local piece = text:sub(i, i + size - 1)
    counts[piece] = (counts[piece] or 0) + 1
  end
  for _ in pairs(counts) do distinct = distinct + 1 end
  print(size, distinct)
end
