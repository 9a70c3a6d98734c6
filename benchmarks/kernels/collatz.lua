-- Integer arithmetic beyond 32 bits, with a cache that is partly sparse.
local lengths, best, longest = { 1 }, 1, 1
for start = 2, 3000000 do
  local n, steps = start, 0
  while not lengths[n] do
    n = n % 2 == 0 and n // 2 or 3 * n + 1
    steps = steps + 1
  end
  lengths[start] = steps + lengths[n]
  if lengths[start] > longest then best, longest = start, lengths[start] end
end
print(best, longest)
