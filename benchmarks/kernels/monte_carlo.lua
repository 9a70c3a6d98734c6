-- Estimates pi with math.random, and sums series in a loop over floats.
local inside = 0
for _ = 1, 8000000 do
  if math.random() ^ 2 + math.random() ^ 2 < 1 then inside = inside + 1 end
end
local sum = 0
for x = 0.5, 4000000, 0.5 do sum = sum + math.sin(x) / x + math.fmod(x, 3) / (x * x) end
print(math.floor(inside / 200000), string.format("%.6f", sum))
