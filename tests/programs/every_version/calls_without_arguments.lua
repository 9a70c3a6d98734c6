-- With nothing to work on, these end the program, wait for input, leave a file or differ from run to run.
local skipped = {
  ["os.exit"] = true, ["debug.debug"] = true, ["io.read"] = true, ["io.close"] = true, ["os.tmpname"] = true,
  dofile = true, loadfile = true, print = true, python = true, _G = true,
}
local functions, names = {}, {}
local function add(name, value)
  if type(value) == "function" and not skipped[name] then
    functions[name], names[#names + 1] = value, name
  end
end
for _, library in ipairs { "coroutine", "debug", "io", "math", "os", "string", "table", "utf8" } do
  for name, value in pairs(_G[library] or {}) do add(library .. "." .. name, value) end
end
for name, value in pairs(_G) do add(name, value) end
functions["coroutine.yield"] = nil
table.sort(names)
for _, name in ipairs(names) do
  if functions[name] then
    local succeeded, result = pcall(functions[name])
    print(name, succeeded, succeeded and type(result) or result)
  end
end
