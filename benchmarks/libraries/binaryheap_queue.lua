-- Simulates a help desk whose tickets are opened, escalated and closed in order of urgency.
local binaryheap = require "binaryheap"
local tickets, seed, closed, checksum = binaryheap.minUnique(), 1, 0, 0
local function random(limit)
  seed = seed * 48271 % 2147483647
  return seed % limit + 1
end
for ticket = 1, 60000 do
  tickets:insert(ticket + random(5000), ticket)
  local escalated = random(ticket)
  local due = tickets:valueByPayload(escalated)
  if due then tickets:update(escalated, due - random(1000)) end
  if ticket % 4 ~= 0 then
    closed, checksum = closed + 1, (checksum * 31 + tickets:pop()) % 1000003
  end
end
print(closed, tickets:size(), checksum)
