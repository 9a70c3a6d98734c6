-- Simulates a shop with two tills. Each customer is a coroutine that sleeps in simulated time.
local now, agenda = 0, {}

local function wake_at(time, customer)
  local place = #agenda + 1
  while place > 1 and agenda[place - 1].time <= time do place = place - 1 end
  table.insert(agenda, place, { time = time, customer = customer })
end

local function sleep(duration)
  wake_at(now + duration, coroutine.running())
  coroutine.yield()
end

local free_tills, queue = 2, {}

local function shop(name, browsing, paying)
  sleep(browsing)
  local arrival = now
  if free_tills > 0 then
    free_tills = free_tills - 1
  else
    queue[#queue + 1] = coroutine.running()
    coroutine.yield()
  end
  print(("%3d  %s pays after waiting %d"):format(now, name, now - arrival))
  sleep(paying)
  if queue[1] then wake_at(now, table.remove(queue, 1)) else free_tills = free_tills + 1 end
end

for number = 1, 6 do
  assert(coroutine.resume(coroutine.create(shop), "customer " .. number, number * 7 % 10, 3 + number))
end
while agenda[1] do
  local event = table.remove(agenda)
  now = event.time
  assert(coroutine.resume(event.customer))
end
