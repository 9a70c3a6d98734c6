local function pieces(...)
  local list, index = { ... }, 0
  return function()
    index = index + 1
    return list[index]
  end
end

print(load("return 1 + 1")())
print(load(pieces("return ", 4, "2", "", "never read"))())
print(pcall(function() return load(pieces("return ", {})) end))
print(load(pieces("x = = 1")))
print(pcall(load, function() error("reader failed", 0) end))
print(load("x = = 1"))
print(load("x = = 1", "=name"))
print(load("return x", "chunk", "t", { x = "own environment" })())
print(pcall(load("return x", "=chunk", "t", nil)))
print(load("return 1", "chunk", "b"))
print(load(string.dump(load("return 1")), "chunk", "t"))
print(load(string.dump(function() return "no upvalues" end), "chunk", "b", {})())
print(pcall(function() return load() end))
print(pcall(function() return load("", {}) end))
print(coroutine.wrap(function() return load(coroutine.yield) end)())

local name = os.tmpname()
local function store(text) assert(io.open(name, "wb")):write(text):close() end

store("\xef\xbb\xbf#!/usr/bin/env lua\r\nreturn debug.getinfo(1).currentline, x, ...")
print(loadfile(name)("argument"))
print(loadfile(name, "t", { debug = debug, x = 1 })())
store("#!/usr/bin/env lua\n" .. string.dump(load("return 'binary'")))
print(dofile(name))

store("return coroutine.yield(1) + 1, 'done'")
local resume = coroutine.wrap(dofile)
print(resume(name))
print(resume(41))

os.remove(name)
print(loadfile("/no/such/file.lua"))
print(pcall(dofile, "/no/such/file.lua"))
print(loadfile("/"))
