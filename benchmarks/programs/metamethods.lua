-- Vectors with operators, a callable class, and a table that computes what it lacks.
local Vector = setmetatable({}, { __call = function(class, x, y) return setmetatable({ x = x, y = y }, class) end })
function Vector.__add(a, b) return Vector(a.x + b.x, a.y + b.y) end
function Vector.__mul(a, k) return Vector(a.x * k, a.y * k) end
function Vector.__lt(a, b) return a.x < b.x end

local squares = setmetatable({}, { __index = function(_, n) return n * n end })

local position, speed, wall, total = Vector(0, 0), Vector(1, 2), Vector(1000, 0), 0
for i = 1, 600000 do
  position = position + speed * 0.5
  if wall < position then position = Vector(0, 0) end
  total = total + squares[i % 100]
end
print(position.x, position.y, total)
