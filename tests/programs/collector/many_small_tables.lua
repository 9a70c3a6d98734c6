-- More tables than the marker takes in one group, with weak and strong metatables in turn.
local Strong, Weak = {}, { __mode = "v" }
local function fill(holders)
  for i = 1, 1500 do holders[i] = setmetatable({ {}, field = {} }, i % 3 == 0 and Weak or Strong) end
  return holders
end
local function count(holders)
  local kept = 0
  for _, holder in ipairs(holders) do kept = kept + (holder[1] and 1 or 0) + (holder.field and 1 or 0) end
  return kept
end
local holders = fill({})
collectgarbage()
print(count(holders))
Strong.__mode = "v"
collectgarbage()
print(count(holders))

-- Each key is reached only through the value of the one before.
local links, first = setmetatable({}, { __mode = "k" }), {}
local function link(key)
  for _ = 1, 1500 do links[key] = { {} } key = links[key][1] end
end
local function length()
  local n = 0
  for _ in pairs(links) do n = n + 1 end
  return n
end
link(first)
link({})
collectgarbage()
print(length())
