-- A traversal stands at a name that is cleared and swept out, and then the table drops keys a second time.
local function visit(drop_again)
  local t = {}
  for i = 1, 40 do t["old" .. i] = i end
  for i = 1, 40 do t["old" .. i] = nil end
  t.here = true
  for i = 1, 30 do t["new" .. i] = i end
  local kept = 0
  for key, value in next, t do
    if key == "here" then
      t.here = nil
      for i = 1, 20 do t["new" .. i] = nil end
      drop_again(t)
    elseif value > 20 then
      kept = kept + 1
    end
  end
  return kept
end
print(visit(next), visit(function() collectgarbage() end))
