-- Both ends move on, so the elements end up in the hash part.
local queue, head, tail, total = {}, 1, 0, 0
for i = 1, 2000000 do
  tail = tail + 1
  queue[tail] = i
  if tail - head > 1000 then
    total, queue[head] = total + queue[head], nil
    head = head + 1
  end
end
print(total)
