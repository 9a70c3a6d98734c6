"""Stubs made from the Python back end's templates, so that an operation needs no native form in order to work."""

from __future__ import annotations

import re
from functools import lru_cache
from types import CodeType, FunctionType

from moonlet.jit import types
from moonlet.jit.frames import is_failure_of
from moonlet.jit.ir import Node
from moonlet.jit.native.frames import read_stub
from moonlet.jit.python import support
from moonlet.jit.python.generate import state_prologue, subject_of
from moonlet.jit.python.templates import template_of
from moonlet.runtime.stack.readers import READER

# What a stub returns if its operation has failed.
FAILED = object()

_OPERAND = re.compile(r"[$#](\d+)")
_NAMES = {**support.NAMES, "FAILED": FAILED, "is_failure_of": is_failure_of, READER: read_stub}


def stub_for(node: Node) -> FunctionType:
    """It takes the operands as objects, and gives a condition as a `bool`."""
    operation = node.operation
    text = template_of(node)
    if operation.result and "$r" not in text:
        text = f"$r = True if {text} else False" if operation.result == types.CONDITION else f"$r = {text}"
    code = _code_of(text, len(node.operands), operation.may_fail())
    return FunctionType(code, _NAMES, "stub", (subject_of(node.detail), operation))


@lru_cache(maxsize=500)
def _code_of(template: str, operand_count: int, may_fail: bool) -> CodeType:
    text = _OPERAND.sub(r"a\1", template).replace("$r", "result").replace("$k", "subject").replace("$o", "subject")
    lines = [*text.split("\n"), "return result" if "$r" in template else "return None"]
    if may_fail:
        handler = ["except Exception as failure:", " if is_failure_of(operation, failure): return FAILED", " raise"]
        lines = ["try:", *(" " + line for line in lines), *handler]
    operands = "".join(f"a{index}, " for index in range(operand_count))
    source = "\n ".join([f"def stub(segment, depth, {operands}subject, operation):", state_prologue(lines), *lines])
    module = compile(source, "<compiled Lua>", "exec", dont_inherit=True, optimize=0)
    return next(constant for constant in module.co_consts if isinstance(constant, CodeType))
