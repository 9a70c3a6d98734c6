-- Run in an empty folder. Each line of `cases` is a list of expressions, and its results or its error are recorded.
local cases = [[
lfs == require "lfs", fields(lfs)
lfs.mkdir "d", lfs.attributes("d", "permissions"), lfs.attributes("d", "mode"), lfs.mkdir "d"
lfs.mkdir "no/d"
lfs.rmdir "no"
lfs.rmdir "f"
lfs.mkdir "gone", lfs.chdir "gone", lfs.currentdir():match "[^/]*$", lfs.rmdir "../gone", lfs.currentdir()
lfs.chdir "no"
lfs.chdir "f\0ignored"
lfs.chdir()

lfs.touch("f", 7.9), fields(lfs.attributes "f")
lfs.touch("f", -7.9, "3"), lfs.attributes("f", "access"), lfs.attributes("f", "modification")
lfs.touch("f", nil, 5), lfs.attributes("f", "access"), lfs.attributes("f", "modification")
lfs.touch("f"), lfs.attributes("f", "modification") > 1e9
lfs.touch("f", 0 / 0), lfs.touch("f", 1e300), lfs.touch("f", 1, 2.5)
lfs.touch("f", 1), lfs.touch "no"
lfs.touch("no", "x")
lfs.attributes("/dev/null", "mode"), lfs.attributes("/dev/null", "rdev")
os.execute "mkfifo -m 640 pipe" and lfs.attributes("pipe", "mode"), lfs.attributes("pipe", "permissions")
os.execute "mkdir -m 3751 sticky" and lfs.attributes("sticky", "permissions")
fields(lfs.attributes("f", setmetatable({kept = 1}, {__newindex = error})))
type(lfs.attributes("f", true)), lfs.attributes("f", "size\0ignored")
lfs.attributes("f", "target")
lfs.attributes("f", 1)
lfs.attributes("no\0ignored", "unknown")
lfs.attributes ""
lfs.attributes(("x"):rep(5000))
lfs.attributes {}

lfs.link("f", "soft", true), lfs.attributes("soft", "mode"), lfs.symlinkattributes("soft", "mode")
lfs.symlinkattributes("soft").target, lfs.symlinkattributes("soft", {}).target, lfs.symlinkattributes("f").target
lfs.link("f", "hard"), lfs.attributes("f", "nlink"), lfs.attributes("f", "ino") == lfs.attributes("hard", "ino")
lfs.link("soft", "hard_to_soft"), lfs.symlinkattributes("hard_to_soft", "target")
lfs.link("loop", "loop", 0), lfs.attributes "loop"
lfs.link("f", "soft", true)
lfs.link("no", "new")
lfs.link "f"
lfs.symlinkattributes("f", "target")
lfs.symlinkattributes "no"

lfs.mkdir "caf\233", lfs.mkdir "caf\195\169", lfs.link("\255\254", "\128", true), lfs.symlinkattributes("\128", "target")
lfs.chdir "caf\233", lfs.currentdir():match "[^/]*$", lfs.chdir "..", lfs.attributes "\233\255"
names "."
names "d"
lfs.dir "no"
lfs.dir "f"
lfs.dir "d"
fields(getmetatable(directory)), fields(getmetatable(directory).__index)
type(step(directory)), type(directory:next()), select("#", step(directory)), directory:next()
select("#", directory:close()), directory:close(), step(directory)
step()
step(io.stdout)

lfs.lock(io.open "f", "r"), lfs.lock(io.open "f", "w")
lfs.lock(file, "write", 1, 2), lfs.lock(file, "u"), lfs.unlock(file, 1, 2), lfs.lock(file, "w", -1)
lfs.lock(file, "w", 2 ^ 62, 2 ^ 62 + 2 ^ 61)
lfs.lock(file, "w", 1.5)
lfs.lock(file, "")
lfs.lock(file)
lfs.unlock(file, -1)
lfs.unlock(file, 0, "x")
lfs.setmode(file, "text")
lfs.setmode(file, "other")
lfs.setmode(file)
file:close(), lfs.setmode(file, "text")
file:close(), lfs.lock(file)
file:close(), lfs.unlock(file)

keep(lfs.lock_dir "d"), lfs.symlinkattributes("d/lockfile.lfs", "target"), lfs.lock_dir("d", 0)
fields(getmetatable(kept)), select("#", kept:free()), names "d"
lfs.link("other", "d/lockfile.lfs", true), kept:free(), names "d", os.remove "d/lockfile.lfs"
keep(lfs.lock_dir "d"), keep(nil), collectgarbage(), names "d"
lfs.lock_dir "no"
lfs.lock_dir("d").free(directory)
]]

require "lfs"

local function show(value)
  return type(value) == "string" and ("%q"):format(value) or (tostring(value):gsub("0x%x+", ""))
end

local function sorted(list)
  table.sort(list)
  return table.concat(list, " ")
end

function fields(record)
  local list = {}
  for key, value in pairs(record) do
    list[#list + 1] = key .. "=" .. ((key == "ino" or key == "change") and type(value) or show(value))
  end
  return sorted(list)
end

function names(path)
  local list = {}
  for name in lfs.dir(path) do list[#list + 1] = name end
  return sorted(list)
end

function keep(value)
  kept = value
  return value ~= nil
end

local function report(case, ...)
  local results = {...}
  for i = 1, select("#", ...) do results[i] = show(results[i]) end
  io.write(case, " --> ", table.concat(results, ", "), "\n")
end

home = lfs.currentdir()
io.open("f", "w"):close()
lfs.mkdir "empty"
for case in cases:gmatch "[^\n]+" do
  lfs.chdir(home)
  file = io.open("f", "r+")
  step, directory = lfs.dir "empty"
  -- Not a tail call, after which an error would have no function's name.
  local source = "return (function(...) return ... end)(" .. case .. ")"
  report(case, pcall(assert((loadstring or load)(source, "=case"))))
end
