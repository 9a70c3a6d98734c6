from jit.cases.case import Case

from moonlet.jit import operations as ops
from moonlet.runtime.signals import GuardFailed

CASES = [
    Case(ops.HAS_TYPE, "return a * b", "7, 2", {AssertionError: "7.5, 2; 7, '2'"}),
    Case(ops.HAS_TYPE, "return a * b", "7.5, 2; 7, 2.5; 7, 2", {AssertionError: "'7', 2"}),
    Case(ops.HAS_TYPE, "return a[b]", "{}, 'k'; {}, true; {}, nil", {AssertionError: "list(), 1; list(), 1.0"}),
    Case(ops.HAS_TYPE, "a[b] = 1 return a", "{}, 'k'; {}, true", {AssertionError: "{}, nil; {}, 1; {}, 0/0"}),
    Case(ops.HAS_TYPE, "return { a(b) }", "math.abs, 1; type, 1", {AssertionError: "string.byte, ''"}),
    Case(ops.NOT_NIL, "return a.x", "{ x = 1 }; { x = false }", {AssertionError: "heir({ x = 2 }, { x = nil })"}),
    Case(ops.BOUNDED, "return a << b", "1, 0; 0, 63", {AssertionError: "1, -1; 1, 64", TypeError: "1, '2'"}),
    Case(ops.BOUNDED, "return a[b]", "list(), 1", {AssertionError: "list(), 0; list(), -1", TypeError: "list(), 'x'"}),
    Case(ops.NO_OVERFLOW, "return a + b", "7, 2", {AssertionError: "math.maxinteger, 1", TypeError: "'1', '2'"}),
    Case(ops.NO_OVERFLOW, "return a - b", "7, 2", {AssertionError: "math.mininteger, 1"}),
    Case(ops.FINAL, "return a.x", "{}; { x = 1 }; with({}, { x = 1 })", {AssertionError: "heir { x = 2 }"}),
    Case(ops.CHECK, "if a < b then return a + 1 end return a + 2", "1, 2", {AssertionError: "2, 1"}),
    Case(ops.CHECK, "if a < b then return a + 1 end return a + 2", "2, 1", {AssertionError: "1, 2"}),
    Case(ops.DEOPTIMISE, "local x = a() return x + 1", fails={GuardFailed: "function() return 1 end"}, warm="nil"),
]
