-- Each chunk is compiled from source and runs once, so the JIT never sees it.
local total = 0
for i = 1, 4000 do
  total = total + load([[
    local prices, sum = {}, 0
    for n = 1, 20 do prices[n] = {net = n * ]] .. i .. [[, tax = n % 3} end
    for _, price in ipairs(prices) do sum = sum + price.net + price.tax end
    return sum]])()
end
print(total)
