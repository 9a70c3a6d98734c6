from jit.cases.case import Case

from moonlet.jit import operations as ops

NO_TABLE = {AttributeError: "1; nil; 'text'; echo"}
NO_TABLE_FOR_KEY = {AttributeError: "1, 1; nil, 1; 'text', 1"}
STORE = "a[b] = c return a"
HOLED = "local function holed(key) local t = { 1, 2, 3, 4 } t[4] = key return t end"

CASES = [
    Case(ops.NEW_TABLE, "return {}, { x = a, y = b }, { a, b }, { a, x = b }", "1, 2"),
    Case(ops.NEW_TABLE, "local t = { x = a } t[1] = b t.y = t.x return t, #t, getmetatable(t)", "1, 2"),
    Case(ops.NEW_TABLE, "local t = { a, b } t[2] = nil return t, #t", "1, 2"),
    Case(ops.NEW_LIST, "local t = { 0, 0, ... } t.x = 1 t[2] = nil return t, t.x", "1, 2; 1"),
    Case(ops.METATABLE, "a.x = 1 return a", "{}", NO_TABLE),
    Case(ops.METATABLE, "return getmetatable(a)", "{}; with { y = 1 }"),
    Case(ops.SET_METATABLE, "setmetatable(a, b) return a.x, b.x", "{}, { __index = { x = 1 } }"),
    Case(ops.LACKS_HANDLER, "return #a", "with({}, list()); list()", NO_TABLE),
    Case(ops.IS_PLAIN_LIST, "table.insert(a, 5) return a", "list(); with({}, list())", NO_TABLE),
    Case(
        ops.ENDS_LIST,
        "local n = 0 for i, v in ipairs(a) do n = n + i end return n",
        "list()",
        {"inherited": "with(Magic)"},
        helped="heir({}, list())",
    ),
    Case(ops.LACKS_FIELD, "return a:get()", "heir { get = type }", NO_TABLE),
    Case(ops.GET_FIELD, "return a.x", "{ x = 1 }", {AttributeError: "{}; 1; nil"}),
    *[
        Case(ops.GET_FIELD, f"return a.{name}", f"{{ {name} = 1 }}", {AttributeError: "1; 'a'; type", KeyError: "{}"})
        for name in ("real", "upper", "entries", "routine", "payload", "upvalues", "hash", "array", "meta")
    ],
    Case(ops.GET_TABLE_FIELD, "return a.x, a.real", "{ x = 1, real = 2 }", {AttributeError: "{ x = 1 }"}),
    Case(ops.GET_TABLE_FIELD, "return a.x, a.array", "{ x = 1, array = 2 }", {KeyError: "{ x = 1 }"}),
    Case(ops.FIND_FIELD, "return a.x", "{}; { x = 1 }", NO_TABLE),
    Case(
        ops.INHERIT,
        "return a.x",
        "heir { x = 1 }; { x = 2 }; {}; heir({ x = 1 }, { x = false }); heir {}",
        {AssertionError: "heir(heir { x = 1 })"},
    ),
    # The first read is used twice, so it has a statement to itself.
    Case(
        ops.INHERIT,
        "local x = a.x if c then return a.x end return x",
        "heir { x = 1 }",
        {AttributeError: "with {}; heir(echo)"},
        warm="heir { x = 1 }; heir(heir { x = 1 }, { x = 2 }); {}, 1, true",
    ),
    Case(
        ops.INHERIT,
        "return a.x",
        "heir(heir { x = 1 }); heir(heir({ x = 1 }, { x = 2 })); heir {}; heir(heir {})",
        {AssertionError: "heir(heir(heir { x = 1 }))"},
    ),
    Case(
        ops.INHERIT,
        "return a.x",
        "{}; heir({ x = 1 }, { x = 2 })",
        {"inherited": "with(Magic)"},
        helped="with {}; heir(heir { x = 1 })",
    ),
    Case(ops.SET_FIELD, "a.x = b return a", "{ x = 1 }, 2; { x = 1 }, nil"),
    Case(ops.SET_FIELD, "a.hash = b a.real = b return a", "{ hash = 1, real = 1 }, 2"),
    Case(ops.ADD_FIELD, "a.x = b return a", "{}, 2; { x = 1 }, 2"),
    Case(
        ops.GET_ELEMENT,
        "return a[b]",
        "list(), 1; list(), 3",
        {**NO_TABLE_FOR_KEY, TypeError: "list(), 1.0", IndexError: "list(), 4; list(), math.maxinteger"},
    ),
    Case(
        ops.SET_ELEMENT,
        STORE,
        "list(), 1, 5; list(), 3, nil",
        {TypeError: "list(), 1.0, 5; { x = 1 }, 1, 5", IndexError: "list(), 4, 5"},
    ),
    Case(ops.FIND_INTEGER, "return a[1], a[#b]", "list(), ''; {}, 'x'; { [0] = 1, 2 }, ''; { [-1] = 5 }, 'xy'"),
    Case(
        ops.FIND_INTEGER,
        "return a[b]",
        "list(), 1; list(), 3; list(), 4; { [0] = 1 }, 0; { 1, 2, [-1] = 5 }, -1; { [9] = 1 }, 9",
        {**NO_TABLE_FOR_KEY, TypeError: "list(), 1.0; list(), 'x'"},
    ),
    Case(
        ops.SET_INTEGER,
        STORE,
        "list(), 1, 5; list(), 3, nil; list(), 4, 5; {}, 1, 5; { x = 1 }, 1, 5;{ [0] = nil }, 1, 5; { 1, x = 1 }, 2, 5",
        helped="list(), 4, nil; list(), 0, 5; list(), 5, 5; { 1, [3] = 3 }, 2, 5; { [2] = 2 }, 1, 5; { x = 1 }, 1, nil",
        warm="list(), 1, 5; list(), 4, 5",
    ),
    Case(
        ops.SET_INTEGER,
        STORE,
        "{ x = 1, y = 1 }, 9, 5; { x = 1, y = 1 }, 0, 5; { x = 1, y = 1 }, -1, 5",
        helped="{ x = 1 }, 9, 5; { x = 1, y = 1 }, 1, 5; { 1, x = 1, y = 1 }, 1, 5; { [9] = 1, y = 1 }, 9, nil",
        warm="{}, 9, 5",
    ),
    Case(ops.GET_KEY, "return a[b]", "{ k = 1 }, 'k'; { [9] = 1 }, 9", {**NO_TABLE_FOR_KEY, KeyError: "list(), 1"}),
    Case(ops.FIND_KEY, "return a[b]", "{ k = 1 }, 'k'; {}, 'k'", {AttributeError: "1, 'k'; 'text', 'len'"}),
    Case(ops.SET_KEY, STORE, "{}, 'k', 5; { k = 1 }, 'k', false"),
    Case(ops.RAW_GET, "return a[b]", helped="list(), 1; list(), 'k'; { k = 1 }, 'k'"),
    Case(ops.RAW_GET, "return rawget(a, b)", helped="list(), 1.0; with(Magic), 'k'"),
    Case(ops.RAW_SET, STORE, helped="list(), 1, 5; list(), 'k', 5; { k = 1 }, 'k', nil"),
    Case(ops.RAW_CLEAR, "a[b] = nil return a", helped="list(), 3; list(), 1; { k = 1 }, 'k'"),
    Case(ops.TABLE_LENGTH, "return #a", "list(); {}; { 1 }; { x = 1 }", helped="holed(); { nil }", setup=HOLED),
]
