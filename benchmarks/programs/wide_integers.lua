-- A xorshift generator: every value uses all 64 bits, and shifts wrap.
local state, total = 88172645463325252, 0
for _ = 1, 2000000 do
  state = state ~ (state << 13)
  state = state ~ (state >> 7)
  state = state ~ (state << 17)
  total = total + (state & 0xff)
end
print(total)
