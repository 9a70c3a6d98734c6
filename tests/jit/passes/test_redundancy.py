import pytest
from jit.sketching import Sketch

from moonlet.jit import operations as ops
from moonlet.jit.details import Bounds, Inheritance, Shape
from moonlet.jit.passes.redundancy import remove_redundancy
from moonlet.jit.types import ANY, BOOLEAN, FLOAT, INTEGER, NIL, STRING, TABLE


def test_the_same_operation_is_done_once():
    s = Sketch()
    a, b = s.parameter(), s.parameter()
    first, again, swapped = (s.emit(ops.SUBTRACT, *pair) for pair in ((a, b), (a, b), (b, a)))
    remove_redundancy(s.finish(again))
    assert s.nodes()[:-1] == [first, swapped]
    assert s.nodes()[-1].operands == [first]


def test_new_tables_are_not_merged():
    s = Sketch()
    tables = [s.emit(ops.NEW_TABLE, detail=Shape(0, 0)) for _ in range(2)]
    remove_redundancy(s.finish())
    assert s.nodes()[:-1] == tables


@pytest.mark.parametrize(("types", "is_kept"), [(INTEGER, False), (INTEGER | NIL, True), (ANY, True)])
def test_a_guard_goes_only_if_it_cannot_fail(types, is_kept):
    s = Sketch()
    guard = s.emit(ops.HAS_TYPE, s.parameter(types), detail=INTEGER)
    remove_redundancy(s.finish())
    assert (guard in s.nodes()) == is_kept


READS = {
    "x": lambda s, t: s.emit(ops.FIND_FIELD, t, detail="x"),
    "inherited x": lambda s, t: s.emit(ops.INHERIT, t, t, detail=Inheritance("x", 1)),
    "element": lambda s, t: s.emit(ops.GET_ELEMENT, t, t),
    "metatable": lambda s, t: s.emit(ops.METATABLE, t),
    "upvalue": lambda s, t: s.emit(ops.GET_UPVALUE, t),
}
# Each is to another object, which may be the same one. With it are the reads that it may change.
WRITES = {
    "x": (lambda s, u: s.emit(ops.SET_FIELD, u, 1, detail="x"), {"x", "inherited x"}),
    "y": (lambda s, u: s.emit(ops.SET_FIELD, u, 1, detail="y"), set()),
    "__index": (lambda s, u: s.emit(ops.ADD_FIELD, u, 1, detail="__index"), {"inherited x"}),
    "any key": (lambda s, u: s.emit(ops.SET_KEY, u, u, 1), {"x", "inherited x"}),
    "element": (lambda s, u: s.emit(ops.SET_ELEMENT, u, 1, 1), {"element"}),
    "metatable": (lambda s, u: s.emit(ops.SET_METATABLE, u, u), {"metatable", "inherited x"}),
    "upvalue": (lambda s, u: s.emit(ops.SET_UPVALUE, u, 1), {"upvalue"}),
    "step": (lambda s, u: s.emit(ops.STEP, detail=0), set()),
    "call": (lambda s, u: s.emit(ops.CALL, u, detail=False), set(READS)),
}


@pytest.mark.parametrize("write", WRITES)
def test_a_write_forgets_just_the_reads_that_it_may_change(write):
    s, (emit_write, changed) = Sketch(), WRITES[write]
    t, u = s.parameter(), s.parameter()
    for emit_read in READS.values():
        emit_read(s, t)
    emit_write(s, u)
    later = {name: emit_read(s, t) for name, emit_read in READS.items()}
    remove_redundancy(s.finish())
    assert {name for name, node in later.items() if node in s.nodes()} == changed


def test_a_read_gives_what_was_stored_in_the_same_table():
    s = Sketch()
    t, u, value = s.parameter(), s.parameter(), s.parameter()
    s.emit(ops.SET_FIELD, t, value, detail="x")
    same, other = (s.emit(ops.GET_FIELD, each, detail="x") for each in (t, u))
    remove_redundancy(s.finish())
    assert (same.replacement, other.replacement) == (value, None)


def test_only_what_every_path_has_done_is_known_after_a_merge():
    s = Sketch()
    a = s.parameter()
    before = s.emit(ops.NEGATE, a)
    s.either(s.emit(ops.IS_TRUE, a), lambda: s.emit(ops.BIT_NOT, a))
    negated, inverted = s.emit(ops.NEGATE, a), s.emit(ops.BIT_NOT, a)
    remove_redundancy(s.finish())
    assert (negated.replacement, inverted.replacement) == (before, None)


def test_a_write_late_in_a_loop_reaches_a_read_early_in_it():
    s, inside = Sketch(), {}
    t = s.parameter()
    before = {name: s.emit(ops.FIND_FIELD, t, detail=name) for name in "xy"}

    def body(carried):
        inside.update({name: s.emit(ops.FIND_FIELD, t, detail=name) for name in "xy"})
        s.emit(ops.SET_FIELD, t, 1, detail="x")
        return carried

    s.loop(0, body)
    remove_redundancy(s.finish())
    assert (inside["x"].replacement, inside["y"].replacement) == (None, before["y"])


def test_a_condition_that_is_branched_on_is_tested_again():
    s = Sketch()
    a, b = s.parameter(), s.parameter()
    s.emit(ops.LESS, a, b)
    s.either(s.emit(ops.LESS, a, b), lambda: None)
    remove_redundancy(s.finish())
    assert s.operations().count(ops.LESS) == 2


def test_a_value_is_known_to_be_a_table_after_its_first_field():
    s = Sketch()
    t, u = s.parameter(), s.parameter()
    for table, name in ((t, "x"), (t, "y"), (u, "y")):
        s.emit(ops.GET_FIELD, table, detail=name)
    remove_redundancy(s.finish())
    assert s.operations()[:-1] == [ops.GET_FIELD, ops.GET_TABLE_FIELD, ops.GET_FIELD]


@pytest.mark.parametrize(
    ("operation", "types", "expected"),
    [
        (ops.IS_TRUE, TABLE | NIL, ops.IS_NOT_NIL),
        (ops.IS_TRUE, TABLE | BOOLEAN, ops.IS_NOT_FALSE),
        (ops.IS_TRUE, BOOLEAN | NIL, ops.SAME),
        (ops.IS_TRUE, TABLE | BOOLEAN | NIL, ops.IS_TRUE),
        (ops.EQUAL, STRING, ops.EQUAL_PRIMITIVE),
        (ops.EQUAL, STRING | TABLE, ops.EQUAL),
    ],
)
def test_a_test_is_simplified_as_far_as_the_types_allow(operation, types, expected):
    s = Sketch()
    node = s.emit(operation, s.parameter(types), *[s.parameter()] * (operation is ops.EQUAL))
    remove_redundancy(s.finish())
    assert node.operation is expected


@pytest.mark.parametrize(("types", "number", "kind"), [(FLOAT, 2, float), (FLOAT, 2**53 + 1, int), (ANY, 2, int)])
def test_an_integer_beside_a_float_is_converted_only_if_that_is_exact(types, number, kind):
    s = Sketch()
    node = s.emit(ops.LESS, s.parameter(types), number)
    remove_redundancy(s.finish())
    assert type(node.operands[1].value) is kind


def test_only_the_bound_that_can_be_passed_is_tested():
    s = Sketch()
    guard = s.emit(ops.BOUNDED, s.emit(ops.BIT_AND, s.parameter(), 255), detail=Bounds(0, 63))
    remove_redundancy(s.finish())
    assert guard.detail == Bounds(None, 63)
