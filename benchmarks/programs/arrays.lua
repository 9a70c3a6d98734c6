-- Multiplies two matrices.
local size = 260
local function matrix(fill)
  local rows = {}
  for i = 1, size do
    local row = {}
    for j = 1, size do row[j] = fill(i, j) end
    rows[i] = row
  end
  return rows
end
local a, b = matrix(function(i, j) return (i + j) % 7 end), matrix(function(i, j) return (i * j) % 5 end)
local product = matrix(function(i, j)
  local sum, row = 0, a[i]
  for k = 1, size do sum = sum + row[k] * b[k][j] end
  return sum
end)
print(product[size][size - 1])
