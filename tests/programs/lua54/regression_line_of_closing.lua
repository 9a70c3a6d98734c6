-- A handler sees its caller on the line where Lua closes the variable: a forward jump closes where it lands.
local function watch(name)
  return setmetatable({}, { __close = function() print(name, debug.getinfo(2, "l").currentline) end })
end

local function forward(leaves)
  do
    local outer <close> = watch("outer")
    do
      local inner <close> = watch("inner")
      if leaves then goto out end
      print("stayed")
    end
  end
  ::out::
  local kept <close> = watch("kept")
  do
    local left <close> = watch("left")
    goto on
  end
  ::on::
  print("on")
end

local function backward()
  local turns = 0
  ::again::
  local each <close> = watch("backward")
  turns = turns + 1
  if turns < 2 then
    goto again
  end
end

local function loops()
  for i = 1, 2 do
    local each <close> = watch("for")
    if i == 1 then goto continue end
    do break end
    ::continue::
  end
  while true do
    local each <close> = watch("while")
    break
  end
  repeat
    local each <close> = watch("repeat")
    if each then break end
  until
    false
  for _ in next, { 1 }, nil, watch("iterator") do
    local each <close> = watch("generic")
    break
  end
  for _ in next, { 1 }, nil, watch("left by goto") do
    goto done
  end
  ::done::
  return
end

for round = 1, 4 do
  forward(round % 2 == 0)
  backward()
  loops()
end

local lines, here = {}, debug.getinfo(1, "S").source
debug.sethook(function(_, line)
  if debug.getinfo(2, "S").source == here then lines[#lines + 1] = line end
end, "l")
forward(true)
loops()
debug.sethook()
print(table.concat(lines, " "))
