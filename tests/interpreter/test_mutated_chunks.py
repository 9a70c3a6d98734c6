"""Whatever passes the verifier runs without a Python exception, in every tier and every dialect."""

import io
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import make_state

from moonlet.bytecode import opcodes as op
from moonlet.bytecode.dump import dump
from moonlet.bytecode.errors import ChunkError
from moonlet.bytecode.signatures import SIGNATURES
from moonlet.bytecode.undump import undump
from moonlet.compiler import compile_source
from moonlet.dialects import VERSIONS, dialect_of
from moonlet.runtime.limits.meter import Budget
from moonlet.runtime.signals import LimitReached, ScriptError

SOURCE = """
local total, log = 0, {}
local function pair(a, ...) local t = { a, ... } return #t, ... end
local function small(a, b) return a < b and a or b end
local function numeric(n)
  local sum = 0
  for i = 1, n do local own = i * 2 log[i] = function() own = own + 1 return own end sum = sum + small(own, 3) end
  for x = 1.5, 0, -1 do sum = sum - x end
  return sum, log[1]()
end
local function generic(t)
  local text = ""
  for k, v in pairs(t) do text = text:sub(1, 3) .. k .. v end
  for i, v in ipairs { pair(1, 2) } do total = total + (v & i) end
  return select("#", pair(text, not t, t == log))
end
local function jumps(n)
  local t = { x = n, n, n }
  while n > 0 do n = n - 1 if n == 1 then break end t.x = coroutine.isyieldable() and coroutine.yield(n) or n end
  repeat local m = n n = n + 1 until (function() return m end)() > 2
  return pair(t.x, t[1])
end
return numeric, generic, jumps
"""
SOURCE_51 = """
local total, log = 0, {}
local function pair(a, ...) return arg.n + #arg, a, unpack(arg) end
local function small(a, b) return a < b and a or b end
local function numeric(n)
  local sum = 0
  for i = 1, n do local own = i * 2 log[i] = function() own = own + 1 return own end sum = sum + small(own, 3) end
  for x = 1.5, 0, -1 do sum = -sum % x * 99999999999999 end
  return sum, log[1]()
end
local function generic(t, ...)
  local text = ""
  for k, v in pairs(t) do text = text:sub(1, 3) .. k .. v end
  for i, v in ipairs { pair(1, 2, ...) } do total = total + v ^ i end
  return select("#", pair(text, not t, t == log))
end
local function jumps(n)
  local t = { x = n, n, n }
  local function inner() x = n return getfenv(1), x end
  while n > 0 do n = n - 1 if n == 1 then break end t.x = coroutine.running() and coroutine.yield(n) or n end
  repeat local m = n n = n + 1 until (function() return m end)() > 2
  return pair(t.x, setfenv(inner, { getfenv = getfenv })())
end
return numeric, generic, jumps
"""
SOURCE_54 = """
local total, log = 0, {}
local guard = setmetatable({}, { __close = function() if coroutine.isyieldable() then coroutine.yield() end end })
local function pair(a, ...) local t <const>, g <close> = { a, ... }, guard return #t, ... end
local function numeric(n)
  local sum <close> = nil
  for i = 1, n do local own <close> = guard log[i] = function() return own end total = total + i // "1" end
  for x = 1.5, 0, -1 do local g <close> = guard if x < 1 then goto done end end
  ::done::
  return sum, log[1]()
end
local function generic(t)
  local text = ""
  for k, v in next, t, nil, guard do text = text:sub(1, 3) .. k .. v end
  for i, v in ipairs { pair(1, 2) } do if i > 1 then return pair(text, v & i) end end
end
local function jumps(n)
  local outer <close> = guard
  while n > 0 do local g <close> = guard n = n - 1 if n == 1 then break end end
  repeat local m <close> = guard n = n + 1 until (function() return m end)() and n > 2
  error(pair(n, n))
end
return numeric, generic, jumps
"""
DRIVER = """
local numeric, generic, jumps = (...)()
for _ = 1, 5 do
  pcall(numeric, 3) pcall(generic, { 1, x = 2 }) xpcall(function() return jumps(3) end, debug.traceback)
  local co = coroutine.create(jumps or type)
  while coroutine.resume(co, 3) do debug.getlocal(co, 0, 1) end
  co = coroutine.create(numeric or type)
  coroutine.resume(co, 3) pcall(coroutine.close, co)
end
collectgarbage()
"""
# The offset and width of the opcode, A, C and B.
FIELDS = ((0, 6), (6, 8), (14, 9), (23, 9))
TIERS = ("off", "always", "eager", "failing")
SOURCES = {"5.1": SOURCE_51, "5.3": SOURCE, "5.4": SOURCE_54}
CHUNKS = {
    version: dump(compile_source(SOURCES[version], "=mutant", dialect=dialect_of(version))) for version in VERSIONS
}


def mutate(function, random):
    code, pc = function.code, random.randrange(len(function.code))
    offset, width = random.choice(FIELDS)
    mask = (1 << width) - 1
    field = random.choice(
        (random.randrange(len(SIGNATURES) if offset == 0 else 12), (code[pc] >> offset) + random.randint(-4, 4))
    )
    code[pc] = random.choice((code[pc] & ~(mask << offset) | (field & mask) << offset,) * 4 + (random.choice(code),))


def verified_mutant(random, version):
    chunk, load = CHUNKS[version], partial(undump, chunk_name="=mutant", dialect=dialect_of(version))
    for _ in range(random.randint(1, 6)):
        main = load(chunk)
        mutate(random.choice(main.children), random)
        try:
            load(dump(main))
        except ChunkError:
            continue
        chunk = dump(main)
    return load(chunk)


def run(mutant, mode):
    state = make_state(mode, io.BytesIO(), mutant.dialect.version)
    state.meter.is_counting = True
    state.collector.set_limit(1 << 22)
    state.meter.switch_to(Budget(max_steps=2000))
    driver = state.engine.instantiate(state, compile_source(DRIVER, "=driver", dialect=mutant.dialect))
    try:
        state.engine.enter(state, driver, (state.engine.instantiate(state, mutant),))
    except (ScriptError, LimitReached):
        pass
    return state.meter.switch_to(Budget()).steps


@pytest.mark.parametrize("version", VERSIONS)
@given(st.randoms(use_true_random=True), st.sampled_from(TIERS))
def test_verified_mutant_ends_in_lua(version, random, mode):
    assert 0 < run(verified_mutant(random, version), mode) < 3000


def encode(opcode, a, b=0, c=0):
    return opcode | a << 6 | c << 14 | b << 23


def jump(opcode, a, offset):
    return opcode | a << 6 | offset + op.SBX_BIAS << 14


CRAFTED = {
    "reading taken results": [
        *(encode(op.NEWTABLE, 1), encode(op.VARARG, 2), encode(op.SETLIST, 1, 0, 1), encode(op.LEN, 0, 2)),
    ],
    "results in a captured variable": [
        *(encode(op.CLOSURE, 0), encode(op.NEWTABLE, 1), encode(op.VARARG, 2), encode(op.SETLIST, 1, 0, 1)),
        encode(op.CALL, 0, 1, 1),
    ],
    "going back into a finished loop": [
        *(encode(op.LOADK, register) for register in range(3)),
        *(jump(op.FORPREP, 0, 1), encode(op.MOVE, 4, 3), jump(op.FORLOOP, 0, -2), jump(op.JMP, 0, -3)),
    ],
}


@pytest.mark.parametrize("mode", TIERS)
@pytest.mark.parametrize("name", CRAFTED)
def test_crafted_function_ends_in_lua(name, mode):
    source = "return function(...) local a, b, c, d, e = 1 return function() return #c end end"
    main = compile_source(source, "=crafted")
    (function,) = main.children
    function.code, function.lines, function.locals = [*CRAFTED[name], encode(op.RETURN, 0, 1)], [], []
    assert 0 < run(undump(dump(main), "=crafted"), mode) < 3000
