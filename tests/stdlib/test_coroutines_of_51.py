"""lupa's 5.1 is changed to take any function as a coroutine's body, so it cannot be the oracle here."""

import pytest
from oracle import run_moonlet


@pytest.mark.parametrize("name", ["create", "wrap"])
def test_the_body_must_be_a_lua_function(name):
    expected = f"error: test:1: bad argument #1 to '{name}' (Lua function expected)"
    assert run_moonlet(f"coroutine.{name}(print)", version="5.1").decode() == expected
