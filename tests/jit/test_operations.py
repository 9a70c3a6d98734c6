"""Each operation completes where it should, fails only as it declares, and gives real Lua's results either way."""

import pytest
from jit.cases import CASES
from jit.observing import observing

COMPLETING = [case for case in CASES if case.completing()]
FAILING = [case for case in CASES if case.fails]


@pytest.mark.parametrize("case", COMPLETING, ids=str)
def test_completes_without_deoptimisation(case):
    calls = case.completing()
    subject = case.warmed_up(calls)
    subject.compile()
    for arguments in calls:
        with observing() as seen:
            subject.call(arguments)
        assert not seen.failures, arguments
        assert case.operation in seen.executed, arguments
        assert (case.operation in seen.helped) == case.is_helped(arguments), arguments
        assert not seen.wrong_depths, arguments
    assert subject.printed() == case.lua_prints(calls)


@pytest.mark.parametrize("case", FAILING, ids=str)
def test_fails_as_declared(case):
    calls = tuple(arguments for _, arguments in case.failing())
    subject = case.warmed_up(calls)
    subject.compile()
    for cause, arguments in case.failing():
        with observing() as seen:
            subject.call(arguments)
        # No other operation in the statement declares this cause, so the declaration is needed.
        assert seen.failures == [(cause, {case.operation})], arguments
    assert subject.printed() == case.lua_prints(calls)


@pytest.mark.parametrize("case", COMPLETING, ids=str)
def test_takes_every_kind_of_operand(case):
    arguments = case.completing()[0]
    subject = case.warmed_up((arguments,))
    subject.compile()
    subject.call(arguments)
    subject.sweep(arguments)
    assert subject.printed() == case.lua_prints((arguments,), swept=arguments)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_takes_the_steps_that_the_interpreter_does(case):
    calls = case.completing() + tuple(arguments for _, arguments in case.failing())
    interpreted, compiled = (case.warmed_up(calls, is_metered=True) for _ in range(2))
    compiled.compile()
    for arguments in calls:
        interpreted.call(arguments)
        compiled.call(arguments)
        assert compiled.steps() == interpreted.steps(), arguments
    assert compiled.printed() == case.lua_prints(calls)
