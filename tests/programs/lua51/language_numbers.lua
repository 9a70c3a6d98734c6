-- Whole numbers must not show whether Python holds them as integers.
local function show(...)
  local texts = {}
  for i, x in ipairs { ... } do texts[i] = x ~= x and "nan" or ("%.17g|%s|%s"):format(x, x .. "", 1 / x) end
  print(table.concat(texts, " "))
end
local values = { 0, 1, -1, 3, 0.5, 2 ^ 31, 99999999999999, -99999999999999, 1e14, 2 ^ 53, 9007199254740993, "7", 1 / 0 }
local function apply(a, b) return a + b, a - b, a * b, a % b, a / b, -a end
for _, a in ipairs(values) do
  for _, b in ipairs(values) do show(apply(a, b)) end
end

local sum, product, hash, signs = 99999999999990, 1, 7, 0
for i = -20, 20 do
  sum, product, hash = sum + 1, product * 3, (hash * 1103515245 + i) % 2147483648
  signs = signs + (1 / (i * 0) < 0 and 1 or 0) + (1 / -i < 0 and 100 or 0) + (1 / math.ceil(i / 30) < 0 and 10000 or 0)
end
show(sum, product, hash, signs)

local function rounds(first, last, step)
  local seen = {}
  for i = first, last, step do
    seen[#seen + 1] = ("%.17g"):format(i)
    if #seen == 4 then break end
  end
  print(table.concat(seen, " "))
end
for _ = 1, 3 do
  rounds(1, 1 / 0, 1) rounds(99999999999998, 1 / 0, 1) rounds(-99999999999999, -1e15, -1) rounds(6 / 2, 4.5, "1")
  rounds(2 ^ 53 - 1, 2 ^ 53 + 2, 1) rounds(1, 1, 0) rounds(1, 0 / 0, 1) rounds(0.1, 1, 0.7)
end

-- A function has one constant for both zeros.
print(loadstring("return 0, -0")())
print(loadstring("return -0, 0")())
print(1e15, 123456789012345678, 0xffffffffffffffff, 3.0, 1e2, tonumber("-0"), tonumber("inf"), "0x10" + 0)
