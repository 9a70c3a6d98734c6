local length = 0
for i = 1, 300000 do
  local line = "row " .. i .. ": " .. ("%5d"):format(i % 1000) .. ("x"):rep(i % 4)
  length = length + #line:upper():sub(2, -2)
end
print(length)
