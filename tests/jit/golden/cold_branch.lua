-- The branch that never ran becomes a check, and the table is made in one operation.
return function(n)
  if n < 0 then error("negative") end
  local t = {}
  t.next, t.name = n + 1, "n" .. n
  return t
end, 1
