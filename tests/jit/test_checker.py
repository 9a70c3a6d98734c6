"""The checker accepts a sound graph, and rejects one that breaks any of its rules."""

import pytest
from jit.sketching import Sketch

from moonlet.jit import operations as ops
from moonlet.jit.checker import BrokenGraph, check_graph
from moonlet.jit.ir import Block, Node


def test_a_sound_graph_is_accepted():
    s = Sketch()
    a = s.parameter()
    s.checkpoint(a)
    s.either(s.emit(ops.IS_TRUE, a), lambda: s.emit(ops.CALL, a, detail=False))
    assert check_graph(s.finish(s.loop(a, lambda value: s.emit(ops.NEGATE, value)))) is None


def early_terminator(s):
    s.emit(ops.RETURN, 1)


def no_terminator(s):
    entry = s.block
    s.jump(Block())
    entry.nodes[-1].operation = ops.COPY


def branch_with_one_target(s):
    target = Block()
    s.end(ops.BRANCH, True, targets=[target])
    s.block = target


def branch_to_a_merge(s):
    s.block, merge = s.branch(True)
    s.jump(merge)


def value_without_a_parameter(s):
    s.jump(Block(), 1)


def wrong_detail(s):
    s.emit(ops.GET_FIELD, s.parameter(), detail=1)


def no_snapshot(s):
    s.emit(ops.NEGATE, 1).snapshot = None


def no_waiting_snapshot(s):
    s.emit(ops.LENGTH, 1).waiting = None


def use_before_definition(s):
    s.emit(ops.NEGATE, s.emit(ops.COPY, 1))
    s.block.nodes.reverse()


def value_of_one_side(s):
    s.emit(ops.NEGATE, s.either(True, lambda: s.emit(ops.COPY, 1))[0])


def undefined_in_a_snapshot(s):
    s.checkpoint(Node(ops.COPY, []))
    s.emit(ops.NEGATE, 1)


def undefined_in_a_callers_snapshot(s):
    s.checkpoint(Node(ops.COPY, []))
    parent = s.snapshot
    s.checkpoint()
    s.snapshot.parent = parent
    s.emit(ops.LENGTH, 1)


@pytest.mark.parametrize(
    ("build", "rule"),
    [
        (early_terminator, "one terminator, last"),
        (no_terminator, "one terminator, last"),
        (branch_with_one_target, "wrong number of targets"),
        (branch_to_a_merge, "only a jump leads to a merge"),
        (value_without_a_parameter, "one value for each parameter"),
        (wrong_detail, "wrong kind of detail"),
        (no_snapshot, "fails without a snapshot"),
        (no_waiting_snapshot, "raises without a snapshot"),
        (use_before_definition, "uses a copy that may not exist"),
        (value_of_one_side, "uses a copy that may not exist"),
        (undefined_in_a_snapshot, "uses a copy that may not exist"),
        (undefined_in_a_callers_snapshot, "uses a copy that may not exist"),
    ],
)
def test_a_broken_graph_is_rejected(build, rule):
    s = Sketch()
    build(s)
    with pytest.raises(BrokenGraph, match=rule):
        check_graph(s.finish())
