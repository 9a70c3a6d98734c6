-- Hot code changes tables in every way, beside a model that has only strings for keys. Which border `#` gives, and the
-- order of a traversal, may differ between modes, so neither is printed.
local seed = 7
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local odd_keys = { 0, -1, -2, "", 1.5, 2 ^ 40, true, false, "a", "b", "hash", "array", 2.0, 300, 301, {}, print }
local function any_key() return random(3) == 1 and odd_keys[random(#odd_keys)] or random(40) end
local function any_value()
  local kind = random(4)
  return kind == 1 and random(1000000) + 0.5 or kind == 2 and {} or random(100000)
end
local function name_of(key) return type(key) .. (type(key) == "number" and ("%.1f"):format(key) or tostring(key)) end

local t, model
local function noted(key, value)
  model[name_of(key)] = value
  return value
end
local changes = {
  function() local key = any_key() t[key] = noted(key, any_value()) end,
  function() local key = random(50) t[key] = noted(key, 1) + 0 end,
  function() for _ = 1, random(20) do local key = #t + 1 t[key] = noted(key, any_value()) end end,
  function() local key = any_key() t[key] = nil noted(key) end,
  function() local key = random(50) t[key] = nil noted(key) end,
  function() local key = #t t[key] = nil noted(key) end,
  function() local key = #t if key > 0 then assert(table.remove(t) == model[name_of(key)]) noted(key) end end,
  function() table.insert(t, noted(#t + 1, any_value())) end,
  function() t.a, t.b = noted("a", t.b), noted("b", any_value()) end,
  function() for key in pairs(t) do if random(4) == 1 then t[key] = nil noted(key) end end end,
  function() for key, value in pairs(t) do if type(value) == "number" then t[key] = noted(key, value + 1) end end end,
}

local function check()
  local border, count = #t, 0
  assert(t[border + 1] == nil and (border == 0 or t[border] ~= nil))
  for key, value in pairs(t) do
    assert(model[name_of(key)] == value and t[key] == value)
    count = count + 1
  end
  for _ in pairs(model) do count = count - 1 end
  assert(count == 0)
end

for round = 1, 9 do
  t, model = round % 2 == 0 and {} or { a = 1 }, {}
  noted("a", t.a)
  for _ = 1, 40 do
    changes[random(#changes)]()
    check()
  end
end
print("in step with the model")
