local text = ("GET /index.html?user=ada&page=12 HTTP/1.1\n"):rep(50)
local found = 0
for _ = 1, 6000 do
  local position = 1
  while true do
    local _, last, key = text:find("(%a+)=%w+", position)
    if not last then break end
    found, position = found + #key, text:find("\n", last, true)
  end
end
print(found)
