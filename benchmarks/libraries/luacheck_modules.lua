-- Lints Penlight's larger modules.
local luacheck = require "luacheck"
for _, module in ipairs { "pl.tablex", "pl.stringx", "pl.xml", "pl.data", "pl.Date" } do
  local file = assert(io.open(assert(package.searchpath(module, package.path))))
  local report = luacheck.check_strings({ file:read("a") }, { std = "lua53", max_line_length = 80 })
  file:close()
  local first = report[1][1]
  print(module, report.warnings, report.errors, first and luacheck.get_message(first))
end
