-- Conway's Game of Life on a torus. Usage: moonlet --jit-report life.lua [GENERATIONS]
local WIDTH, HEIGHT = 48, 16

local function new_grid()
  local grid = {}
  for y = 1, HEIGHT do
    grid[y] = {}
    for x = 1, WIDTH do grid[y][x] = 0 end
  end
  return grid
end

local function advance(grid, into)
  for y = 1, HEIGHT do
    local above, row, below = grid[(y - 2) % HEIGHT + 1], grid[y], grid[y % HEIGHT + 1]
    for x = 1, WIDTH do
      local left, right = (x - 2) % WIDTH + 1, x % WIDTH + 1
      local neighbours = above[left] + above[x] + above[right] + row[left] + row[right]
        + below[left] + below[x] + below[right]
      into[y][x] = (neighbours == 3 or neighbours == 2 and row[x] == 1) and 1 or 0
    end
  end
  return into, grid
end

local grid, spare = new_grid(), new_grid()
for _, cell in ipairs { { 24, 7 }, { 25, 7 }, { 23, 8 }, { 24, 8 }, { 24, 9 } } do grid[cell[2]][cell[1]] = 1 end
for _ = 1, tonumber(arg[1]) or 200 do grid, spare = advance(grid, spare) end
for _, row in ipairs(grid) do print((table.concat(row):gsub(".", { ["0"] = ".", ["1"] = "#" }))) end
