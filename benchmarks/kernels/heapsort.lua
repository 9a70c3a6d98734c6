-- Sorts random floats in place, with global functions.
function sift(items, root, last)
  local item = items[root]
  while root * 2 <= last do
    local child = root * 2
    if child < last and items[child] < items[child + 1] then child = child + 1 end
    if item >= items[child] then break end
    items[root], root = items[child], child
  end
  items[root] = item
end
local items = {}
for round = 1, 10 do
  for i = 1, 200000 do items[i] = math.random() end
  for root = math.floor(#items / 2), 1, -1 do sift(items, root, #items) end
  for last = #items, 2, -1 do
    items[1], items[last] = items[last], items[1]
    sift(items, 1, last - 1)
  end
  for i = 2, #items do assert(items[i - 1] <= items[i]) end
end
print(#items)
