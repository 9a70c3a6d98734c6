from jit.sketching import Sketch

from moonlet.jit import operations as ops
from moonlet.jit.details import Shape
from moonlet.jit.ir import Node
from moonlet.jit.passes.uses import count_uses


def test_an_unused_value_goes_with_all_that_fed_it():
    s = Sketch()
    a = s.parameter()
    s.emit(ops.STRING_LENGTH, s.emit(ops.TYPE_NAME, a))
    count_uses(s.finish())
    assert (s.operations(), a.uses) == ([ops.RETURN], 0)


def test_what_may_fail_or_has_an_effect_stays():
    s = Sketch()
    a = s.parameter()
    kept = [s.emit(ops.NEGATE, a), s.emit(ops.SET_FIELD, a, 1, detail="x"), s.emit(ops.CHARGE_VALUES, a)]
    count_uses(s.finish())
    assert s.nodes()[:-1] == kept


def test_each_operand_is_a_use():
    s = Sketch()
    a = s.parameter()
    total = s.emit(ops.ADD, a, a)
    count_uses(s.finish(total))
    assert (a.uses, a.user, total.uses, total.user) == (2, total, 1, s.nodes()[-1])


def test_users_of_a_guard_get_the_value_itself():
    s = Sketch()
    a = s.parameter()
    guard = s.emit(ops.NOT_NIL, a)
    count_uses(s.finish(guard))
    assert s.nodes()[0] is guard
    assert (s.nodes()[-1].operands, guard.uses, a.uses) == ([a], 0, 2)


def test_only_the_snapshot_of_a_node_that_stays_pins_values():
    s = Sketch()
    a = s.parameter()
    held, in_table, forgotten = (s.emit(ops.TYPE_NAME, a) for _ in range(3))
    s.checkpoint(forgotten)
    s.checkpoint(held, Node(ops.UNMADE_TABLE, [in_table], Shape(1, 0)))
    s.emit(ops.NEGATE, a)
    count_uses(s.finish())
    assert [(node.is_pinned, node in s.nodes()) for node in (held, in_table)] == [(True, True)] * 2
    assert (held.uses, forgotten in s.nodes()) == (0, False)


def test_a_value_that_a_loop_carries_only_for_itself_goes():
    s = Sketch()
    s.loop(0, lambda value: s.emit(ops.WRAP, value))
    count_uses(s.finish())
    assert ops.WRAP not in s.operations()
    assert not any(block.parameters for block in s.graph.blocks[1:])
    assert not any(node.operands for node in s.nodes() if node.operation is ops.JUMP)


def test_a_carried_value_that_is_used_after_the_loop_stays():
    s = Sketch()
    carried = s.loop(0, lambda value: s.emit(ops.WRAP, value))
    count_uses(s.finish(carried))
    assert ops.WRAP in s.operations()
    assert s.graph.blocks[1].parameters == [carried]


def test_the_functions_own_parameters_stay():
    s = Sketch()
    unused = s.parameter()
    count_uses(s.finish())
    assert s.entry.parameters == [unused]
