"""The vocabulary of Lua 5.1: doubles, environments, `arg`, userdata with metamethods, and yields that are refused.

Its "int" is a whole double. The edges lie around 10^14, where Moonlet stops holding one as a Python `int`, and 2^53.
"""

from differential.vocabulary import LUA_53, PLAIN_ROUND

_RESPELLED = {
    "table.unpack": "unpack",
    "math.type(v)": "type(v) == 'number'",
    "coroutine.isyieldable()": "coroutine.running()",
    "$int & 7": "$int % 8",
    "n <= 0": "not (n > 0)",  # A remainder may be NaN.
    " & 0xffff": " % 65536",
    "$bitwise": "$arithmetic",
    "xpcall($FUNCTION, trace, $arguments)": "xpcall(function(...) return $call end, trace)",
    "'nlt'": "'nlS'",
    "at.istailcall": "at.what",
    # A metamethod cannot yield, so it tries only once the program is warm.
    "pause(#type(k))": "(round > 5 and pause or math.abs)(#type(k))",
    "pause(type(p)": "(round > 5 and pause or assert)(type(p)",
}

_DEFINITIONS = {
    "exact": "local function exact(v) if type(v) ~= 'number' then return v end return ('%.17g'):format(v), 1 / v end",
    "scope": "local function scope(v) return setmetatable({ G = v }, { __index = _G }) end",
    "shift": "local function shift(level, v) setfenv(level, scope(v)) end",
    "seen": "local function seen(level) return getfenv(level).G end",
    "global": "local function global(n) G = G + n return G end",
    "packed": "local function packed(first, ...) return arg.n, arg[1], arg[arg.n] end",
    "spread": "local function spread(...) arg[1] = arg.n return unpack(arg, 1, arg.n) end",
    "blame": "local function blame(level) if round > 4 then error('blamed', level) end return level end",
    "relay": "local function relay(n, f, ...) if n > 0 then return relay(n - 1, f, ...) end return f(...) end",
    "handle": "local handle = newproxy(true) do local m = getmetatable(handle) m.__index = { x = 3 } "
    "m.__len = function(u, v) return round, v end m.__call = function(u, v) return v, type(u) end "
    "m.__eq = function() return round % 2 == 0 end m.__lt = m.__eq m.__unm = rawequal "
    "m.__concat = function(p, q) return type(p) .. type(q) end end",
    "waiting": "local function waiting(n, i) if i < n then return i + 1, round > 5 and pause(i) or i end end",
}

_INSTEAD = {
    "edge": (
        *("99999999999999", "99999999999998", "(-99999999999999)", "(-99999999999998)", "1e14", "(-1e14)"),
        *("100000000000001", "50000000000000", "10000000", "9999999", "(-10000001)", "94906267", "2147483647"),
        *("2147483648", "4294967297", "9007199254740991", "9007199254740992", "(-9007199254740991)", "1073741824"),
    ),
    "arithmetic": ("+", "+", "-", "-", "*", "*", "*", "%", "%", "/"),
}

_MORE = {
    "odd": ("'1e14'", "'-0'", "'0x10'", "'99999999999999'", "newproxy()"),
    "wild": ("(0.5 * 4)", "0", "handle"),
    "numeral": ("'10'", "'0'", "'-0'", "' 0x10 '", "'1e2'", "'99999999999999'", "'9007199254740993'", "'2.0'"),
    "whole": ("($INT / 1)", "($INT * 0.5 * 2)", "(2 ^ $small)", "($INT + 0.5 - 0.5)", "(round / 2)", "(0 * $INT)"),
    "level": ("1", "2", "2", "3", "round % 3 + 1"),
    "key": ("$whole", "$whole", "(- $INT)", "$edge"),
    "int": (
        *["($int $arithmetic $edge)", "($edge $arithmetic $int)", "($int * $int)", "(- $int)", "$whole"] * 2,
        *("($int * 0)", "(($INT - $INT) * $int)", "($int % $small)", "($int % $float)", "($int + 1)", "($int - 1)"),
        *("math.ceil($number / 4)", "math.floor(- $number)", "math.floor($int / $int)", "math.fmod($int, $int)"),
        *("(math.modf($number))", "math.abs(- $int)", "math.min(0, - $int)", "math.max(- $int, 0)", "(#$LIST * $int)"),
        *("($numeral $arithmetic $int)", "(- $numeral)", "(tonumber($numeral) * $int)", "(tonumber($int) or 0)"),
        *("($LIST[$whole] or 0)", "table.getn($LIST)", "(arg and arg.n or 0)", "(arg and arg[1] or 0)", "G", "G"),
        *("(packed($values))", "global($int)", "seen($level)", "getfenv(1).G", "relay(round % 3, math.abs, $int)"),
        *("(relay(round % 2, blame, $level))", "#handle", "handle.x", "(handle($int))", "#$OBJECT"),
    ),
    "float": ("(1 / $int)", "(1 / $int)", "($number % $number)", "$whole", "math.pow($int, 2)", "($int ^ $small)"),
    "str": ("(plain($whole) .. '')", "(plain($int) .. plain($int))", "table.concat({ plain($int), 2 ^ 1 }, 0)"),
    "bool": ("(1 / $int < 0)", "($int == $whole)", "($int $order $edge)", "(handle $order newproxy(handle))"),
    "values_call": (
        *("packed($values)", "spread($values)", "exact($int)", "unpack(arg or $LIST, 1, 2)", "handle($values)"),
        *("relay(round % 3, $FUNCTION, $arguments)", "math.modf($number)"),
    ),
    "protected": ("pause, $int", "relay, 1, blame, $level", "seen, $level"),
    "operator": (
        *("$OBJECT $order setmetatable({}, { __eq = Class.__eq, __lt = Class.__lt })", "$OBJECT $order handle"),
        *("$OBJECT $order setmetatable({}, { __eq = rawequal, __lt = rawequal, __le = Class.__le })", "-handle"),
        *("handle .. $any", "$int .. handle", "#newproxy()"),
    ),
    "results": ("$values_call", "relay(round % 2, $FUNCTION, $arguments)", "$int, G"),
    "statement": (
        *["print(exact($int))", "print(exact($number))", "$SET_INT = $INT $arithmetic $int print(exact($INT))"] * 3,
        "do local s = $edge for i = 1, 4 do s = s $arithmetic $int print(s, 1 / s) end end",
        "do local s = $int for i = -2, 2 do s = s * i $arithmetic $edge end print(exact(s)) end",
        "do local n = 0 for i = $range do print(i, 1 / i, i * $INT, -i) n = n + 1 if n > 3 then break end end end",
        "do local t = {} t[$whole] = 1 t[$INT] = 2 local k = next(t) print(next(t, k) and 2 or 1 / k) end",
        *["for k in pairs({ [$int] = 1 }) do print(k, 1 / k, k .. '', k + 1) end"] * 2,
        *("setfenv(1, scope($int))", "setfenv(1, _G)", "shift($level, $int)", "pcall(setfenv, $FUNCTION, scope($int))"),
        *("print(G, getfenv(1) == _G, getfenv($FUNCTION).G)", "G = G + 1 print(G, _G.G)", "print(global($int), G)"),
        *("print(pcall(seen, $level))", "setfenv(global, scope($int))", "print(loadstring('return G, ...')($values))"),
        "print(setfenv(loadstring('G = G + ... return G'), getfenv(1))($int))",
        "do local function f() return G end print(f()) setfenv(f, scope($int)) print(f(), G) end",
        "if round > 4 then module('m', package.seeall) G = $int print(_NAME, m.G, _G.G) end",
        *("print(arg and arg.n, arg and arg[round % 3])", "print(spread($values))", "print(packed($values))"),
        *("print(relay(round % 3, where, $level))", "print(relay(round % 3, trace, 'tail'))", "print($operator)"),
        *("print(pcall(relay, round % 3, seen, $level))", "print(pcall(pause, $int))", "print(pause($int))"),
        "table.foreachi({ 1, 2 }, function(i, v) print(round > 5 and pause(i) or i, v) end)",
    ),
    "change": (
        *("setfenv($FUNCTION, scope($wild))", "setfenv(global, scope($wild))", "setfenv(0, scope($wild))"),
        *("debug.setfenv($FUNCTION, scope($wild))", "shift(3, $wild)", "$SET_INT = $edge", "$SET_INT = $whole"),
        *("$SET_INT = 0", "$SET_INT = - ($INT - $INT)", "getmetatable(handle).__len = nil", "handle = $OBJECT"),
        *("getmetatable(handle).__le = rawequal", "Class.__lt = rawequal", "Class.__le = nil", "Class.__call = handle"),
    ),
    "range": (
        *("$whole, 3", "1, $whole", "$whole, $whole, $whole", "99999999999998, 1e15", "-99999999999998, -1e15, -1"),
        *("99999999999997, 99999999999999", "$numeral, $numeral", "- $INT, 1", "-1, 1", "1, -1, -1", "1, 1 / 0"),
        *("0, 1e15, 50000000000000", "2 ^ 53 - 2, 2 ^ 53 + 2", "1, 2, 0"),
    ),
    "iteration": ("waiting, 3, 0", "ipairs(arg or $LIST)", "handle, $INT"),
}

# Without `pcall`, which a yield cannot cross.
_COROUTINE_ROUND = (
    "do local co = coroutine.create(function(f, ...) return {result} end) print(coroutine.resume(co, {{0}})) "
    "while coroutine.status(co) ~= 'dead' do if round == 7 then print(debug.traceback(co)) end "
    "print(coroutine.resume(co, round)) end end"
)

LUA_51 = LUA_53.variant(
    respelled=_RESPELLED,
    without=r"[&|]|//|<<|>>|~(?!=)|tointeger|rawlen|__pairs",
    instead=_INSTEAD,
    more=_MORE,
    # 5.1's `print` stops at a zero byte, and the oracle's stand-in for it does not.
    literals=LUA_53.literals | {"str": tuple(text.replace(r"\0", r"\1") for text in LUA_53.literals["str"])},
    definitions=_DEFINITIONS,
    events=("add", "sub", "mul", "div", "mod", "pow", "unm", "concat", "len", "eq", "lt", "le", "call"),
    rounds=(PLAIN_ROUND, PLAIN_ROUND, *(_COROUTINE_ROUND.format(result=each) for each in ("f(...)", "1, f(...)"))),
    extra_arguments=("", ", 5", ", unpack({ 1, 2 }, math.floor(round / 3))"),
    loop_frame=("do local {turns} = 0 {opening} do", "end {closing} end"),
    loop_exits=("break",),
    jump_frames=(("repeat", "until true"),),
    jump_exit="break",
    call_frames=(
        ("print(pcall(function(...)", "end, $values))"),
        ("print(xpcall(function(...)", "end, trace))"),
        ("print(relay(round % 2, function(...)", "end, $values))"),
        ("print(setfenv(function(...)", "end, scope($int))($values))"),
        ("do local co = coroutine.create(function(...)", "end) for i = 1, 4 do print(coroutine.resume(co, i)) end end"),
    ),
)
