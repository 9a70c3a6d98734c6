local text = ("the quick brown fox jumps over the lazy dog, "):rep(200)
local letters = 0
for _ = 1, 1000 do
  for word in text:gmatch("%a+") do letters = letters + #word end
end
print(letters)
