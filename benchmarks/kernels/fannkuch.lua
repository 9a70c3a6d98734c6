-- Reverses the heads of every permutation of a small list.
local n, order, counts, flipped = 10, {}, {}, {}
for i = 1, n do order[i], counts[i] = i, i end
local most = 0
repeat
  for i = 1, n do flipped[i] = order[i] end
  local flips = 0
  while flipped[1] ~= 1 do
    local low, high = 1, flipped[1]
    while low < high do
      flipped[low], flipped[high] = flipped[high], flipped[low]
      low, high = low + 1, high - 1
    end
    flips = flips + 1
  end
  most = math.max(most, flips)
  local size = 2
  while size <= n do
    local first = order[1]
    for i = 1, size - 1 do order[i] = order[i + 1] end
    order[size] = first
    counts[size] = counts[size] - 1
    if counts[size] > 0 then break end
    counts[size], size = size, size + 1
  end
until size > n
print(most)
