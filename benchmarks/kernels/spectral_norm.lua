-- The power method, on a matrix that is a function. The sums start as integers.
local function entry(i, j)
  local sum = i + j - 1
  return 1 / (sum * (sum - 1) / 2 + i)
end
local function multiply(from, to, size, transposed)
  for i = 1, size do
    local sum = 0
    for j = 1, size do sum = sum + from[j] * (transposed and entry(j, i) or entry(i, j)) end
    to[i] = sum
  end
end
local size, u, v, between = 900, {}, {}, {}
for i = 1, size do u[i] = 1 end
for _ = 1, 10 do
  multiply(u, between, size) multiply(between, v, size, true)
  multiply(v, between, size) multiply(between, u, size, true)
end
local uv, vv = 0, 0
for i = 1, size do uv, vv = uv + u[i] * v[i], vv + v[i] * v[i] end
print(string.format("%.9f", math.sqrt(uv / vv)))
