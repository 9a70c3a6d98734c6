"""Gives every library function and operator huge and nesting values in each position, under limits.

Nothing here lists the functions or their arguments. They are found in the libraries, and the arguments that they accept
by trying small ones. So a new function joins by being declared.

    python tests/embed/sweep.py [--scale N] [NAME...]

prints each call that breaks a promise. The scale multiplies the memory limit and the values.
"""

import argparse
import gc
import io
import itertools
import os
import sys
import tempfile
from functools import cache

from bounds import in_own_process, peak_size, run_limited

import moonlet
from moonlet import Function, Limits, Lua, Table
from moonlet.runtime.calls.natives import Signature

SECONDS, MEMORY = 0.02, 2 << 20
# These start a process or end this one.
LEFT_OUT = ("io.popen", "os.execute", "os.exit")

BINARY = ["+", "-", "*", "/", "%", "^", "//", "&", "|", "~", "<<", ">>", "..", "==", "<", "<="]
# Each is repeated, to show work that no step stands for.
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
}
REPETITIONS = 100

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
    "string": ['long("a")', 'long("1")', 'long("%s")', 'long("\\x80")', 'long("a ")'],
    "number": ["1 << 40"],
    "table": ["array()", "map()", "hollow()", "many_long()", "named()", "nesting_object()"],
    "function": ["nesting", "endless", "long_function()"],
    "thread": ["deep_coroutine()"],
}
PRELUDE = """
local size, new_map = ...
local entries = size // 32
local function long(text) return text:rep(size // #text) end
local function file() local f = io.tmpfile() f:write("a\\nb\\n") f:seek("set") return f end
local function array() return {("a"):rep(entries):byte(1, -1)} end
local function map() return new_map(entries // 2) end
local function hollow() local t = array() new_map(t) return t end
local function many_long() local s, t = long("a"), {} for i = 1, 300 do t[i] = s end return t end
local function named() return setmetatable({}, {__name = long("a"), __mode = long("a")}) end
local function endless() return long("a") end
local function long_function() return load(("x = 1\\n"):rep(entries // 32)) end
local function deep_coroutine()
  local function descend(n) if n > 0 then descend(n - 1) else while true do coroutine.yield() end end end
  local thread = coroutine.create(descend)
  coroutine.resume(thread, entries // 4)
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
  for name in ("index newindex call tostring concat lt le eq pairs add unm"):gmatch("%a+") do
    events["__" .. name] = nesting
  end
  return setmetatable({}, events)
end
"""
# Whatever a call gives or raises is kept, and an iterator is run.
DRIVER = """
local pcall, type, kept = pcall, type, {}
local makers = MAKERS
local function make(text) if text then return makers[text]() end end
local a, b, c, d, e = select(3, ...)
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


def new_lua(jit="off"):
    return Lua(trusted=True, jit=jit, cache=False, stdout=open(os.devnull, "wb"))


def library_functions():
    """By the Lua expression that gives each."""
    lua = new_lua()
    modules = {f"{name}.": module for name, module in lua.eval("package.loaded").items()}
    modules["io.stdout."] = lua.eval("getmetatable(io.stdout)")
    modules["package.searchers."] = lua.eval("package.searchers")
    found = {}
    for prefix, module in modules.items():
        for key, value in module.items() if isinstance(module, Table) else ():
            name = f"{prefix}{key}" if isinstance(key, str) else f"{prefix[:-1]}[{key}]"
            if isinstance(value, Function) and name not in LEFT_OUT:
                found[name] = value._value.routine
    return dict(sorted(found.items()))


def subjects():
    return [*library_functions(), *OPERATORS]


def call_text(subject, count):
    if subject in OPERATORS:
        return f"local r {(OPERATORS[subject] + ' ') * REPETITIONS} return r"
    return f"return subject({', '.join('abcde'[:count])})"


@cache
def driver_of(subject, count):
    """It takes the arguments as their expressions. Parsing it for each case would take a third of the time."""
    texts = [text for values in (SMALL, LARGE) for texts in values.values() for text in texts]
    makers = ", ".join(f"[ [[{text}]] ] = function() return {text} end" for text in texts)
    driver = DRIVER.replace("MAKERS", f"{{{makers}}}").replace("CALL", call_text(subject, count))
    return moonlet.compile(f"{PRELUDE} local subject = {'nil' if subject in OPERATORS else subject} {driver}")


def prepare(lua, subject, arguments, scale):
    """The function that makes the call again and again."""

    def new_map(wanted):
        if isinstance(wanted, Table):
            wanted._value.array[1:-1] = [None] * (len(wanted._value.array) - 2)
            return None
        table = lua.eval("{}")
        table._value.hash.update(dict.fromkeys(range(-wanted, 0), 1))
        return table

    return lua.execute(driver_of(subject, len(arguments)), scale * MEMORY // 4, new_map, *arguments)


def accepted_arguments(subject, count):
    """The lists of small arguments with which a call succeeds, each argument as its type and expression."""
    lua = new_lua()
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


def argument_count(subject):
    if subject in OPERATORS:
        return sum(name in OPERATORS[subject].replace("break", "") for name in "abc")
    signature = Signature(library_functions()[subject].body)
    return min(len(signature.parameters) + 2 * bool(signature.rest), MOST_ARGUMENTS)


def cases(subject):
    """Each large value, in each position of calls that otherwise work, and in all the positions from there on."""
    most = argument_count(subject)
    accepted = [each for count in range(1, most + 1) for each in accepted_arguments(subject, count)]
    found = {(): None} if not most else {}
    for position in range(most):
        reaching = [each for each in accepted if len(each) > position] or [[("number", "1")] * most]
        for kind, values in LARGE.items():
            suited = [each for each in reaching if each[position][0] == kind]
            examples = spread(suited, EXAMPLES_PER_POSITION) or reaching[:1]
            for example, value in itertools.product(examples, values):
                texts = [text for _, text in example]
                found[(*texts[:position], value, *texts[position + 1 :])] = None
                if suited or subject in OPERATORS:
                    found[(*texts[:position], *[value] * (most - position))] = None
    return list(found)


def spread(examples, count):
    return examples[:: len(examples) // count + 1]


def sweep(subject, scale=1, skipped=0):
    """The first call of `subject` that breaks a promise, after so many are skipped, and how many have been made."""
    all_cases = in_own_process(cases, subject)
    is_inlined = subject in OPERATORS or library_functions()[subject].intrinsic
    runs = list(itertools.product(all_cases, ("off", "always", "auto") if is_inlined else ("off",)))
    bounds = Limits(seconds=SECONDS, memory=MEMORY * scale)
    gc.freeze()
    size = peak_size()
    for number, (arguments, jit) in enumerate(runs[skipped:], skipped + 1):
        lua = new_lua(jit)
        report = run_limited(lua, bounds, prepare(lua, subject, arguments, scale), size_before=size)
        if report["faults"]:
            return f"{subject} with {', '.join(arguments)}, jit={jit}: {report}", number
        del lua
        gc.collect()
    return None, len(runs)


def main(words=None):
    parser = argparse.ArgumentParser()
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--list", action="store_true", help="only print the names")
    parser.add_argument("names", nargs="*")
    options = parser.parse_args(words)
    if options.list:
        return print(*subjects(), sep="\n")
    with tempfile.TemporaryDirectory() as folder, open(os.devnull, "r+b") as nowhere:
        os.chdir(folder)
        os.environ["TMPDIR"] = tempfile.tempdir = folder
        os.dup2(nowhere.fileno(), 0)
        sys.stderr = io.StringIO()  # For the prompt of `debug.debug`.
        for subject in options.names or subjects():
            count = 0
            # The peak of a process never falls, so after a fault the rest need a new one.
            while (result := in_own_process(sweep, subject, options.scale, count))[0]:
                fault, count = result
                print("BROKEN", fault, flush=True)
            print("swept", subject, result[1], flush=True)


if __name__ == "__main__":
    main()
