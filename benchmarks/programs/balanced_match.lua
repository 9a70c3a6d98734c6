-- Python's regular expressions have nothing like %b.
local text = ("call(a, inner(b, c), (d + e) * f) and other(g) "):rep(200)
local length = 0
for _ = 1, 300 do
  for name, arguments in text:gmatch("(%a+)(%b())") do length = length + #name + #arguments end
end
print(length)
