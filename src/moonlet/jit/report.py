"""What `--jit-report` prints: what was compiled, what was refused, and what was handed over most and why."""

from __future__ import annotations

from collections import Counter

from moonlet.jit import operations as ops
from moonlet.jit.grades import OPTIMISED, PYTHON

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.jit.frames import Site
    from moonlet.jit.ir import Node
    from moonlet.runtime.values import Routine

_SHOWN_DEOPTIMISATIONS = 15
# A host may run for months and compile without end. Beyond this many places, the rest are counted together.
_MAX_PLACES = 2000
_ELSEWHERE = "elsewhere"

_REASONS = {
    "a path that had not run before": (ops.DEOPTIMISE, ops.IS_TRUE, ops.IS_NOT_FALSE, ops.IS_NOT_NIL, ops.TO_BOOLEAN),
    "a value of another type": (ops.HAS_TYPE, ops.JOIN, ops.RANGE),
    "a large number, or an index out of range": (ops.NO_OVERFLOW, ops.BOUNDED, ops.BYTE_AT),
    "a negative zero": (ops.UNSIGNED_ZERO,),
    "a missing field or element": (
        ops.NOT_NIL,
        ops.GET_FIELD,
        ops.GET_TABLE_FIELD,
        ops.GET_KEY,
        ops.GET_ELEMENT,
        ops.SET_ELEMENT,
    ),
    "another metatable": (ops.FINAL, ops.INHERIT, ops.METATABLE, ops.LACKS_HANDLER, ops.LACKS_FIELD, ops.ENDS_LIST),
    "another callee, or a path that had not run before": (ops.SAME, ops.RUNS),
    "a comparison that had not gone this way": (ops.LESS, ops.LESS_EQUAL, ops.EQUAL, ops.EQUAL_PRIMITIVE),
    "a callee that is not a function": (ops.CALL, ops.CALL_YIELDING),
    "keys added during a traversal": (ops.ITERATE_ENTRIES,),
}
_REASON_OF = {operation: reason for reason, operations in _REASONS.items() for operation in operations}


def _place(routine: Routine, pc: int | None) -> str:
    prototype = routine.prototype
    return f"{prototype.short_source()}:{prototype.first_line if pc is None else prototype.line_at(pc)}"


def _count(counter: Counter[str], key: str) -> None:
    counter[key if key in counter or len(counter) < _MAX_PLACES else _ELSEWHERE] += 1


def _with_counts(counter: Counter[str]) -> list[str]:
    return [what + f" ({count} times)" * (count > 1) for what, count in counter.items()]


class Report:
    def __init__(self) -> None:
        self.compiled: Counter[str] = Counter()
        self.native: Counter[str] = Counter()
        self.not_native: Counter[str] = Counter()
        self.refused: Counter[str] = Counter()
        self.deoptimisations: Counter[str] = Counter()

    def note_compilation(
        self, routine: Routine, pc: int | None, refusal: str | None, grade: int, is_portable: bool
    ) -> None:
        what = f"{'function' if pc is None else 'loop'} at {_place(routine, pc)}"
        if is_portable:
            what += ", for all states"
        if grade == OPTIMISED:
            what += ", optimised"
        if refusal is None:
            _count(self.compiled if grade == PYTHON else self.native, what)
        else:
            _count(self.refused if grade == PYTHON else self.not_native, f"{what}: {refusal}")

    def note_deoptimisation(self, site: Site) -> None:
        nodes: list[Node] = [site.node, *site.fused]
        culprit = next((node for node in nodes if node.operation in _REASON_OF), site.node)
        assert culprit.origin is not None
        reason = _REASON_OF.get(culprit.operation, "an operand of another type")
        _count(self.deoptimisations, f"{_place(*culprit.origin)}: {reason}")

    def text(self, warming_up: int) -> str:
        """So many functions and loops may yet become machine code."""
        too_cold = [f"{warming_up} more: not run for long enough to repay that"] * bool(warming_up)
        compilations = self.compiled.total() + self.native.total()
        lines = [f"JIT: {compilations} compilations, {self.deoptimisations.total()} hand-overs"]
        sections = {
            "compiled": _with_counts(self.compiled),
            "compiled to machine code": _with_counts(self.native),
            "not compiled to machine code": [*self.not_native, *too_cold],
            "left to the interpreter": list(self.refused),
            "handed over most": [
                f"{count:7}  {what}" for what, count in self.deoptimisations.most_common(_SHOWN_DEOPTIMISATIONS)
            ],
        }
        for title, entries in sections.items():
            if entries:
                lines += [f"{title}:", *(f"  {entry}" for entry in entries)]
        return "\n".join(lines) + "\n"
