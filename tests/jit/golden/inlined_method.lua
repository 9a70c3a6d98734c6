-- The method is inlined, and each field is read once.
local Point = {}
Point.__index = Point
function Point:norm() return self.x * self.x + self.y * self.y end
return function(p) return math.sqrt(p:norm()) + p.x end, setmetatable({ x = 1.5, y = 2.5 }, Point)
