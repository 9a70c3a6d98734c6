"""What the rules of lowering have to work with: operands in the form that they want, guards, and calls of stubs.

No rule trusts the IR's types for the safety of memory. It asks for a table, say, and gets a check unless one has been
made on every way here.
"""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit import types
from moonlet.jit.ir import Node, Snapshot
from moonlet.jit.native import callbacks
from moonlet.jit.native import structures as s
from moonlet.jit.native.layouts import FLOAT_VALUE
from moonlet.jit.native.low import (
    ADDRESS,
    FLAG,
    FLOAT,
    FREES,
    INTEGER,
    MOVES_SLOTS,
    NOTHING,
    OBJECT,
    Block,
    Builder,
    Callee,
    Value,
)
from moonlet.jit.native.sites import Mixed, NativeSite, parts_of
from moonlet.jit.native.stubs import FAILED, stub_for
from moonlet.jit.native.subroutines import numbers
from moonlet.jit.native.subroutines.calls import call_out
from moonlet.jit.native.subroutines.references import is_a, store_object
from moonlet.runtime.tables.table import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypeAlias, TypeVar

    from moonlet.jit.ir import Graph
    from moonlet.jit.native.low import Operand
    from moonlet.jit.native.sites import Form, Stub
    from moonlet.runtime.state import State

    # Takes the function, a node, and the node's operands.
    Rule: TypeAlias = Callable[..., "Form | None"]
    Key = TypeVar("Key")
    Fact = TypeVar("Fact")

RULES: dict[ops.Operation, Rule] = {}


def lowers(*operations: ops.Operation) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(operations, rule))
        return rule

    return register


class Facts:
    """What holds on every way to some place."""

    def __init__(self) -> None:
        self.classes: dict[Node, type] = {}
        self.unboxed: dict[Node, Form] = {}
        self.boxed: dict[Node, Value] = {}
        self.slots: dict[tuple[Node, object], Value] = {}  # By table and key.
        self.exits: dict[object, NativeSite] = {}
        self.steps_in_hand = 0  # So many can be taken before the batch could end.

    def common_with(self, others: Sequence[Facts]) -> Facts:
        facts = Facts()
        facts.classes = _common(self.classes, [other.classes for other in others])
        facts.unboxed = _common(self.unboxed, [other.unboxed for other in others])
        facts.boxed = _common(self.boxed, [other.boxed for other in others])
        facts.slots = _common(self.slots, [other.slots for other in others])
        facts.exits = _common(self.exits, [other.exits for other in others])
        facts.steps_in_hand = min([each.steps_in_hand for each in (self, *others)])
        return facts

    def copy(self) -> Facts:
        return self.common_with(())


def _common(facts: dict[Key, Fact], others: list[dict[Key, Fact]]) -> dict[Key, Fact]:
    for other in others:
        facts = {key: fact for key, fact in facts.items() if other.get(key) is fact}
    return facts.copy()


class Function(Builder):
    """`leave` is the stub of its exits. Unless it `inlines`, it calls every subroutine."""

    node: Node  # The one that is being lowered.

    def __init__(self, graph: Graph, state: State, leave: Stub, inlines: bool) -> None:
        super().__init__()
        self.is_hot = inlines
        self.graph = graph
        self.state = state
        self.forms: dict[Node, Form] = {}
        self.facts = Facts()
        self._leave = leave
        self._dead_ends: dict[Stub, NativeSite] = {}
        kinds = ADDRESS, ADDRESS, INTEGER, OBJECT, ADDRESS
        self.segment, caller, height, subject, self.arguments = (self.parameter(self.blocks[0], k) for k in kinds)
        self.frame = self.reserve(0)
        self.frame[s.FRAME_CALLER], self.frame[s.FRAME_HEIGHT] = caller, height
        subject.is_lent = True
        self.forms[graph.function] = subject

    def call(self, callee: Callee, *arguments: Operand) -> Value:
        if callee.effects & (MOVES_SLOTS | FREES):
            self.facts.slots.clear()
        return super().call(callee, *arguments)

    # Operands.

    def form(self, node: Node) -> Form:
        """Unboxed, if it is known to be a number."""
        if node.operation is not ops.CONSTANT:
            return self._known_form(node)
        if node.types == types.FLOAT:
            return self.opaque_float(node.value)
        kind = {types.INTEGER: INTEGER, types.CONDITION: FLAG}.get(node.types)
        return self.refer_to(node.value) if kind is None else self.constant(int(node.value), kind)

    def _known_form(self, node: Node) -> Form:
        return self.facts.unboxed.get(node, self.forms[node])

    def opaque_float(self, number: float) -> Value:
        """LLVM would fold a constant, and might give a NaN another sign than the processor does."""
        return self.refer_to(number)[FLOAT_VALUE]

    def as_object(self, node: Node) -> Value:
        if node.is_constant():
            return self.refer_to(node.value)
        form = self.forms[node]
        if is_object(form):
            assert isinstance(form, Value)
            return form
        if node not in self.facts.boxed:
            self.facts.boxed[node] = self.box(self.form(node))
        return self.facts.boxed[node]

    def box(self, form: Form) -> Value:
        if isinstance(form, Mixed):
            return self.made(numbers.box_number(self.segment, *parts_of(form)))
        if form.kind is FLAG:
            return form.choose(self.refer_to(True), self.refer_to(False))
        if form.kind is OBJECT:
            return form
        return self.made((numbers.box_integer if form.kind is INTEGER else numbers.box_float)(self.segment, form))

    def as_flag(self, node: Node) -> Value:
        form = self.form(node)
        assert isinstance(form, Value)
        return form if form.kind is FLAG else form.equals(self.refer_to(True))

    def class_of(self, node: Node) -> type | None:
        """If it is known."""
        if node.is_constant():
            return type(node.value)
        form = self._known_form(node)
        if isinstance(form, Value) and form.kind in (INTEGER, FLOAT):
            return int if form.kind is INTEGER else float
        return self.facts.classes.get(node)

    def as_instance(self, node: Node, kind: type) -> Value:
        """For a class other than those of numbers."""
        subject = self.as_object(node)
        if self.class_of(node) is not kind:
            self.guard(is_a(subject, kind))
            self.facts.classes[node] = kind
            self.note_no_number(subject)
        return subject

    def as_table(self, node: Node) -> Value:
        return self.as_instance(node, Table)

    def note_no_number(self, subject: Value) -> None:
        self.emit("no_number", NOTHING, subject)

    def as_integer(self, node: Node) -> Value:
        """Fails on a float."""
        form = self.form(node)
        if isinstance(form, Mixed):
            self.guard(form.is_integer)
            return self._note_unboxed(node, form.integer)
        if form.kind is OBJECT:
            self.guard(is_a(form, int))
            return self._note_unboxed(node, numbers.integer_in(form))
        if form.kind is not INTEGER:
            self.guard(self.constant(0, FLAG))
        return form if form.kind is INTEGER else self.constant(1)

    def as_strict_float(self, node: Node) -> Value:
        """Fails on an integer."""
        form = self.form(node)
        if isinstance(form, Mixed):
            self.guard(~form.is_integer)
            return self._note_unboxed(node, form.as_float)
        if form.kind is OBJECT:
            self.guard(is_a(form, float))
            return self._note_unboxed(node, form[FLOAT_VALUE])
        if form.kind is not FLOAT:
            self.guard(self.constant(0, FLAG))
        return form.to(FLOAT)

    def _note_unboxed(self, node: Node, number: Value) -> Value:
        if not node.is_constant():
            self.facts.unboxed[node] = number
        return number

    def as_number(self, node: Node) -> Form:
        form = self.form(node)
        if isinstance(form, Mixed) or form.kind is not OBJECT:
            return form
        if node.types in (types.INTEGER, types.FLOAT):
            return self.as_integer(node) if node.types == types.INTEGER else self.as_strict_float(node)
        mixed = self.unbox(form)
        if not node.is_constant():
            self.facts.unboxed[node] = mixed
        return mixed

    def unbox(self, box: Value) -> Mixed:
        is_integer = is_a(box, int)
        self.guard(is_integer | is_a(box, float))
        integer = numbers.integer_if_any(box)
        return Mixed(is_integer, integer, numbers.float_in(box, integer))

    def as_float(self, node: Node) -> Value:
        """Of either kind of number."""
        if node.is_constant() and node.types == types.INTEGER:
            return self.opaque_float(float(node.value))
        return float_of(self.as_number(node))

    def as_mixed(self, node: Node) -> Mixed:
        form = self.as_number(node)
        if isinstance(form, Mixed):
            return form
        is_integer = form.kind is INTEGER
        return Mixed(
            self.constant(int(is_integer), FLAG), form if is_integer else self.constant(0), self.as_float(node)
        )

    def assign(self, slot: Value, node: Node) -> None:
        """A number that is not in a box yet may go into the one that is there."""
        form = self.refer_to(node.value) if node.is_constant() else self.facts.boxed.get(node, self.form(node))
        if isinstance(form, Mixed):
            self.require_memory(numbers.store_number(self.segment, slot, *parts_of(form)))
        elif form.kind is OBJECT:
            store_object(self.segment, slot, form)
        else:
            store = numbers.store_integer if form.kind is INTEGER else numbers.store_float
            self.require_memory(store(self.segment, slot, form))

    # Leaving.

    def guard(self, flag: Value) -> None:
        """The node fails unless `flag` holds. If it cannot fail, the IR has promised that."""
        self._leave_unless(flag, callbacks.report_fault)

    def require_memory(self, flag: Value) -> None:
        self._leave_unless(flag, callbacks.run_out_of_memory)

    def made(self, subject: Value) -> Value:
        """For what a subroutine has just made, which is in the pool."""
        self.require_memory(subject.differs(0))
        subject.may_be_box = False
        return subject

    def _leave_unless(self, flag: Value, last_resort: Stub) -> None:
        if flag.constant_value() != 1:
            self.emit("guard", NOTHING, flag).site = self._exit(last_resort)

    def _exit(self, last_resort: Stub) -> NativeSite:
        node, snapshot = self.node, self.node.snapshot
        if snapshot is None:
            return self._dead_ends.setdefault(last_resort, NativeSite(node, None, last_resort, [], {}))
        is_special = node.operation in (ops.DEOPTIMISE, ops.STEP, ops.ALLOCATE, ops.FAIL_SOMETIMES)
        key = snapshot, node if is_special else None
        site = self.facts.exits.get(key)
        if site is None:
            site = self.facts.exits[key] = NativeSite(node, None, self._leave, [], self._forms_in(snapshot))
        elif node is not site.node and node not in site.fused:
            site.fused.append(node)
        return site

    def _forms_in(self, snapshot: Snapshot | None) -> dict[Node, Form]:
        forms = {}
        if self.graph.is_loop and snapshot is not None:
            forms[self.graph.function] = self.forms[self.graph.function]
        while snapshot is not None:
            for node in snapshot.pinned:
                forms[node] = self._known_form(node)
            snapshot = snapshot.parent
        return forms

    # Calling out.

    def call_at_site(self, subroutine: Callee, stub: Stub, arguments: list[Value], *more: Operand) -> Value:
        """Call `subroutine(segment, frame, *more)`, which may call `stub`. An exception there ends the function."""
        stop = self.node.waiting or self.node.snapshot
        forms = self._forms_in(stop)
        if stop is not None and stop.native is not None:  # Its record has the arguments.
            operands = zip(self.node.operands, arguments, strict=True)
            forms |= {node: boxed for node, boxed in operands if not node.is_constant()}
        results = self.call(subroutine, self.segment, self.frame, *more)
        results.site = NativeSite(self.node, stop, stub, arguments, forms)
        self.facts.steps_in_hand = 0
        self.emit("guard", NOTHING, results.differs(0))
        return results

    def by_stub(self, subroutine: Callee = call_out) -> Value:
        """Do the node's work as the Python back end does."""
        node = self.node
        results = self.call_at_site(subroutine, stub_for(node), [self.as_object(each) for each in node.operands])
        results.may_be_box = False  # It is in the pool.
        if node.operation.may_fail():
            self.guard(results.differs(self.refer_to(FAILED)))
        return results

    def either(
        self,
        flag: Value,
        if_so: Callable[[], Value | None],
        otherwise: Callable[[], Value | None],
        expected: bool | None = True,
    ) -> Value | None:
        """Build both ways, and join them. If the first gives a value, the second must give one of the same kind."""
        blocks, after, before = (Block(), Block()), Block(), self.facts
        self.branch(flag, *blocks, expected)
        outcomes: list[Facts] = []
        is_hot = self.is_hot
        for block, build, is_taken in zip(blocks, (if_so, otherwise), (True, False), strict=True):
            self.start(block)
            self.facts, self.is_hot = before.copy(), is_hot and expected in (None, is_taken)
            result = build()
            if result is not None and result.kind is not NOTHING and not outcomes:
                self.parameter(after, result.kind).is_hot = is_hot
            self.jump(after, *[result] if result is not None and after.parameters else [])
            outcomes.append(self.facts)
        self.start(after)
        self.facts, self.is_hot = outcomes[0].common_with(outcomes[1:]), is_hot
        return after.parameters[0] if after.parameters else None


def is_object(form: Form) -> bool:
    return isinstance(form, Value) and form.kind is OBJECT


def is_of_kind(form: Form, kind: str) -> bool:
    return isinstance(form, Value) and form.kind is kind


def float_of(number: Form) -> Value:
    return number.as_float if isinstance(number, Mixed) else number.to(FLOAT)
