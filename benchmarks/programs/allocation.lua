local function tree(depth)
  if depth == 0 then return {} end
  return { left = tree(depth - 1), right = tree(depth - 1) }
end
local function size(node) return node.left and 1 + size(node.left) + size(node.right) or 1 end
local kept, total = tree(15), 0
for _ = 1, 120 do total = total + size(tree(12)) end
print(total + size(kept))
