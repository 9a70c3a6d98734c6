local name = os.tmpname()
package.path, package.cpath = "/no/?.lua;;/no/?/init.lua", "/no/?.so"

print(pcall(require, "missing.part"))
print(package.searchpath("a.b", "/no/?;/no/?/?"))
print(package.searchpath("a.b", "/no/?", ""))
print(package.searchpath("a--b", "/no/?", "--", "+"))
print(package.config, #package.searchers, require("string") == string, package.loaded._G == _G)

-- What a loader returns or stores
local runs = 0
function package.preload.counted(...) runs = runs + 1; return select("#", ...) .. (...) end
function package.preload.silent() end
function package.preload.stores(module) package.loaded[module] = "stored" end
function package.preload.refuses() runs = runs + 1; return false end
print(require("counted"), require("counted"), require("silent"), require("stores"))
print(require("refuses"), require("refuses"), runs)

-- Files
local function store(text) assert(io.open(name, "w")):write(text):close() end
package.path = name
store("return {...}")
local arguments = require("from.file")
print(arguments[1], arguments[2] == name)
store("x = = 1")
print((select(2, pcall(require, "broken")):gsub(name:gsub("%p", "%%%0"), "NAME")))
store("error({code = 7})")
print(select(2, pcall(require, "failing")).code, package.loaded.failing)
store("coroutine.yield()")
print(coroutine.wrap(pcall)(require, "yielding"))
os.remove(name)

-- Searchers
local searchers = package.searchers
package.searchers = {
  function() return "\n\tnot here" end,
  function() end,
  function(module) if module == "made" then return function(...) return table.concat({ ... }, "+") end, "extra" end end,
}
print(require("made"), pcall(require, "other"))
package.searchers = nil
print(pcall(require, "other"))
package.searchers, package.path = searchers, {}
print(pcall(require, "other"))

setmetatable(package.loaded, { __index = function(_, module) return "lazy " .. module end })
print(require("anything"))
