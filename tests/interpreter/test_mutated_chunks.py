"""Whatever passes the verifier runs without a Python exception, in every tier."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import make_state

from moonlet.bytecode import opcodes as op
from moonlet.bytecode.dump import dump
from moonlet.bytecode.errors import ChunkError
from moonlet.bytecode.undump import undump
from moonlet.compiler import compile_source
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
DRIVER = """
local numeric, generic, jumps = (...)()
for _ = 1, 5 do
  pcall(numeric, 3) pcall(generic, { 1, x = 2 }) xpcall(jumps, debug.traceback, 3)
  local co = coroutine.create(jumps or type)
  while coroutine.resume(co, 3) do debug.getlocal(co, 0, 1) end
end
collectgarbage()
"""
# The offset and width of the opcode, A, C and B.
FIELDS = ((0, 6), (6, 8), (14, 9), (23, 9))
TIERS = ("off", "always", "eager", "failing")
CHUNK = dump(compile_source(SOURCE, "=mutant"))


def mutate(function, random):
    code, pc = function.code, random.randrange(len(function.code))
    offset, width = random.choice(FIELDS)
    mask = (1 << width) - 1
    field = random.choice((random.randrange(47 if offset == 0 else 12), (code[pc] >> offset) + random.randint(-4, 4)))
    code[pc] = random.choice((code[pc] & ~(mask << offset) | (field & mask) << offset,) * 4 + (random.choice(code),))


def verified_mutant(random):
    chunk = CHUNK
    for _ in range(random.randint(1, 6)):
        main = undump(chunk, "=mutant")
        mutate(random.choice(main.children), random)
        try:
            undump(dump(main), "=mutant")
        except ChunkError:
            continue
        chunk = dump(main)
    return undump(chunk, "=mutant")


def run(mutant, mode):
    state = make_state(mode, io.BytesIO())
    state.meter.is_counting = True
    state.collector.set_limit(1 << 22)
    state.meter.switch_to(Budget(max_steps=2000))
    driver = state.engine.instantiate(state, compile_source(DRIVER, "=driver"))
    try:
        state.engine.enter(state, driver, (state.engine.instantiate(state, mutant),))
    except (ScriptError, LimitReached):
        pass
    return state.meter.switch_to(Budget()).steps


@given(st.randoms(use_true_random=True), st.sampled_from(TIERS))
def test_verified_mutant_ends_in_lua(random, mode):
    assert 0 < run(verified_mutant(random), mode) < 3000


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
