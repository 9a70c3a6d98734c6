"""What generated programs are made of: templates of Lua source, with `$name` for a part still to be chosen.

A name is a kind of expression (`$int`), a variable of a kind (`$INT`), or another table of this module.
A kind is only what a value is likely to be, since `CHANGES` and `$wild` put other types in its place.

Three rules keep the output the same in every correct Lua. A *list* never has a hole, and nothing else that a
program stores into has its length taken. A *map* is traversed only in ways that no order can affect. A number
becomes text only through `plain`, which hides NaN and so its sign.

The tables here are those of Lua 5.3. Each other version is a `variant` of them, in a module of its own.
"""

import re
from dataclasses import dataclass, replace

KINDS = ("int", "float", "str", "list", "map", "object")

# A definition goes into a program only if its key is found there. Later ones may use earlier ones.
DEFINITIONS = {
    "plain": "local function plain(v) return math.type(v) and v == v and v or 0 end",
    "floor|insert": "local floor, max, insert = math.floor, math.max, table.insert",
    "pick": "local function pick(n, ...) return (select(n % select('#', ...) + 1, ...)) end",
    "pause": "local function pause(...) if coroutine.isyieldable() then return coroutine.yield(...) end return ... end",
    "count": "local function count(n, sum) if n <= 0 then return sum end return count(n - 1, sum + n) end",
    "ping": "local ping, pong function ping(n, v, w) if n <= 0 then return v, w end return pong(n - 1, w, v) end "
    "function pong(n, v, w) return ping(n - 1, v + 1, w) end",
    "proxy": "local proxy = setmetatable({ y = 2 }, { __index = function(t, k) return pause(#type(k)) or 1 end, "
    "__newindex = function(t, k, v) print(type(k), type(v)) end, __call = function(t, v) return v, t.x end, "
    "__add = function(t, v) print(type(v)) return t.y + v end })",
    "upto": "local function upto(n, i) if i < n then return i + 1, i * i end end",
    "where": "local function where(n) local at = debug.getinfo(n, 'nlt') "
    "return at and at.currentline, at and at.name, at and at.istailcall end",
    "peek": "local function peek(n) local name, v = debug.getlocal(2, n) "
    "if name and name:byte() ~= 40 then return name, v end end",
    "poke": "local function poke(wanted, v) for n = 1, 40 do "
    "if debug.getlocal(2, n) == wanted then return debug.setlocal(2, n, v) end end end",
    "trace": "local function trace(m) return (debug.traceback(m, 2):gsub('main chunk.*', '')) end",
}

CLASSES = """\
local Base = { shared = 7 } Base.__index = Base
function Base:get() return self.x end
function Base:add(n) self.x = self.x + n return self end
local Class = setmetatable({}, Base) Class.__index = Class
function Class:both() return self.x, self.y end
local function new(x, y) return setmetatable({ x = x, y = y }, Class) end"""

EVENTS = (
    *("add", "sub", "mul", "div", "mod", "pow", "unm", "idiv", "band", "bor", "bxor", "shl", "shr", "bnot"),
    *("concat", "len", "eq", "lt", "le", "call"),
)

LITERALS = {
    "int": ("$small",) * 5 + ("$edge",),
    "float": ("0.5", "1.0", "2.0", "(-1.5)", "3.25", "0.0", "$odd_float"),
    "str": ("'a'", "'moon'", "''", "'10'", "'x'", "'0x10'", "' 2.5 '", "'\\0\\255'", "'y'"),
    "list": ("{ 1, 2, 3 }", "{ 5, 4, 3, 2, 1 }", "{ 7 }", "{ 1.5, 2 }"),
    "map": ("{ x = 1, y = 2 }", "{ 1, nil, 3, x = 4 }", "{ 3, 2, 1, a = 1, x = 2, y = 3 }", "{ [2] = 1, [0.5] = 2 }"),
    "object": ("new(1, 2)", "new(0.5, 3)"),
}

TEMPLATES = {
    "small": ("0", "1", "1", "2", "2", "3", "4", "7", "(-1)", "(-3)", "31", "63", "64", "255"),
    "edge": (
        *("1073741823", "1073741824", "(-1073741824)", "4294967295", "9007199254740992", "9007199254740993"),
        *("(-9007199254740993)", "0x7fffffffffffffff", "0x7ffffffffffffffe", "0x8000000000000000"),
        *("0x8000000000000001", "0x4000000000000000", "3037000500"),
    ),
    "odd_float": ("(-0.0)", "(1/0)", "(-1/0)", "(0/0)", "(2^53)", "(2^63)", "(-2^63)", "1e308", "5e-324", "(2^30)"),
    "odd": ("nil", "false", "true", "'3'", "'1.5'", "'z'", "2.0", "0.5", "(-0.0)", "(1/0)", "0", "(-1)", "$edge"),
    "wild": ("$odd", "$odd", "$edge", "$edge", "$odd_float", "$small", "new(2, 3)"),
    "number": ("$int", "$float"),
    "field": ("x", "x", "y", "y", "a", "shared", "hash", "real"),
    "key": ("$small", "$INT", "$INT", "$INT + 1", "$INT - $INT", "$STR", "$FLOAT", "$bool", "$OBJECT", "$any"),
    "order": ("<", "<=", ">", ">=", "==", "~="),
    "arithmetic": ("+", "+", "-", "-", "*", "*", "//", "%"),
    "bitwise": ("&", "|", "~", "<<", ">>"),
    "int": (
        *["($int $arithmetic $int)"] * 6,
        *["($int $bitwise $int)"] * 2,
        *("(- $int)", "(~ $int)", "($int & 255)", "($int % 5)", "($int // 3)", "($int >> 1)", "($int << 3)"),
        *("(($int * $int + $int) & 0xffff)", "#$LIST", "#$STR", "$LIST[1]", "$LIST[#$LIST]", "($LIST[$int] or 0)"),
        *("$LIST[$int % #$LIST + 1]", "($MAP.$field or 1)", "($MAP[$key] or 2)", "$OBJECT.x", "$OBJECT.shared"),
        *("$OBJECT:get()", "$OBJECT:add($int).x", "($bool and $int or $int)", "($call or 0)", "count($int & 7, $int)"),
        *("math.floor($number)", "floor($number)", "math.abs($int)", "math.max($int, $int)", "math.min($int, $number)"),
        *("math.min($int, $number, $int)", "math.max($int, $int, $int, $int)", "($STR:byte($INT, $INT) or 0)"),
        *("($STR:byte($int) or 0)", "(string.byte($str) or 0)", "$STR:len()", "select('#', $values)", "G"),
        *("pick(round, $int, $int, $wild)", "assert($int)", "(rawget($MAP, $key) or 3)", "(pause($int) or 0)"),
        *("(ping($int & 7, $int, $int))", "proxy.$field", "proxy[$key]", "(proxy + $int)", "(proxy($int))"),
        *("($overloaded $arithmetic $int)", "($int $bitwise $overloaded)", "(math.tointeger($number) or 0)"),
    ),
    "float": (
        *["($float $arithmetic $number)", "($number $arithmetic $float)", "($number / $number)"] * 2,
        *("($number ^ 2)", "(2 ^ $small)", "($FLOAT ^ (-1))", "(- $float)", "math.sqrt($number)", "math.abs($float)"),
        *("math.max($number, $float)", "math.min($float, $float)", "($int + 0.0)", "($bool and $float or $int)"),
        *("('10' $arithmetic $number)", "math.fmod($float, $number)", "math.ceil($number)"),
    ),
    "str": (
        *("($str .. 'k')", "('<' .. $str .. '>')", "($str .. plain($int))", "(plain($number) .. ':' .. $str)"),
        *("($str .. round)", "$STR:sub($int, $int)", "$STR:sub($INT, $INT)", "string.sub($str, 2, 3)", "type($any)"),
        *("tostring(plain($int))", "$STR:upper()", "($bool and $str or $str)", "('%s'):format(plain($number))"),
    ),
    "bool": (
        *["($int $order $int)"] * 4,
        *("($number $order $number)", "($str $order $str)", "($any == $any)", "($any ~= nil)", "(not $any)"),
        *("($bool and $bool)", "($bool or $bool)", "($INT % 2 == 0)", "(round > 4)", "(round % 2 == 0)"),
        *("($OBJECT == $object)", "(getmetatable($OBJECT) == Class)", "(type($any) == 'number')"),
    ),
    "list": ("{ $int or 0, $int or 0 }", "{ table.unpack($LIST, 1, math.min(#$LIST, 1)) }", "{ 1, 2, 3, 4 }"),
    "map": (
        *("{ x = $int, y = $any }", "{ $any, $any, a = $int }", "{ $values }", "{ [$key] = $any, $int }", "{}"),
        *("{ x = $int, x = $int, $values }", "setmetatable({ y = $int }, { __index = $MAP })"),
    ),
    "object": ("new($int, $any)", "$OBJECT:add($int)", "setmetatable({ x = $int }, Class)"),
    "any": (
        *("$int", "$int", "$float", "$str", "$bool", "$wild", "$MAP[$key]", "$MAP.$field", "$OBJECT.$field"),
        *("$LIST[$int]", "($any or $any)", "($any and $any)", "($call)", "($values_call)", "$OBJECT"),
    ),
    "values": ("$any", "$any, $any", "$values_call", "$any, $values_call", "$call", "$varargs", "$int, $varargs"),
    "values_call": (
        *("$call", "$OBJECT:both()", "select(2, $any, $values)", "select(-1, $any, $values)", "pause($values)"),
        *("next($LIST, 1)", "table.unpack($LIST, 1, 2)", "string.char($int & 63, 65):byte(-2, -1)"),
        *("table.unpack($MAP, 1, 3)", "pcall($protected)", "$STR:byte(1, 2)", "$STR:byte($INT)", "assert(1, $values)"),
    ),
    "protected": ("$FUNCTION, $arguments", "error, $any", "$OBJECT, $int", "math.floor, $any"),
    "operator": (
        *("$OBJECT $arithmetic $any", "$number $bitwise $OBJECT", "$OBJECT / 2", "2 ^ $OBJECT", "-$OBJECT", "~$OBJECT"),
        *(
            "#$OBJECT",
            "$STR .. $OBJECT .. 'k' .. 1",
            "$OBJECT $order $object",
            "$int $order $OBJECT",
            "$OBJECT($values)",
        ),
    ),
    "statement": (
        *["$SET_INT = $int"] * 8,
        *["$SET_FLOAT = $float", "print($values)", "print($int, $float)"] * 2,
        *("$SET_STR = $str", "$SET_INT, $SET_INT = $INT, $INT", "$SET_INT, $SET_FLOAT = $int, $float", "G = $int"),
        *("$SET_LIST = $list", "$SET_MAP = $map", "$SET_OBJECT = $object", "$call", "$call", "pause($values)"),
        *("do local l = $LIST l[#l + 1] = $int or 0 end", "table.insert($LIST, $int or 0)", "insert($LIST, round)"),
        *("table.insert($LIST, 1, $int or 0)", "print(#$LIST > 1 and table.remove($LIST, 1))"),
        *("do local l = $LIST if #l > 1 then l[#l] = nil end end", "print(#$LIST > 1 and table.remove($LIST))"),
        *("do local l = $LIST l[$int % #l + 1] = $int or 0 end", "$LIST[1] = $number or 0", "$OBJECT:add($int)"),
        *("$MAP[$key] = $int", "$MAP[$key] = $any", "$MAP[$key] = nil", "$MAP.$field = $int", "$MAP.$field = nil"),
        *("$OBJECT.$field = $int", "$OBJECT.y = $any", "rawset($MAP, $key, $int)", "print($operator)"),
        *("proxy.$field = $int", "proxy[$key] = $int", "print(proxy($values))"),
        *(
            "print(pcall(function(...) return $operator end, 1))",
            "print($str, $bool)",
            "if round == 6 then $change end",
        ),
        *("if $bool and round > 3 then error($any, round % 3) end", "print(xpcall($FUNCTION, trace, $arguments))"),
        *("print(where(round % 3 + 1))", "print(peek(round))", "print(trace('here'))", "poke('a', $int)"),
        *["do local ok, v = pcall($FUNCTION, $arguments) print(ok, v) end"] * 2,
        "print(pcall(function(...) $SET_INT = $int if $bool then error($any, round % 3) end return $values end, 1))",
        "print(select(round % 3 + 1, $values))",
        "do local n = 0 for k, v in pairs($MAP) do n = n + #type(k) * #type(v) end print(n) end",
        "do local m, n = $MAP, 0 for k, v in next, m do n = n + 1 if v ~= 1 then m[k] = nil end end print(n) end",
        "for k, v in pairs($MAP) do if k == 'x' then print(v) break end end",
    ),
    "results": ("$int", "$int, $values", "$call", "a, b, c"),
    "handler": ("return 3", "return rawequal(p, q)", "return pause(type(p), type(q))", "print(where(1)) return 1, 2"),
    "change": (
        *["$SET_INT = $wild"] * 6,
        *("$SET_FLOAT = $wild", "$SET_FLOAT = $odd_float", "$SET_STR = $odd", "$SET_LIST = $odd", "$SET_MAP = $odd"),
        *("$OBJECT.x = $wild", "$MAP.$field = $wild", "$LIST[1] = $wild or 0", "G = $wild", "$SET_OBJECT = $odd"),
        *("rawset(proxy, 'x', $wild)", "proxy = $MAP", "getmetatable(proxy).__index = Base"),
        *("Base.shared = $wild", "Class.shared = 8", "Class.get = function() return 9 end", "Base.get = nil"),
        *("$OBJECT.get = function(...) return select('#', ...) end", "setmetatable($OBJECT, Base)", "Class.y = 5"),
        *("Class.__index = function(_, k) return Base[k] end", "Class.__metatable = 1", "Class.__eq = rawequal"),
        *("Class.__newindex = function(t, k, v) print(k) rawset(t, k, v) end", "Class.__eq = function() return 1 end"),
        *("setmetatable($MAP, { __index = function(_, k) return 4 end })", "setmetatable($MAP, Base)"),
        *("setmetatable($MAP, { __newindex = function(_, k, v) print(k, v) end })", "setmetatable($LIST, Base)"),
        *("setmetatable($MAP, { __pairs = function() return upto, 2, 0 end })", "floor = math.ceil"),
        "setmetatable($LIST, { __len = function(t) print('#') return rawlen(t) end })",
        "setmetatable($LIST, { __index = function(_, k) return k == 4 and 4 or nil end })",
        # Swaps, because real Lua reports a function that has two names by whichever its random seed puts first.
        *("math.max, math.min = math.min, math.max", "math.abs, tonumber = tonumber, math.abs"),
        "string.len, string.byte = string.byte, string.len",
        *("setmetatable($LIST, { __newindex = function(t, k, v) print(k) rawset(t, k, v) end })", "G = nil"),
        *("getmetatable('').__add = function() return 6 end", "$SET_FUNCTION = select"),
        *("$SET_FUNCTION = function(...) return ... end", "$SET_FUNCTION = new(1, 1)", "collectgarbage()"),
        *("debug.setmetatable(nil, { __index = Base, __add = rawequal })", "setmetatable(_G, { __index = { G = 2 } })"),
        "debug.setmetatable(0, { __tostring = function() return 'n' end, __len = math.abs })",
    ),
    "range": (
        *("1, 3", "1, 3", "1, $int", "$int, $int", "3, 1, -1", "$int, 0, -2", "1, #$LIST", "$INT, $INT + 2", "0, 4, 2"),
        *("$int, $int, $int", "1, $float", "$float, 2, 0.5", "$edge, $edge", "$edge, $edge, $small", "1, 0"),
    ),
    "iteration": ("ipairs($LIST)", "ipairs($LIST)", "ipairs($MAP)", "upto, $int, 0", "upto, 3, 0", "$producer"),
    "producer": ("coroutine.wrap(function(...) for i = 1, 3 do coroutine.yield(i, $int) end end)",),
}

# Each calls the main function once. `{0}` is that function and its arguments.
PLAIN_ROUND = "print(pcall({0}))"
COROUTINE_ROUND = (
    "do local co = coroutine.wrap(function() print(pcall({0})) return Base end) "
    "local n = 0 repeat n = n + 1 until co(n) == Base print(n) end"
)
INSPECTED_ROUND = (
    "do local co = coroutine.create(function() return select(2, pcall({0})) end) "
    "repeat print(coroutine.resume(co, round)) if round == 7 then print(debug.traceback(co)) end "
    "until coroutine.status(co) == 'dead' end"
)

_AGAIN = "{turns} = {turns} + 1 if {turns} < {most} then goto {top} end"


@dataclass(frozen=True)
class Vocabulary:
    """A *frame* is the line that opens a block and the line that closes it. The generator fills in each `{name}`."""

    definitions: dict
    events: tuple
    literals: dict
    templates: dict
    rounds: tuple = (PLAIN_ROUND, PLAIN_ROUND, COROUTINE_ROUND, INSPECTED_ROUND)
    extra_arguments: tuple = ("", ", 5", ", table.unpack({ 1, 2 }, round // 3)")
    loop_frame: tuple = ("do local {turns} = 0 {opening} do", "end ::{skip}:: {closing} ::{done}:: end")
    loop_exits: tuple = ("break", "goto {skip}", "goto {done}")
    jump_frames: tuple = (
        *[("do do", "end ::{out}:: end")] * 3,
        *[("do local {turns} = 0 ::{top}:: do", "end " + _AGAIN + " ::{out}:: end")] * 3,
        ("do local {turns} = 0 if $bool then goto {out} end ::{top}:: do", "end ::{out}:: " + _AGAIN + " end"),
    )
    jump_exit: str = "goto {out}"
    # Frames that make a block the body of a function with `...`, and run it.
    call_frames: tuple = ()
    # Variables that cannot be assigned: (kind, attribute, value).
    attributed: tuple = ()

    def variant(self, *, more, definitions, instead=(), respelled=(), without="(?!)", **fields):
        """Templates are `respelled`, and dropped if they then match `without`. `instead` replaces whole tables."""

        def respell(text):
            for old, new in dict(respelled).items():
                text = text.replace(old, new)
            return text

        templates = {
            name: tuple(text for text in map(respell, choices) if not re.search(without, text))
            for name, choices in self.templates.items()
        } | dict(instead)
        templates |= {name: (*templates.get(name, ()), *choices) for name, choices in more.items()}
        definitions = {key: respell(text) for key, text in self.definitions.items()} | definitions
        return replace(self, definitions=definitions, templates=templates, **fields)


LUA_53 = Vocabulary(DEFINITIONS, EVENTS, LITERALS, TEMPLATES)
