-- The index is known to be positive, and its mask cannot overflow.
return function(t)
  local sum = 0
  for i = 1, #t do sum = sum + (t[i] & 255) * 2 end
  return sum
end, { 1, 2, 3 }
