local waiting = {}
for i = 1, 100000 do
  waiting[i] = coroutine.create(function(n) while true do n = n + coroutine.yield(n) end end)
  coroutine.resume(waiting[i], i)
end
print(#waiting)
