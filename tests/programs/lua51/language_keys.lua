-- A number comes back from a table as the double that it is, and a key is checked before `__newindex` sees it.
local function store(t, k) t[k] = true return t end
local seen = setmetatable({}, { __newindex = function(_, k) print("given", type(k)) end })
local function offer(k) seen[k] = 1 end
for _ = 1, 4 do
  for _, key in ipairs { 2 ^ 53, -1e14, 1e14 - 1, 6 / 2, -1 / math.huge, 0.5 } do
    print((next(store({}, key))), (next(rawset({}, key, 1))), next { [key] = 1 })
  end
  offer(1) offer("k") offer({}) offer(0.5)
end
print(pcall(offer, nil))
print(pcall(offer, 0 / 0))
