-- Each function gets hot on usual numbers, and then meets those on which its compiled form must give up.
local negative_zero, infinity = tonumber("-0"), math.huge
local odd = { 0, negative_zero, -0.5, -3, 1e14 - 0.5, 0.5 - 1e14, 2 ^ 53, -2 ^ 63, 800, -800, infinity, -infinity, "-2.5" }

local function text(x)
  return x ~= x and "nan" or tostring(x)
end

local function try(name, call)
  local f = assert(loadstring("local math = math return function(x) return (" .. call:gsub("F", "math." .. name) .. ") end"))
  local results = {}
  for _, sample in ipairs { 1, 0.25 } do
    local hot = f()
    for _, x in ipairs(odd) do
      for _ = 1, 3 do hot(sample) end
      results[#results + 1] = text(hot(x))
    end
  end
  print(name, table.concat(results, " "))
end

for name in ("abs floor ceil sqrt exp log log10 sin acos atan sinh cosh tanh"):gmatch("%S+") do try(name, "F(x)") end
for name in ("max min fmod pow"):gmatch("%S+") do
  try(name, "F(x, 0)")
  try(name, "F(3, x)")
end

local function greater(a, b) return (math.max(a, b)) end
for i = 1, 5 do greater(i, 3) end
print(greater("10", "9"), pcall(greater, "a", "b"))
