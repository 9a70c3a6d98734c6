-- Which of the two messages comes depends on what the coroutine is waiting in.
local wrapped
wrapped = coroutine.wrap(function()
  local self = coroutine.running()
  local function resume_self() return coroutine.resume(self) end
  print(pcall(wrapped))
  print(pcall(wrapped, 1))
  print(resume_self())
  print(coroutine.wrap(resume_self)(1))
  print(coroutine.resume(coroutine.create(resume_self)))
end)
wrapped()
