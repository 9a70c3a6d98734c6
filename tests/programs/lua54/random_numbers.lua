print(math.randomseed(42))
local sum = 0
for i = 1, 200 do sum = sum + math.random(i) + math.random(-i, i) + math.random() end
print(sum, math.random(0), math.random(math.mininteger, math.maxinteger))

-- The results of seeding repeat the sequence, even if no seed was given.
local x, y = math.randomseed()
local first = math.random(0)
math.randomseed(x, y)
print(math.type(x), math.type(y), math.random(0) == first)
