"""The vocabulary of Lua 5.4: constants, variables to be closed, loops that do not wrap, and arithmetic on strings."""

from differential.vocabulary import LUA_53

_DEFINITIONS = {
    "random": "math.randomseed(42)",
    "closing": "local function closing(f) return setmetatable({}, { __close = f }) end",
    "guard": "local Guard = { __close = function(g, e) print('closed', g.x, e) end } "
    "local function guard(x) return setmetatable({ x = x }, Guard) end",
    "guarded": "local function guarded(n, ...) local g <close> = guard(n) return ... end",
    "chain": "local chain = setmetatable({}, { __call = setmetatable({}, "
    "{ __call = function(...) return select('#', ...), select(3, ...) end }) })",
}

_MORE = {
    "odd": ("'0x7fffffffffffffff'", "'1e1'", "' 4 '"),
    "numeral": ("'10'", "'0'", "' 0x10 '", "'1e2'", "'9223372036854775807'", "'9223372036854775808'", "'2.0'", "$STR"),
    "int": (
        *["($numeral $arithmetic $int)", "($int $arithmetic $numeral)", "(guarded($int, $int))"] * 2,
        *("(- $numeral)", "($int $bitwise $numeral)", "math.random($int)", "math.random(0)", "math.random(1, 100)"),
        *("math.random($int, $edge)", "(chain($values))", "(math.tointeger($numeral) or 0)"),
    ),
    "float": ("math.random()", "($numeral / $number)", "($numeral ^ 2)", "($float % $odd_float)", "($float ^ $small)"),
    "values_call": ("guarded($int, $values)", "guarded($int, $values)", "chain($values)"),
    "protected": ("chain, $int", "guarded, $int, $any"),
    "operator": ("$numeral $arithmetic $OBJECT", "$numeral $arithmetic $any", "$OBJECT <= $object", "$MAP[1].x"),
    "results": ("$varargs", "$values_call", "chain($values)"),
    "closer": (
        *["guard($int)", "closing(function(_, e, ...) $on_close end)"] * 4,
        *("$bool and guard(round)", "nil", "round < 6 and guard(round) or $wild", "round > 6 and $OBJECT"),
    ),
    "on_close": (
        *("print(e, pause($int))", "print(e, pause($int))", "$SET_INT = $int", "$statement", "$statement"),
        *("if round > 4 then error($any, round % 3) end", "print(e) if $bool then error('in handler') end"),
        *("print(where(1)) print(where(2))", "print(trace('closing'))", "local g <close> = guard(e) pause(1)"),
    ),
    "statement": (
        *["do local z <close> = $closer $statement end", "print(guarded($int, $values))"] * 3,
        *["do local y <close> = $closer local z <close> = $closer if $bool then error($any) end end"] * 2,
        *["do local n = 0 for i = $range do print(i) n = n + 1 if n > 3 then break end end end"] * 3,
        *("math.randomseed($small, round) print(math.random(1000))", "print(math.random($int, $int))"),
        *("print(chain($values))", "print($numeral $arithmetic $number)", "print($operator)"),
        "do local z <close> = $closer if round > 4 then return $results end end",
    ),
    "change": (
        *("getmetatable(guard()).__close = nil", "getmetatable(guard()).__close = chain", "Class.__close = print"),
        *("getmetatable(guard()).__close = pause", "getmetatable(guard()).__close = error", "Class.__call = chain"),
        *("getmetatable('').__mul = nil", "getmetatable('').__unm = string.len", "Class.__le = nil"),
        # Never an object, since Lua would take minutes to overflow its stack on a ring of `__call`s.
        *("getmetatable(chain).__call = $odd", "$SET_FUNCTION = chain", "$SET_INT = $numeral"),
        *("debug.setmetatable(0, { __close = function(n, e) print(n, e) end })", "Class.__name = 'Thing'"),
    ),
    "range": (
        *("math.maxinteger - 1, math.maxinteger", "math.mininteger + 1, math.mininteger, -1", "$edge, $edge, $edge"),
        *("math.maxinteger - round, 1 / 0, 3", "math.mininteger, math.maxinteger, math.maxinteger", "1, 3, 6 - round"),
        *("0, math.mininteger, math.mininteger", "$edge, $odd_float, $small", "$float, $float, $float", "1.0, 3"),
        *("0.1, 0.35, 0.1", "$int, $float, -1", "$odd_float, $odd_float", "1, round < 6 and 2 or $wild"),
    ),
    "iteration": (*["upto, 3, 0, $closer"] * 4, "next, { 5 }, nil, $closer", "$producer, nil, nil, $closer"),
    "producer": ("coroutine.wrap(function(...) local z <close> = $closer for i = 1, 2 do pause(i, $int) end end)",),
}

_CLOSED_ROUND = (
    "do local co = coroutine.create(function(f, ...) local z <close> = guard(round) return f(...) end) "
    "print(coroutine.resume(co, {0})) for i = 1, 8 - round do print(coroutine.resume(co, i)) end "
    "print(coroutine.close(co)) end"
)

LUA_54 = LUA_53.variant(
    more=_MORE,
    definitions=_DEFINITIONS,
    rounds=(*LUA_53.rounds, _CLOSED_ROUND),
    call_frames=(
        ("print(pcall(function(...) local z <close> = $closer", "end, $values))"),
        ("print(xpcall(function(...) local z <close> = $closer", "end, trace, $values))"),
        ("print(pcall(coroutine.wrap(function(...) local z <close> = $closer", "end), $values))"),
        (
            "do local co = coroutine.create(function(...) local z <close> = $closer",
            "end) for i = 1, round % 3 + 1 do print(coroutine.resume(co, i)) end print(coroutine.close(co)) end",
        ),
    ),
    attributed=(
        *[("closer", "close", "$closer")] * 6,
        *(
            ("int", "const", "$small"),
            ("int", "const", "$edge"),
            ("int", "const", "$int"),
            ("str", "const", "$numeral"),
        ),
        *(("float", "const", "$odd_float"), ("float", "const", "$small / 2"), ("map", "const", "$map")),
    ),
)
