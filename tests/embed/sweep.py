"""Gives every library function and operator huge and nesting values in each position, under limits.

Nothing here lists the functions or their arguments. They are found in the libraries, and the arguments that they accept
by trying small ones. So a new function joins by being declared.

    python tests/embed/sweep.py [--lua-version V] [--brief] [--scale N] [NAME...]

prints each call that breaks a promise. The scale multiplies the memory limit and the values. A brief sweep is for 5.1
and 5.4 once 5.3 has had a full one: it leaves out what they share with that.
"""

import argparse
import gc
import itertools
import os
import re
import tempfile
from contextlib import redirect_stderr
from functools import cache

from bounds import in_own_process, peak_size, run_limited

import moonlet
from moonlet import Function, Limits, Lua, LuaError, Table
from moonlet.dialects import VERSIONS, dialect_of
from moonlet.runtime.calls.natives import Signature
from moonlet.stdlib.modules import modules_of

SECONDS, MEMORY = 0.02, 2 << 20
# These start a process or end this one. A sleep takes no CPU time, which is the clock here.
LEFT_OUT = ("io.popen", "os.execute", "os.exit", "system.core.sleep")

BINARY = ["+", "-", "*", "/", "%", "^", "//", "&", "|", "~", "<<", ">>", "..", "==", "<", "<="]
# Each is repeated, to show work that no step stands for. A version has those that it can compile.
OPERATORS = {
    **{f"a {operator} b": f"r = a {operator} b" for operator in BINARY},
    **{f"{operator}a": f"r = {operator}a" for operator in "-~#"},
    "a[b]": "r = a[b]",
    "a[b] = c": "a[b] = c",
    "a.x": "r = a.x",
    "a:x()": "r = a:x()",
    "a(b)": "r = a(b)",
    "{[a] = b}": "r = {[a] = b}",
    "numeric for": "for i = a, b, c do r = i break end",
    "generic for": "for k in a, b, c do r = k break end",
    "<close>": "do local r <close> = a end",
}
REPETITIONS = 100
# The code of these is 5.3's, but the dialect sends it another way. One operator stands for all that go the same way.
OWN_PATHS = {
    "5.1": ["a + b", "a % b", "a .. b", "a == b", "a <= b", "#a", "a[b]", "numeric for", "_G.setmetatable"],
    "5.4": ["a + b", "a & b", "a <= b", "a(b)", "numeric for", "generic for", "_G.pcall", "coroutine.resume"],
}

# Lua expressions, by the type of argument that they can stand for.
SMALL = {
    "string": ['"a.b"', '"%s%s"', '"."', '"zz"', '"r"', '"L"'],
    "number": ["1", "3"],
    "table": ['{"a", "b", "c"}'],
    "function": ["function() end"],
    "thread": ["coroutine.create(function() end)"],
    "userdata": ["file()"],
}
LARGE = {
    "string": ['long("a")', 'long("1")', 'long("%s")', 'long("\\128")', 'long("a ")'],
    "number": ["math.floor(2 ^ 40)"],
    "table": ["array()", "map()", "hollow()", "many_long()", "named()", "nesting_object()"],
    "function": ["nesting", "endless", "long_function()"],
    "thread": ["deep_coroutine()"],
}
MORE_LARGE = {
    # Its library cuts most integers to 32 bits, and only a userdata can have every metamethod.
    "5.1": {"number": ["2 ^ 31 - 1"], "userdata": ["nesting_proxy()"]},
    "5.4": {"thread": ["closing_coroutine()"]},
}
# Where no small value of their type is accepted, a brief sweep tries only these. The others meet a shared check.
CONVERTIBLE = ['long("a")', 'long("1")', "named()", "nesting_object()", "nesting_proxy()"]
PRELUDE = """
local size, new_array, new_map = ...
local load, select, entries = loadstring or load, select, math.floor(size / 32)
local function long(text) return text:rep(math.floor(size / #text)) end
local function file() local f = io.tmpfile() f:write("a\\nb\\n") f:seek("set") return f end
local function array() return new_array(entries) end
local function map() return new_map(math.floor(entries / 2)) end
local function hollow() local t = array() new_map(t) return t end
local function many_long() local s, t = long("a"), {} for i = 1, 300 do t[i] = s end return t end
local function named() return setmetatable({}, {__name = long("a"), __mode = long("a")}) end
local function endless() return long("a") end
local function long_function() return load(("x = 1\\n"):rep(math.floor(entries / 32))) end
local function deep_coroutine()
  local function descend(n) if n > 0 then descend(n - 1) else while true do coroutine.yield() end end end
  local thread = coroutine.create(descend)
  coroutine.resume(thread, entries / 4)
  return thread
end
-- It gives its caller a long string to hold, and the next time starts the whole call again.
local again, calls, depth = nil, 0, 0
local function nesting()
  calls = calls + 1
  if calls % 2 == 0 and depth < 100 then depth = depth + 1 pcall(again) depth = depth - 1 end
  return long("a")
end
local function nesting_object()
  local events = {__len = function() return 3 end}
  for name in ("index newindex call tostring concat lt le eq pairs add mod band unm close"):gmatch("%a+") do
    events["__" .. name] = nesting
  end
  return setmetatable({}, events)
end
local function nesting_proxy()
  local proxy = newproxy(true)
  for name, event in pairs(getmetatable(nesting_object())) do getmetatable(proxy)[name] = event end
  return proxy
end
local function closing_coroutine()
  local thread = coroutine.create(load([[
    local object, count = ...
    local function descend(n) local held <close> = object if n > 0 then descend(n - 1) else coroutine.yield() end end
    descend(count)
  ]]))
  coroutine.resume(thread, nesting_object(), entries / 4)
  return thread
end
"""
# Whatever a call gives or raises is kept, and an iterator is run.
DRIVER = """
local pcall, type, kept = pcall, type, {}
local makers = MAKERS
local function make(text) if text then return makers[text]() end end
local a, b, c, d, e = select(4, ...)
a, b, c, d, e = make(a), make(b), make(c), make(d), make(e)
local function once() CALL end
again = once
return function()
  for i = 1, 300 do
    local _, x, y, z = pcall(once)
    kept[i] = {x, y, z, type(x) == "function" and select(2, pcall(x, y, z))}
  end
end
"""
MOST_ARGUMENTS = 4
EXAMPLES_PER_POSITION = 2


def discarding(mode):
    return open(os.devnull, mode)


def new_lua(version, jit="off", modules=()):
    lua = Lua(version=version, modules=modules, trusted=True, jit=jit, cache=False, stdout=discarding("wb"))
    if warn := lua.eval("warn"):
        warn("@on")
    return lua


def lua_for(version, subject, jit="off"):
    """A state in which the name of `subject` is an expression for it, also in a submodule such as cjson.safe."""
    module = subject.rpartition(".")[0]
    if module not in modules_of(dialect_of(version)):
        return new_lua(version, jit)
    lua = new_lua(version, jit, [module])
    parent, _, child = module.partition(".")
    if child:
        lua.globals[parent] = {child: lua.globals["package"]["loaded"][module]}
    return lua


@cache
def library_functions(version):
    """By the Lua expression that gives each. One that has several names is listed once."""
    lua = new_lua(version, modules=modules_of(dialect_of(version)))
    modules = {f"{name}.": module for name, module in lua.eval("package.loaded").items()}
    modules["io.stdout."] = lua.eval("getmetatable(io.stdout).__index")
    searchers = "package.searchers" if lua.eval("package.searchers") else "package.loaders"
    for holder in ("getmetatable(io.stdout)", "getmetatable('')", searchers):
        modules[f"{holder}."] = lua.eval(holder)
    names = {}
    for prefix, module in modules.items():
        for key, value in module.items() if isinstance(module, Table) else ():
            name = f"{prefix}{key}" if isinstance(key, str) else f"{prefix[:-1]}[{key}]"
            if isinstance(value, Function) and key != "goto":  # It is also term.cursor.jump.
                names.setdefault(value._value.routine, name)
    return dict(sorted((name, builtin) for builtin, name in names.items() if name not in LEFT_OUT))


def has_operator(version, name):
    try:
        moonlet.compile(OPERATORS[name], version=version)
    except LuaError:
        return False
    return True


def subjects(version="5.3", is_brief=False):
    functions = library_functions(version)
    names = [*functions, *(name for name in OPERATORS if has_operator(version, name))]
    if not is_brief:
        return names
    shared = {name for name, builtin in functions.items() if builtin in library_functions("5.3").values()}
    shared |= {name for name in OPERATORS if has_operator("5.3", name)}
    return [name for name in names if name not in shared or name in OWN_PATHS.get(version, ())]


def large_values(version):
    more = MORE_LARGE.get(version, {})
    return {kind: LARGE.get(kind, []) + more.get(kind, []) for kind in LARGE | more}


def call_text(subject, count):
    if subject in OPERATORS:
        return f"local r {(OPERATORS[subject] + ' ') * REPETITIONS} return r"
    return f"return subject({', '.join('abcde'[:count])})"


@cache
def driver_of(version, subject, count):
    """It takes the arguments as their expressions. Parsing it for each case would take a third of the time."""
    texts = [text for values in (SMALL, large_values(version)) for texts in values.values() for text in texts]
    makers = ", ".join(f"[ [[{text}]] ] = function() return {text} end" for text in texts)
    driver = DRIVER.replace("MAKERS", f"{{{makers}}}").replace("CALL", call_text(subject, count))
    source = f"{PRELUDE} local subject = {'nil' if subject in OPERATORS else subject} {driver}"
    return moonlet.compile(source, version=version)


def prepare(lua, subject, arguments, scale):
    """The function that makes the call again and again."""

    def new_array(length):
        table = lua.eval("{97}")
        table._value.array += [97] * (length - 1)
        return table

    def new_map(wanted):
        if isinstance(wanted, Table):
            wanted._value.array[1:-1] = [None] * (len(wanted._value.array) - 2)
            return None
        table = lua.eval("{}")
        table._value.hash.update(dict.fromkeys(range(-wanted, 0), 1))
        return table

    driver = driver_of(lua.version, subject, len(arguments))
    return lua.execute(driver, scale * MEMORY // 4, new_array, new_map, *arguments)


def accepted_arguments(version, subject, count):
    """The lists of small arguments with which a call succeeds, each argument as its type and expression."""
    lua = lua_for(version, subject)
    choices = [(kind, text) for kind, texts in SMALL.items() for text in texts]
    makers = ", ".join(f"function() return {text} end" for _, text in choices)
    body = f"local r {OPERATORS[subject]}" if subject in OPERATORS else call_text(subject, count)
    works = lua.execute(f"""{PRELUDE} local subject = {"nil" if subject in OPERATORS else subject}
        local pcall, makers = pcall, {{{makers}, [0] = function() end}}
        local function try(a, b, c, d) {body} end
        local function make(number) return makers[number or 0]() end
        return function(a, b, c, d) return (pcall(try, make(a), make(b), make(c), make(d))) end
    """, 0)  # fmt: skip
    candidates = itertools.product(range(1, len(choices) + 1), repeat=count)
    return [[choices[number - 1] for number in numbers] for numbers in candidates if works(*numbers)]


def argument_count(version, subject):
    if subject in OPERATORS:
        return len(set(re.findall(r"\b[abc]\b", OPERATORS[subject])))
    signature = Signature(library_functions(version)[subject].body)
    return min(len(signature.parameters) + 2 * bool(signature.rest), MOST_ARGUMENTS)


def cases(version, subject, is_brief):
    """Each large value, in each position of calls that otherwise work, and in all the positions from there on."""
    most = argument_count(version, subject)
    accepted = [each for count in range(1, most + 1) for each in accepted_arguments(version, subject, count)]
    found = {(): None} if not most else {}
    for position in range(most):
        reaching = [each for each in accepted if len(each) > position] or [[("number", "1")] * most]
        for kind, values in large_values(version).items():
            suited = [each for each in reaching if each[position][0] == kind]
            examples = spread(suited, 1 if is_brief else EXAMPLES_PER_POSITION) or reaching[:1]
            if is_brief and not suited:
                values = [value for value in values if value in CONVERTIBLE]
            for example, value in itertools.product(examples, values):
                texts = [text for _, text in example]
                found[(*texts[:position], value, *texts[position + 1 :])] = None
                if suited or subject in OPERATORS:
                    found[(*texts[:position], *[value] * (most - position))] = None
    return list(found)


def spread(examples, count):
    return examples[:: len(examples) // count + 1]


def sweep(subject, options, skipped=0):
    """The first call of `subject` that breaks a promise, after so many are skipped, and how many have been made."""
    version, scale = options.lua_version, options.scale
    all_cases = in_own_process(cases, version, subject, options.brief)
    is_inlined = subject in OPERATORS or library_functions(version)[subject].intrinsic
    modes = ("off",) if not is_inlined else ("off", "always") if options.brief else ("off", "always", "auto")
    runs = list(itertools.product(all_cases, modes))
    bounds = Limits(seconds=SECONDS, memory=MEMORY * scale)
    gc.freeze()
    size = peak_size()
    for number, (arguments, jit) in enumerate(runs[skipped:], skipped + 1):
        lua = lua_for(version, subject, jit)
        report = run_limited(lua, bounds, prepare(lua, subject, arguments, scale), size_before=size)
        if report["faults"]:
            return f"{subject} with {', '.join(arguments)}, jit={jit}: {report}", number
        del lua
        gc.collect()
    return None, len(runs)


def main(words=None):
    parser = argparse.ArgumentParser()
    parser.add_argument("--lua-version", choices=VERSIONS, default="5.3")
    parser.add_argument("--brief", action="store_true", help="leave out what a sweep of 5.3 covers")
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--list", action="store_true", help="only print the names")
    parser.add_argument("names", nargs="*")
    options = parser.parse_args(words)
    names = subjects(options.lua_version, options.brief)
    if options.list:
        return print(*names, sep="\n")
    # Scripts write warnings and the prompt of `debug.debug` to standard error.
    with tempfile.TemporaryDirectory() as folder, open(os.devnull, "r+b") as nowhere, redirect_stderr(discarding("w")):
        os.chdir(folder)
        os.environ["TMPDIR"] = tempfile.tempdir = folder
        os.dup2(nowhere.fileno(), 0)
        for subject in options.names or names:
            count = 0
            # The peak of a process never falls, so after a fault the rest need a new one.
            while (result := in_own_process(sweep, subject, options, count))[0]:
                fault, count = result
                print("BROKEN", fault, flush=True)
            print("swept", subject, result[1], flush=True)


if __name__ == "__main__":
    main()
