local template = ("Dear $name, your order of $count $item is <ready>. "):rep(20)
local values = { name = "Ada", count = "3", item = "gears" }
local length = 0
for _ = 1, 4000 do
  local text = template:gsub("%$(%w+)", values):gsub("[<>]", function(c) return "&#" .. c:byte() .. ";" end)
  length = length + #text:gsub("%s+", " ")
end
print(length)
