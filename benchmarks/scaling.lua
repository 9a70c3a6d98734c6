-- Usage: scaling.lua JOB SIZE. Prints the CPU seconds that the job takes.
local jobs = {}

function jobs.append(size)
  local t = {}
  for i = 1, size do t[#t + 1] = i end
end

function jobs.hash_insert(size)
  local t = {}
  for i = 1, size do t["key" .. i] = i end
end

function jobs.length(size)
  local t, sum = {}, 0
  for i = size, 1, -1 do t[i] = i end
  for _ = 1, size do sum, t[#t] = sum + #t, nil end
end

function jobs.clear_during_pairs(size)
  local t = {}
  for i = 1, size do t[i + 0.5] = i end
  for key in pairs(t) do t[key] = nil end
end

function jobs.queue(size)
  local t, head = {}, 1
  for tail = 1, size do
    t[tail] = tail
    if tail % 4 ~= 0 then t[head], head = nil, head + 1 end
  end
end

function jobs.table_concat(size)
  local t = {}
  for i = 1, size do t[i] = "piece" .. i end
  table.concat(t)
end

local job, size = jobs[arg[1]], math.tointeger(tonumber(arg[2]))
job(2000) -- So that compiling is not part of the smaller figure.
local start = os.clock()
job(size)
print(os.clock() - start)
