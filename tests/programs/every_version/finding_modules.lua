local function try(f) print(pcall(f)) end
local searchers = package.searchers or package.loaders
print(#searchers, ("%q"):format(package.config), type(package.searchpath))

package.path, package.cpath = "/nonexistent/?.lua;;/nonexistent/?/init.lua", "/nonexistent/?.so"
try(function() require("no.such") end)
searchers[5] = function(name) return name == "odd" and 12 or {} end
try(function() require("odd") end)
searchers[5] = nil
if package.searchpath then print(package.searchpath("a;b.c", "/nonexistent/?;")) end

package.preload.plain = function(...) print(select("#", ...), ...) end
print(require("plain"))
print(require("plain"))
package.preload.refusing = function() return false end
print(require("refusing"))
package.preload.clearing = function(name) package.loaded[name] = nil end
print(require("clearing"))
package.preload.failing = function(name) print(type(package.loaded[name])) error("failed") end
try(function() require("failing") end)
try(function() require("failing") end)

local name = os.tmpname()
local file = assert(io.open(name, "w"))
file:write("return select('#', ...)")
file:close()
package.path = name
local count, origin = require("from_file")
print(count, origin == name, select("#", searchers[2]("from_file")))
os.remove(name)

package.path, package.preload = "/nonexistent/?", 1
try(function() require("absent") end)
package.searchers, package.loaders = nil, nil
try(function() require("absent") end)
