"""Compiled calls of 5.1's `bit` module give what the library does, without calling it."""

from itertools import product

from jit.observing import observing
from jit.test_operation_effects import covers

from moonlet import Lua
from moonlet.jit import operations as ops

VALUES = [0, 1, -1, 33, 0x1234_5678, 2**31 - 1, 2**31, -(2**31), -(2**31) - 1, 2**32, 10**14 - 1]
BINARY = ["band", "bor", "bxor", "lshift", "rshift", "arshift", "rol", "ror"]
CALLS = ["tobit(a)", "bnot(a)", "bxor(a, b, 5)", "ror(a, 7)", "bxor(bit.tobit(a), bit.lshift(b, 3))"]
CALLS += [f"{name}(a, b)" for name in BINARY]


@covers(ops.TO_INT32)
def test_results_and_steps_are_those_of_the_library():
    plain, compiling = (Lua(version="5.1", modules=["bit"], jit=jit, cache=False) for jit in ("off", "auto"))
    for call in CALLS:
        expected, compiled = (lua.eval(f"function(a, b) return (bit.{call}) end") for lua in (plain, compiling))
        for _ in range(400):
            compiled(3, 4)
        with observing() as seen:
            for a, b in product(VALUES, VALUES):
                assert (compiled(a, b), compiling.steps) == (expected(a, b), plain.steps), (call, a, b)
        assert ops.TO_INT32 in seen.executed
        assert not seen.failures
        assert call.partition("(")[0] not in seen.callees
        assert compiled(2.5, "7") == expected(2.5, "7")
