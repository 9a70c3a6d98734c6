import inspect
import sys

import pytest
from compiler.reference import load_in_both, moonlet_load

from moonlet.compiler import compile_source


def numbered(template, count, separator=" "):
    return separator.join(template.replace("#", str(number)) for number in range(count))


def upvalues(count):
    outer, inner = numbered("a#", 150, ","), numbered("b#", count - 150, ",")
    return f"local {outer} function f() local {inner} return function() return {{{outer}, {inner}}} end end"


# The source for a size, and the largest size that compiles.
NESTINGS = {
    "parentheses": (lambda n: "return " + "(" * n + "1" + ")" * n, 197),
    "constructors": (lambda n: "return " + "{" * n + "}" * n, 198),
    "fields": (lambda n: "return " + "{x=" * n + "1" + "}" * n, 197),
    "calls": (lambda n: "f(" * n + "1" + ")" * n, 198),
    "indexes": (lambda n: "local t return " + "t[" * n + "1" + "]" * n, 197),
    "unary": (lambda n: "return " + "not " * n + "x", 197),
    "concatenation": (lambda n: "return " + "x.." * n + "x", 197),
    "power": (lambda n: "return " + "x^" * n + "x", 197),
    "blocks": (lambda n: "do " * n + "end " * n, 199),
    "branches": (lambda n: "if x then " * n + "end " * n, 198),
    "loops": (lambda n: "while x do " * n + "end " * n, 198),
    "functions": (lambda n: "function f() " * n + "end " * n, 199),
    "closures": (lambda n: "return function() " * n + "end " * n, 99),
    "targets": (lambda n: "local a; a" + ",a" * n + "=1", 198),
    "labels": (lambda n: numbered("::l#::", n), 199),
}

LIMITS = {
    "locals": (lambda n: "local " + numbered("a#", n, ","), 200, "local variables (limit is 200) in main function"),
    "parameters": (lambda n: f"function f({numbered('a#', n, ',')}) end", 200, "in function at line 1"),
    "upvalues": (upvalues, 255, "too many upvalues (limit is 255)"),
    "registers": (lambda n: "f(1" + ",1" * n + ")", 252, "function or expression needs too many registers"),
    "declarations": (lambda n: "do local a end " * n, 32767, "too many local variables (limit is 32767)"),
    "gotos": (lambda n: "goto a " * n + "::a::", 32767, "too many labels/gotos (limit is 32767)"),
    "jump": (lambda n: "local t for i = 1, 2 do t = t" + ".t" * n + " end", 131070, "control structure too long"),
}


@pytest.mark.parametrize("kind", NESTINGS)
def test_nesting(kind):
    source, most = NESTINGS[kind]
    assert isinstance(load_in_both(source(most)), bytes)
    assert "too many C levels (limit is 200)" in load_in_both(source(most + 1))


@pytest.mark.parametrize("kind", LIMITS)
def test_limit(kind):
    source, most, message = LIMITS[kind]
    assert isinstance(load_in_both(source(most)), bytes)
    assert message in load_in_both(source(most + 1))


def test_visible_labels():
    """Real Lua takes seconds over this many, so it is not asked."""
    assert isinstance(moonlet_load(numbered("::l#:: do end", 32767)), bytes)
    assert moonlet_load(numbered("::l#:: do end", 32768)) == "too many labels/gotos (limit is 32767)"


def test_functions_in_one_function(monkeypatch):
    """The real limit, 262143, takes seconds to reach."""
    monkeypatch.setattr("moonlet.bytecode.opcodes.MAX_BX", 3)
    assert isinstance(moonlet_load("function f() end " * 3), bytes)
    assert moonlet_load("function f() end " * 4) == "too many functions (limit is 3)"


def test_constants_in_one_function(monkeypatch):
    """The real limit, 67108863, takes gigabytes to reach."""
    monkeypatch.setattr("moonlet.compiler.assembler.MAX_AX", 3)
    assert isinstance(moonlet_load("return 1, 2, 3"), bytes)
    assert moonlet_load("return 1, 2, 3, 4") == "too many constants (limit is 3)"


@pytest.mark.parametrize("kind", NESTINGS)
def test_deepest_source_from_a_deep_host(kind):
    def descend(frames):
        return descend(frames - 1) if frames else moonlet_load(moonlet_load(source(most)))

    source, most = NESTINGS[kind]
    assert descend(sys.getrecursionlimit() - 100 - len(inspect.stack(0))) == load_in_both(source(most))


@pytest.mark.parametrize(
    "source",
    [
        lambda n: "return " + "a or " * n + "a",
        lambda n: "return " + "a < 1 and " * n + "a",
        lambda n: "if a then " + "elseif a then " * n + "end",
        lambda n: "while a do " + "if a then break end " * n + "end",
        lambda n: numbered("goto l#", n) + " " + numbered("::l#:: f()", n),
        lambda n: numbered("goto l# ::l#::", n),
        lambda n: numbered("g# = #.5", n),
    ],
)
def test_work_is_linear(source):
    def lines_executed(size):
        count = 0

        def trace(frame, event, argument):
            nonlocal count
            count += 1
            return trace

        outer = sys.gettrace()
        sys.settrace(trace)
        try:
            compile_source(source(size), "=test")
        finally:
            sys.settrace(outer)
        return count

    assert lines_executed(1200) < 2.1 * lines_executed(600)
