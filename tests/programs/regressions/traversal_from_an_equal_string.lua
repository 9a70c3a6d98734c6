-- The key is cleared, and the traversal goes on from another string that equals it.
local t, visited = {}, 0
for i = 1, 3 do t["key" .. i] = i end
local key = next(t)
while key do
  t[key] = nil
  key = key:sub(1, 1) .. key:sub(2)
  collectgarbage()
  key, visited = next(t, key), visited + 1
end
print(visited)
