-- Traces rays at spheres, with a new table for each vector and a stack of pending rays.
local Vector = {}
Vector.__index = Vector
local function vector(x, y, z) return setmetatable({ x = x, y = y, z = z }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y, a.z + b.z) end
function Vector.__sub(a, b) return vector(a.x - b.x, a.y - b.y, a.z - b.z) end
function Vector.__mul(a, k) return vector(a.x * k, a.y * k, a.z * k) end
function Vector:dot(b) return self.x * b.x + self.y * b.y + self.z * b.z end
function Vector:unit() return self * (1 / math.sqrt(self:dot(self))) end
local spheres = {}
for i = 1, 12 do spheres[i] = { centre = vector(i % 4 * 2 - 3, i // 4 * 2 - 3, 8), radius = 0.9 } end
local function nearest(origin, direction)
  local best, hit = math.huge, nil
  for _, sphere in ipairs(spheres) do
    local offset = sphere.centre - origin
    local along = offset:dot(direction)
    local square = sphere.radius ^ 2 - offset:dot(offset) + along * along
    local distance = square > 0 and along - math.sqrt(square)
    if distance and distance > 1e-6 and distance < best then best, hit = distance, sphere end
  end
  return hit, best
end
local light, pending = 0, {}
for y = -250, 250 do
  for x = -250, 250 do
    table.insert(pending, { vector(0, 0, 0), vector(x / 500, y / 500, 1):unit(), 1 })
    while #pending > 0 do
      local origin, direction, weight = table.unpack(table.remove(pending))
      local sphere, distance = nearest(origin, direction)
      if sphere and weight > 0.2 then
        local point = origin + direction * distance
        local normal = (point - sphere.centre):unit()
        light = light + weight * math.abs(normal.y)
        table.insert(pending, { point, direction - normal * (2 * direction:dot(normal)), weight / 2 })
      end
    end
  end
end
print(string.format("%.3f", light))
