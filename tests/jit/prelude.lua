-- What the cases in cases/ may use, and how they are run. Real Lua and Moonlet both load this.

local pack = table.pack or function(...) return { n = select("#", ...), ... } end
local unpack = table.unpack or unpack

function echo(...) return ... end
function relay(...) return ... end -- A second callee, for a call that must not be inlined.
function pause(...) return coroutine.yield(...) end
function linger(...) return coroutine.yield(...) end
function list() return { 10, 20, 30 } end
function with(metatable, t) return setmetatable(t or {}, metatable) end
function heir(parent, t) return with({ __index = parent }, t) end

Magic = {}
local events = "add sub mul div mod pow unm idiv band bor bxor shl shr bnot concat len eq lt le call index newindex"
for event in events:gmatch("%a+") do
  Magic["__" .. event] = function(_, key) if event ~= "index" or key ~= 3 then return event end end
end

local function describe(value, levels)
  local kind = math.type and math.type(value) or type(value)
  if kind == "number" then return value ~= value and "nan" or ("%.17g %s"):format(value, value) end
  if kind == "float" then return value ~= value and "nan" or ("%.17g"):format(value) .. "f" end
  if kind == "string" then return "'" .. value .. "'" end
  if kind == "integer" or kind == "boolean" then return tostring(value) end
  if kind ~= "table" or levels == 0 then return kind end
  local entries = {}
  for k, v in next, value do entries[#entries + 1] = describe(k, 0) .. "=" .. describe(v, levels - 1) end
  table.sort(entries)
  return "{" .. table.concat(entries, " ") .. "}"
end

local function show(...)
  local values = pack(...)
  for i = 1, values.n do values[i] = describe(values[i], 2) end
  print(table.concat(values, " "))
end

function call(f, arguments) show(pcall(f, arguments())) end

function resume(f, arguments)
  local thread = coroutine.create(f)
  show(coroutine.resume(thread, arguments()))
  while coroutine.status(thread) == "suspended" do show(coroutine.resume(thread, "resumed", 2)) end
end

-- The fields have the names of the attributes that generated code reads from Python objects.
local function impostor(value)
  return { entries = value, routine = value, generator_entry = value, payload = value, value = value,
    hash = value, array = value, meta = value, upvalues = value }
end

local scalars = pack(nil, true, false, "", "x", "2", "0x10", 0, -1, 64, 0x40000000, -0x40000000, 0x20000000000001,
  math.maxinteger or 99999999999999, math.mininteger or -99999999999999, 0.0, -1/math.huge, 2.0, -2.5, 2^63, 1e308, 1/0, -1/0, 0/0,
  function() end, math.abs, coroutine.create(echo), debug.upvalueid and debug.upvalueid(show, 1))
local makers = {
  list,
  userdata,
  function() return {} end,
  function() return with({}, { x = 1 }) end,
  function() return with(Magic) end,
  function() return with { __len = function() return 2 end } end,
  function() return with { __newindex = echo } end,
  function() return heir("text") end,
  function() return impostor(1) end,
  function() return impostor("a") end,
  function() return impostor("long enough") end,
  function() return impostor(echo) end,
  function() return with(impostor(1), { routine = { generator_entry = echo }, entries = {} }) end,
  function() return { routine = {} } end,
  function() return { routine = { generator_entry = nil }, entries = "" } end,
}

-- Puts every kind of value in place of each argument in turn, and then in place of them all.
function sweep(run, f, arguments)
  local count = select("#", arguments())
  for position = count > 1 and 0 or 1, count do
    for i = 1, scalars.n + #makers do
      local values = pack(arguments())
      for each = 1, count do
        if each == position or position == 0 then
          if i <= scalars.n then values[each] = scalars[i] else values[each] = makers[i - scalars.n]() end
        end
      end
      run(f, function() return unpack(values, 1, count) end)
    end
  end
end
