"""Common slips get a hint, and other mistakes get none."""

import pickle
import subprocess
import sys

import pytest

import moonlet
from moonlet import Lua, LuaError
from moonlet.bytecode.errors import ChunkError
from moonlet.compiler import compile_source
from moonlet.dialects import VERSIONS, dialect_of
from moonlet.embed.hints import syntax_hint
from moonlet.embed.hints.names import WITHHELD
from moonlet.embed.hints.sites import Site
from moonlet.lupa import LuaRuntime

# Each piece of a hint, with sources that must get it.
SYNTAX = {
    "'~='": ["if a != b then end", "x = a!=b", "x = a !== b", "x = a <> b", "x = 'é' -- !\nwhile x != 1 do end"],
    "'x = x + y'": ["x += 1", "t.n+=1", "t[i] += 1", "local x = 0\nx += 1"],
    "'x = x - y'": ["x -= 1"],
    "'x = x .. y'": ["s ..= 'a'"],
    "'x = x // y'": ["x //= 2"],
    "'x = x + 1'": ["x++", "++x", "y = x++", "t.n++;"],
    "'x = x - 1'": ["x--\nprint(x)", "while x do t.n--;\nend"],
    "'and'": ["if a && b then end", "x = a&&b"],
    "'or'": ["if a || b then end"],
    "'not x'": ["if !done then end", "x = a and !(b)"],
    "write '=='": ["if a === b then end"],
    "compare with '=='": ["if a = 1 then end", "if (a.b = 1) then end", "while f(x) = 1 do end"],
    "no named arguments": ["search(query='a')", "x = t.f(1, limit = 2)", "f = function(a, b=2) end"],
    "'^'": ["x = 2 ** 3"],
    "no '?'": ["x = a ? b : c", "x = a?.b"],
    "no 'continue'": [
        "for i = 1, 2 do if i then continue end end",
        "while x do\n  continue\n  f()\nend",
        "repeat continue; until x",
    ],
    "not '//'": ["// note\nx = 1", "f() // call the thing", "x = 1 // the first one\ny = 2", "if x then // so\nend"],
    "not '#'": ["# note\nx = 1", "x = 1 # one", "#TODO\nx = 1", "t = {\n  1, # the first one\n}"],
    "--[[": ["/* note */ x = 1"],
    "'#!'": ["#!/usr/bin/lua\nx = 1"],
    "byte order mark": ["\ufeffx = 1"],
    "straight quotes": ["x = \u201ca\u201d"],
    "code fence": ["```lua\nx = 1\n```"],
    "backticks": ["x = `a`"],
    "'elseif'": [
        "if a then f() elif b then g() end",
        "if a then\n  f()\nelif (b) then\nend",
        "if a then f() elsif not b then end",
        "if a then\n  f()\nelse if b then\n  g()\nend\n",
        "function f()\n  if a then\n  else if b then\n  end\nend",
    ],
    "no braces": [
        "if (a) {\n  f()\n  g()\n}",
        "if a {\n  x = 1\n} else {\n}",
        "if a > 1 { return 1 }",
        "while a {\n  local x\n}",
        "for k, v in pairs(t) {\n  print(k)\n}",
        "function f(a) {\n  return a\n}",
        "function t.a:b() { }",
    ],
    "start with ':'": ["if a > 1:\n  f()", "if a:\n  f()\ng()", "function f(a):\n  return a"],
    "a loop is written": ["for (i = 0; i < 1; i++) {}"],
    "'function name": ["def f(a):\n  return a", "f = (a) => a"],
    "'local'": ["let x = 1", "var x = 1", "f()\nconst x = 1"],
    "require": ["import json"],
    "pcall": ["try:\n  f()\nexcept Exception:", "try {\n  f()\n  g()\n}", "try\n  f()\ncatch"],
    "in braces": ["x = [1, 2]", "f([])", "return [1]"],
    "{name = value}": ["x = {a: 1}", 'x = {"a": 1}', "x = {a = 1, b: c}", "x = {a: 'b'}"],
}
OTHER_SYNTAX_ERRORS = [
    "x = = 1",
    "x = (a = 1)",
    "x = '!=' +",
    "-- a != b\nx =",
    "x = 'a != b",
    "local continue = 1; continue = = 2",
    "local continue = 1; x = continue +",
    "x = #t +",
    "if #t then x y",
    "x = {1 2}",
    "for _, x in ipairs {1 2} do end",
    "if check {1 2} then end",
    "if a:b() x = 1 end",
    "if a\n  x = 1\nend",
    "x = {a:b}",
    "x =\n  [1] = 2,\n}",
    "if a then\nelse\n  if b then\n  end\n",
    "if a then else if b then end end\ndo",
    "local let = 1\nlet\nx = 1",
    "x -- a note\ny = 1",
    "x = a - - ",
]


def failure_of(run, source, **options):
    with pytest.raises(LuaError) as raised:
        run(source, **options)
    return raised.value


@pytest.mark.parametrize("version", VERSIONS)
def test_the_syntax_of_other_languages(version):
    load = Lua(version=version).load
    hints = {(source, piece): failure_of(load, source).hint for piece in SYNTAX for source in SYNTAX[piece]}
    assert {source: hint for (source, piece), hint in hints.items() if piece not in (hint or "")} == {}


@pytest.mark.parametrize("version", VERSIONS)
def test_other_syntax_errors_get_no_hint(version):
    load = Lua(version=version).load
    assert {source: hint for source in OTHER_SYNTAX_ERRORS if (hint := failure_of(load, source).hint)} == {}


def test_advice_suits_the_version():
    assert "goto continue" in failure_of(Lua().load, "do continue end").hint
    assert "goto" not in failure_of(Lua(version="5.1").load, "do continue end").hint
    for source in ("x = a // b", "x = a // b\ny = 1", "x = a & b", "goto continue\n::continue::"):
        assert "have this syntax" in failure_of(Lua(version="5.1").load, source).hint


ACCOUNT = "local account = {total = 0}; function account:add(n) self.total = self.total + n end\n"
RUNNING = {
    "prnt(1)": "did you mean 'print'?",
    "Print(1)": "did you mean 'print'?",
    "return tostirng(1)": "did you mean 'tostring'?",
    "return stirng.rep('a', 2)": "did you mean 'string'?",
    "return string.fromat('a')": "did you mean 'string.format'?",
    "local math = math; return math.flor(1)": "did you mean 'math.floor'?",
    "return ('a'):uper()": "did you mean 'upper'?",
    "local total_cost = 1; return totalCost + 1": "did you mean 'total_cost'?",
    "local health = 1; return (function() return helth + 1 end)()": "did you mean 'health'?",
    "unit = {health = 1}; return unit.helth + 1": "did you mean 'unit.health'?",
    "total = 1; if totl > 100 then end": "did you mean 'total'?",
    "total = 1; return totl <= 100": "did you mean 'total'?",
    "unit = {health = 1}; return 0 < unit.helth": "did you mean 'unit.health'?",
    "order = {customer = {name = 'a'}}; return order.customer.nmae .. '!'": "did you mean 'customer.name'?",
    "items = {}; for _ in ipairs(itmes) do end": "did you mean 'items'?",
    "items = {}; for _ in pairs(itmes) do end": "did you mean 'items'?",
    "order = {items = {}}; for _ in ipairs(order.itmes) do print(1) end": "did you mean 'order.items'?",
    "local name = 'a'; return string.upper(nmae)": "did you mean 'name'?",
    "count = 2; s = ('a'):rep(cuont)": "did you mean 'count'?",
    "unit = {name = 'a'}; s = string.format('%s%d', unit.name, unit.nmae)": "did you mean 'unit.name'?",
    ACCOUNT + "account:Add(1)": "did you mean 'add'?",
    "local function f() later() end; local function later() end; f()": "the local 'later' is not in scope",
    "return 'a' .. None": "write 'nil'",
    "return null.x": "write 'nil'",
    "return True + 1": "write 'true'",
    "return len({})": "write '#x'",
    "return ('a b'):split()": "string.gmatch",
    "io.write(1)": "'io' is not available in this sandbox",
    "local io = io; io.write(1)": "'io' is not available",
    "require 'io'": "'io' is not available",
    "os.execute 'true'": "'os.execute' is not available",
    "dofile 'x'": "'dofile' is not available",
    "require 'lfs'": "'lfs' is not available",
    "error(select(2, pcall(function() io.write() end)), 0)": "'io' is not available",
    "require 'cjson.safe'": 'the module cjson is not open; use Lua(modules=["cjson"])',
    "concurrent.all {}": 'use Lua(modules=["concurrent"])',
    "return 'a' + 'b'": "join strings with '..'",
    "local name = 'a'; return name + 1": "join strings with '..'",
    ACCOUNT + "account.add(1)": "write 'object:add(...)'",
    ACCOUNT + "account.add()": "write 'object:add(...)'",
    ACCOUNT + "return account.add(1)": "call a method with ':'",
    "local t = {}; function t.f() return self.x end; t:f()": "declared with ':'",
    "s = 'a'; s.upper()": "write 'object:upper(...)'",
    "local t = {1}; for _, x in t do end": "ipairs(t)",
    "math:floor(1)": "write 'math.floor(...)'",
}
OTHER_ERRORS = [
    "nothing_like_it()",
    "player1 = {}; return player2.x",
    "return path.join()",
    "value = 1; valve()",
    "local t = {}; t.execute()",
    "local t = {}; t.fromat()",
    "debug('a')",
    "return 'a' .. str",
    "return 'a' * 2",
    "return {} + 1",
    "total, totals = {}, 1; return total < nothing_like_it",
    "local t = {}; return t[1] < t['']",
    "local x; return x + '1'",
    "string.upper()",
    "('a'):rep()",
    "count, counts = 1, {}; s = string.rep(counts, count)",
    "count = 1; s = string.rep(nil, cuont)",
    "items, item = {}, {}; for _ in (function() return next, nil end)(item) do end",
    "json.encode {}",
    "require 'socket'",
    "error 'prnt'",
    "local self; return self.x",
    ACCOUNT + "account:add()",
    "local t = {}; function t:f() self = nil; return self.x end; t:f()",
]


@pytest.mark.parametrize("version", VERSIONS)
def test_slips_that_fail_when_they_run(version, jit):
    hints = {source: failure_of(Lua(version=version, jit=jit).execute, source).hint for source in RUNNING}
    assert {source: hint for source, hint in hints.items() if RUNNING[source] not in (hint or "")} == {}


@pytest.mark.parametrize("version", VERSIONS)
def test_other_errors_get_no_hint(version, jit):
    hints = {source: failure_of(Lua(version=version, jit=jit).execute, source).hint for source in OTHER_ERRORS}
    assert {source: hint for source, hint in hints.items() if hint} == {}


@pytest.mark.parametrize("version", ["5.3", "5.4"])
def test_the_class_of_a_regular_expression(version):
    load = Lua(version=version).load
    assert "a pattern has '%d'" in failure_of(load, r"x = s:match('id=\d+')").hint
    assert "Lua 5.1 has this syntax" in failure_of(load, r"x = 'a\-b'").hint


def test_json_is_cjson_where_that_is_open():
    assert failure_of(Lua(modules=["cjson"]).execute, "json.encode {}").hint == "did you mean 'cjson'?"


def test_a_function_of_another_version_has_a_replacement():
    assert failure_of(Lua().execute, "unpack {}").hint.endswith("or write 'table.unpack'")
    assert failure_of(Lua(version="5.1").execute, "table.unpack {}").hint.endswith("or write 'unpack'")


def test_a_misspelt_argument_of_a_typed_function():
    @moonlet.typed
    def total(prices: dict[str, int], discount: tuple[int, int] = (0, 0)): ...

    lua = Lua()
    lua.globals.update(total=total, prices={}, range={1: 1}, ranges=1)
    assert failure_of(lua.execute, "total(prcies)").hint == "did you mean 'prices'?"
    assert failure_of(lua.execute, "total(prices, range)").hint is None


def test_a_string_that_is_taken_for_self():
    source = "local log = {prefix = ''}; function log:add(s) return self.prefix .. 'x', self end; log.add('a')"
    assert "write 'object:add(...)'" in failure_of(Lua().execute, source).hint


def test_the_method_of_a_hosts_object():
    class Unit:
        def hit(self):
            pass

    lua = Lua()
    lua.expose(Unit, methods=["hit"], attributes=["round"])
    lua.globals["unit"] = unit = Unit()
    unit.round = lua.eval("math.floor")
    assert failure_of(lua.execute, "unit.round()").hint is None
    assert "write 'object:write(...)'" in failure_of(Lua(trusted=True).execute, "out = io.stdout; out.write('')").hint
    assert "write 'object:hit(...)'" in failure_of(lua.execute, "unit.hit()").hint


def test_only_the_listed_members_of_a_hosts_object_are_suggested():
    class Unit:
        health = secret = 1

        def attack(self):
            pass

    lua = Lua()
    lua.expose(Unit, attributes=["health"], methods=["attack"])
    lua.globals["unit"] = Unit()
    hints = [failure_of(lua.eval, source).hint for source in ("unit.helth + 1", "unit:atack()", "unit.secert + 1")]
    assert hints == ["did you mean 'unit.health'?", "did you mean 'attack'?", None]


@pytest.mark.parametrize("version", VERSIONS)
def test_names_come_from_the_failing_functions_own_globals(version):
    lua = Lua(version=version)
    lua.globals["secret"] = lambda: None
    mod = lua.environment({"spawn": lambda: None})
    assert failure_of(lua.execute, "spwan()", env=mod).hint == "did you mean 'spawn'?"
    assert failure_of(lua.execute, "secert()", env=mod).hint is None
    assert failure_of(lua.execute, "spwan()").hint is None
    lua.execute("function string.shout() end", env=mod)
    assert failure_of(lua.execute, "('a'):shuot()", env=mod).hint == "did you mean 'shout'?"
    assert failure_of(lua.execute, "('a'):shuot()").hint is None


def test_names_are_found_in_either_table_layout_and_through_inheritance():
    source = "local _ENV = setmetatable({}, {__index = _G}); prnt()"
    assert failure_of(Lua(hash_seed=1).execute, source).hint == "did you mean 'print'?"


def test_a_module_that_only_needs_requiring():
    assert 'require("lfs")' in failure_of(Lua(trusted=True).execute, "lfs.dir()").hint
    assert 'require("cjson")' in failure_of(LuaRuntime().execute, "cjson.encode(1)").hint


def test_the_withheld_names_are_those_that_a_sandbox_lacks():
    names = """
        local names = {}
        for name, value in pairs(_G) do
          names[name] = true
          if name == "os" or name == "package" then for key in pairs(value) do names[name .. "." .. key] = true end end
        end
        return names
    """
    assert set(Lua(trusted=True).execute(names)) - set(Lua().execute(names)) == WITHHELD


def test_statements_given_to_eval():
    for run in (Lua().eval, LuaRuntime().eval):
        assert "run statements with execute" in failure_of(run, "local x = 1").hint
        assert failure_of(run, "1 +").hint is None


@pytest.mark.parametrize("run", [Lua().execute, moonlet.compile, LuaRuntime().execute])
def test_a_hint_is_a_note_and_no_part_of_the_message(run):
    error = pickle.loads(pickle.dumps(failure_of(run, "x += 1")))
    assert error.__notes__ == [f"hint: {error.hint}"]
    assert str(error).endswith(":1: syntax error near '+'")


def test_a_module_gets_the_hint_for_its_syntax(tmp_path):
    lua = Lua()
    (tmp_path / "rules.lua").write_text("return 1 != 2")
    lua.add_path(tmp_path)
    assert "'~='" in failure_of(lua.execute, "require 'rules'").hint


def test_a_hint_runs_no_lua_and_takes_no_steps():
    lua = Lua()
    lua.execute("reads = 0; setmetatable(_G, {__index = function() reads = reads + 1 end})")
    steps = []
    for source in ("prnt()", "zzzz()"):
        failure_of(lua.execute, source)
        steps.append(lua.steps)
    assert lua.globals["reads"] == 2 and steps[0] == steps[1]


def test_only_the_ends_of_a_huge_table_are_searched():
    lua = Lua()
    lua.execute("for i = 1, 5000 do _G['g' .. i] = i; if i == 2500 then middle = print end end; latest = print")
    hints = [failure_of(lua.execute, source).hint for source in ("prnt()", "midle()", "latets()")]
    assert hints == ["did you mean 'print'?", None, "did you mean 'latest'?"]


def test_the_search_for_a_slip_is_paid_for_and_bounded():
    def steps_for(lines):
        source, paid = f"f() -- {'.' * 100}\n" * lines + "x += 1", []
        with pytest.raises(ChunkError) as raised:
            compile_source(source, "=")
        assert syntax_hint(source, dialect_of("5.3"), lambda steps, _: paid.append(steps), raised.value.place)
        return sum(paid)

    assert steps_for(100) < steps_for(1500) > 0.9 * steps_for(4000)


def test_the_tokens_round_an_error_are_read_from_a_bounded_stretch():
    source = "f() " + " " * 300_000 + "= g" + " " * 300_000 + "h"
    with pytest.raises(ChunkError) as raised:
        compile_source(source, "=")
    site = Site(source, raised.value.place, dialect_of("5.3"), None)
    assert [site[index] for index in (-1, 0, 1, 2)] == ["", "=", "g", "<eof>"]


def test_start_up_imports_no_hints():
    script = "import sys, moonlet; moonlet.Lua().eval('1'); print(any('hints' in name for name in sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_the_command_shows_a_hint():
    command = [sys.executable, "-m", "moonlet", "--sandbox", "-e", "os.execute()"]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stderr.splitlines()
    assert lines[-1] == "moonlet: hint: 'os.execute' is not available in this sandbox"
