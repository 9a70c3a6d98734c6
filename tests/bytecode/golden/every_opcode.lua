-- Uses every opcode but LOADKX and EXTRAARG, which only a huge function needs.
local a, b = 1.5, "x\n\0\200\"\\"
local t = { a, nil, true, key = b, ... }
function t.method(self, x)
  a = self.key
  global = a + x - 1 * x % x ^ 2 / x // x & x | x ~ x << x >> x
  for i = -x, ~x do t[i] = not x end
  for k, v in x do self:method(k .. v, #x) end
  if x == true or x < 1 or x <= a or self then x = self and a end
  return print(x)
end
