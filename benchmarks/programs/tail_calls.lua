-- A loop written as a tail call, and a state machine whose states call each other.
local function gcd(a, b) if b == 0 then return a end return gcd(b, a % b) end

local text, in_word, between = ("to be  or not   to be "):rep(500), nil, nil
function between(at, words)
  local byte = text:byte(at)
  if not byte then return words elseif byte == 32 then return between(at + 1, words) end
  return in_word(at + 1, words + 1)
end
function in_word(at, words)
  if text:byte(at) == 32 then return between(at + 1, words) end
  return in_word(at + 1, words)
end

local total = 0
for i = 1, 500000 do total = total + gcd(i, 5040) end
for _ = 1, 200 do total = total + between(1, 0) end
print(total)
