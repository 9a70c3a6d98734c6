"""What a host does on each request. Cases have the form of those in boundary.py, and a `Lua` has all three limits."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

from boundary import Work

import moonlet
import moonlet.lupa

LIMITS = moonlet.Limits(steps=10**7, seconds=60, memory=64 << 20)
RULE = """
local weight, distance, service = ...
local rates = {economy = 2, standard = 3, express = 7}
local price = rates[service] * math.max(weight, 1)
for _, zone in ipairs {100, 500, 2000} do
  if distance > zone then price = price + zone // 50 end
end
if weight > 30 and service == "express" then return "refused" end
return string.format("%s: %d", service:upper(), price)
"""
LIBRARY = """
local Form = {}
Form.__index = Form
local checks = {}
function checks.required(value) return value ~= "", "is missing" end
function checks.digits(value) return value:find("^%d+$") ~= nil, "must be a number" end
function checks.email(value) return value:find("^[%w.]+@[%w.]+%.%a+$") ~= nil, "is not an address" end
function checks.short(value) return #value <= 12, "is too long" end

local function trim(text) return text:match("^%s*(.-)%s*$") end
local function decode(text)
  return (text:gsub("+", " "):gsub("%%(%x%x)", function(code) return string.char(tonumber(code, 16)) end))
end
local function parse(query)
  local values = {}
  for name, value in query:gmatch("([^&=]+)=([^&]*)") do values[decode(name)] = trim(decode(value)) end
  return values
end

function Form.new() return setmetatable({fields = {}}, Form) end
function Form:field(name, ...)
  self.fields[#self.fields + 1] = {name = name, checks = {...}}
  return self
end
function Form:problems(query)
  local values, problems = parse(query), {}
  for _, field in ipairs(self.fields) do
    for _, check in ipairs(field.checks) do
      local ok, message = checks[check](values[field.name] or "")
      if not ok then problems[#problems + 1] = field.name .. " " .. message break end
    end
  end
  return table.concat(problems, "; ")
end
return Form
"""
USE_OF_LIBRARY = """
local Form, query = ...
local form = Form.new():field("name", "required", "short"):field("mail", "required", "email"):field("age", "digits")
return form:problems(query)
"""
SERVICES = ("economy", "standard", "express")
# For the whole process, as the cache is.
UNUSED_NUMBERS = count(100)


@dataclass
class Parcel:
    weight: int
    distance: int
    price: int = 0


def new_state(runtime: Any) -> Any:
    return runtime(limits=LIMITS) if runtime is moonlet.Lua else runtime()


def shipments(how_many: int) -> list[tuple[int, int, str]]:
    return [(n % 40, n * 37 % 3000, SERVICES[n % 3]) for n in range(how_many)]


def repeated_expression(runtime: Any) -> Work:
    lua = new_state(runtime)
    return lambda: [lua.eval("... * 3 > 100 and 'high' or 'low'", n) for n in range(5000)]


def new_expression(runtime: Any) -> Work:
    lua = new_state(runtime)
    return lambda: [lua.eval(f"{next(UNUSED_NUMBERS)} * 3 > 100 and 'high' or 'low'") for _ in range(1000)]


def loaded_rule(runtime: Any) -> Work:
    rule, requests = new_state(runtime).eval(f"function(...) {RULE} end"), shipments(5000)
    return lambda: [rule(*request) for request in requests]


def rule_from_source(runtime: Any) -> Work:
    lua, requests = new_state(runtime), shipments(300)
    return lambda: [lua.execute(RULE, *request) for request in requests]


def rule_in_new_state(runtime: Any) -> Work:
    requests = shipments(100)
    return lambda: [new_state(runtime).execute(RULE, *request) for request in requests]


def library_in_new_state(runtime: Any) -> Work:
    def serve(query: str) -> object:
        lua = new_state(runtime)
        return lua.execute(USE_OF_LIBRARY, lua.execute(LIBRARY), query)

    return lambda: [serve(f"name=Ada+{'L' * (n % 12)}&mail=ada%40example.org&age={n}x") for n in range(40)]


def object_attributes(runtime: Any) -> Work:
    lua = new_state(runtime)
    if runtime is moonlet.Lua:
        lua.expose(Parcel, attributes=["weight", "distance"], writable=["price"])
    rule = lua.eval("""function(parcel)
      parcel.price = parcel.weight * 2 + parcel.distance // 100
      if parcel.weight > 30 then parcel.price = parcel.price + 5 end
      return parcel.price
    end""")
    requests = shipments(3000)
    return lambda: [rule(Parcel(weight, distance)) for weight, distance, _ in requests]


def lupa_layer_callbacks(runtime: Any) -> Work:
    """The layer has lupa's interface, so the only limit that it can have is that on memory."""
    lua = (moonlet.lupa.LuaRuntime if runtime is moonlet.Lua else runtime)(max_memory=LIMITS.memory)
    lua.globals().rate_of = {"economy": 2, "standard": 3, "express": 7}.get
    lua.globals().label = lambda service, price: f"{service}: {price}"
    rule = lua.eval("function(weight, _, service) return label(service, rate_of(service) * weight) end")
    requests = shipments(3000)
    return lambda: [rule(*request) for request in requests]


CASES: tuple[Callable[[Any], Work], ...] = (
    repeated_expression,
    new_expression,
    loaded_rule,
    rule_from_source,
    rule_in_new_state,
    library_in_new_state,
    object_attributes,
    lupa_layer_callbacks,
)
