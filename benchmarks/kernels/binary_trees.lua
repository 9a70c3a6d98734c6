-- Makes and walks trees of small lists.
local function grow(depth)
  if depth == 0 then return {} end
  return { grow(depth - 1), grow(depth - 1) }
end
local function count(tree)
  if tree[1] then return 1 + count(tree[1]) + count(tree[2]) end
  return 1
end
local kept, total = grow(15), 0
for depth = 4, 15, 4 do
  for _ = 1, 2 ^ (19 - depth) do total = total + count(grow(depth)) end
end
print(total, count(kept))
