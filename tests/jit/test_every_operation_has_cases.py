"""A new operation, or a new way to fail, needs a case in cases/ or a test that `covers` it."""

import pytest
from jit import test_bit_module, test_host_calls, test_operation_effects
from jit.cases import CASES

from moonlet.jit import operations as ops
from moonlet.jit.python import templates

OPERATIONS = [each for each in vars(ops).values() if type(each) is ops.Operation]
EFFECT_TESTS = [
    test
    for module in (test_operation_effects, test_host_calls, test_bit_module)
    for test in vars(module).values()
    if hasattr(test, "operations")
]


def test_only_these_have_no_template():
    in_no_block = {ops.CONSTANT, ops.PARAMETER, ops.UNMADE_TABLE, ops.UNMADE_RESULTS}
    assert set(OPERATIONS) - set(templates._TEMPLATES) == in_no_block | {ops.BELOW, ops.INVOKE, ops.ITERATED, ops.JUMP}


@pytest.mark.parametrize("operation", templates._TEMPLATES, ids=repr)
def test_it_is_shown_to_complete(operation):
    cases = [case for case in CASES if case.operation is operation and case.completing()]
    assert cases or any(operation in test.operations for test in EFFECT_TESTS)


@pytest.mark.parametrize("operation", templates._TEMPLATES, ids=repr)
def test_it_is_shown_to_fail_in_each_way_that_it_declares(operation):
    shown = {cause for case in CASES if case.operation is operation for cause in case.fails}
    shown.update(cause for test in EFFECT_TESTS if operation in test.operations for cause in test.fails_by)
    assert shown == {*operation.fails_by, *operation.helpers}
