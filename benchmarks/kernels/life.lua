-- Conway's game on a torus, in grids that are indexed from 0.
local size, grid, spare = 96, {}, {}
for y = 0, size - 1 do
  grid[y], spare[y] = {}, {}
  for x = 0, size - 1 do grid[y][x], spare[y][x] = (x * x + y * 7) % 5 < 2 and 1 or 0, 0 end
end
for _ = 1, 600 do
  for y = 0, size - 1 do
    for x = 0, size - 1 do
      local around = -grid[y][x]
      for dy = -1, 1 do
        local row = grid[(y + dy) % size]
        for dx = -1, 1 do around = around + row[(x + dx) % size] end
      end
      spare[y][x] = (around == 3 or around == 2 and grid[y][x] == 1) and 1 or 0
    end
  end
  grid, spare = spare, grid
end
local alive = 0
for _, row in pairs(grid) do for _, cell in pairs(row) do alive = alive + cell end end
print(alive)
