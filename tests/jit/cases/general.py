"""The operators in full."""

from jit.cases.case import Case

from moonlet.jit import operations as ops

# A handler that is no Lua function is never inlined.
SETUP = "local function by(event, t) return with({ [event] = table.pack }, t) end"
LONG = ", ".join(["a"] * 201)

CASES = [
    Case(ops.INDEX, "return a.x", "{ x = 1 }; { x = false }", helped="by '__index'; {}; 'text'", setup=SETUP),
    Case(ops.INDEX, "return a[b]", helped="by '__index', 1; list(), 1.0; 'text', 'len'", setup=SETUP),
    Case(ops.INDEX_IF_NIL, "return a[b]", "heir({}, { k = 1 }), 'k'; {}, 'k'", helped="heir { k = 2 }, 'k'"),
    Case(ops.STORE, "a[b] = c return a, Magic.k", helped="with { __newindex = rawset }, 'k', 5; list(), 1.0, 5"),
    Case(ops.ARITHMETIC, "return a - b, -a", helped="'7', 2; by '__sub', 2", setup=SETUP),
    Case(ops.COMPARE, "return a < b, a <= b", helped="with(Magic), 1; 1, 2; 2, 2; 2, 1"),
    Case(ops.COMPARE, "return a == b", helped="with(Magic), {}; 1, 2; 2, 2"),
    Case(ops.LENGTH, "return #a", helped="with { __len = type }; list(); 'text'"),
    Case(ops.CONCATENATE, "return a .. b .. c", helped="'a', by '__concat', 1; 'a', 'b', 1", setup=SETUP),
    Case(ops.MAKE_TABLE, f"local t = {{ {LONG} }} return #t, t[201]", "1"),
    Case(ops.SET_LIST, "return { x = 1, 0, ... }", helped="1, 2; 1"),
    Case(
        ops.LOOP_BOUNDS,
        "local t = {} for i = a, b, c do t[#t + 1] = i if #t == 4 then break end end return t",
        helped="1, 2, 0.5; 1, 9, 2; 3, 1, -1",
    ),
]
