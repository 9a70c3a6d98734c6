"""No `except` clause that Lua code runs through may swallow the exception of a host's signal handler."""

import ast
import builtins
from pathlib import Path

import pytest

import moonlet

ROOT = Path(moonlet.__file__).parent
# The others are Python's own protocols and conditions.
LIKELY = {name for name, kind in vars(builtins).items() if isinstance(kind, type) and issubclass(kind, Exception)}
LIKELY -= {"StopIteration", "RecursionError", "MemoryError", "SyntaxError", "UnicodeDecodeError", "UnicodeEncodeError"}
FOLLOW_THE_RULE = {"is_interruption", "pass_on_interruption", "reason", "failure", "named_failure"}


def names_in(node):
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}


def clauses(path):
    for function in ast.walk(ast.parse(path.read_text("utf-8"))):
        # No exception can leave a `__del__`.
        if isinstance(function, ast.FunctionDef) and function.name != "__del__":
            yield from (node for node in ast.walk(function) if isinstance(node, ast.ExceptHandler))


@pytest.mark.parametrize("package", ["numeric", "runtime", "interpreter", "jit", "stdlib"])
def test_every_clause_that_could_swallow_one_asks_first(package):
    found = [(path, clause) for path in (ROOT / package).rglob("*.py") for clause in clauses(path)]
    assert found
    assert [
        f"{path.name}:{clause.lineno}"
        for path, clause in found
        if names_in(clause.type) & LIKELY and not names_in(clause) & FOLLOW_THE_RULE
    ] == []
