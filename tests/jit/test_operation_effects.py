"""What operations do that a script's output does not show: steps, memory credit, safepoints, depth and layout."""

import itertools
from unittest.mock import patch

import pytest
from jit.observing import observing
from jit.subjects import AMPLE, LOOP, Subject

from moonlet.jit import operations as ops
from moonlet.jit.grades import PYTHON
from moonlet.runtime.limits.long_work import LONG_PASS
from moonlet.runtime.limits.memory import LARGE_ALLOCATION
from moonlet.runtime.limits.sizes import BYTES_PER_STEP, SLOT_SIZE, STRING_SIZE, TABLE_SIZE
from moonlet.runtime.signals import Cancelled, LimitReached
from moonlet.runtime.tables.access import raw_clear, raw_set
from moonlet.runtime.tables.array_part import APPEND_CHECK_INTERVAL
from moonlet.runtime.tables.hash_part import FEW_CLEARED_KEYS
from moonlet.runtime.tables.table import NO_ARRAY, new_table
from moonlet.runtime.values import TRUE

_LONGEST = LARGE_ALLOCATION - STRING_SIZE - 1


def covers(*operations, fails_by=()):
    """Files a test under operations, with the causes of failure that it shows."""

    def note(test):
        test.operations, test.fails_by = operations, fails_by
        return test

    return note


def compiled(body, *calls, **options):
    subject = Subject(body, argument_lists=calls, **options)
    for arguments in calls * 2:
        subject.call(arguments)
    subject.compile()
    return subject


def bytes_spent(subject, *arguments):
    subject.state.memory.credit = AMPLE
    with observing() as seen:
        subject.enter(subject.function, *arguments)
    assert seen.executed
    assert not seen.failures
    return AMPLE - subject.state.memory.credit


@covers(ops.ALLOCATE)
def test_a_table_is_paid_for():
    assert bytes_spent(compiled("return { a, b }", "1, 2", is_metered=True), 1, 2) == TABLE_SIZE + 2 * SLOT_SIZE


@covers(ops.ALLOCATE, fails_by=[AssertionError])
def test_an_overdraft_goes_to_the_interpreter():
    subject = compiled("return {}", "1", is_metered=True)
    for credit, failures in ((TABLE_SIZE, []), (TABLE_SIZE - 1, [(AssertionError, {ops.ALLOCATE})])):
        subject.state.memory.credit = credit
        with observing() as seen:
            subject.enter(subject.function)
        assert seen.failures == failures


@covers(ops.ALLOCATE_TEXT)
def test_joined_text_is_paid_for():
    subject = compiled("return a .. b", "'a', 'b'", is_metered=True)
    assert bytes_spent(subject, "moon", "let") == STRING_SIZE + len("moonlet")


@covers(ops.ALLOCATE_TEXT, ops.ALLOCATE_ITEMS)
def test_an_overdraft_or_a_long_string_is_reported_and_nothing_else():
    subject = compiled("return a .. '!'", "'a'", is_metered=True)
    for length, spare, is_reported in ((4, 0, False), (4, -1, True), (_LONGEST, 9, False), (_LONGEST + 1, 9, True)):
        subject.state.memory.credit = STRING_SIZE + 1 + length + spare
        with observing() as seen:
            subject.enter(subject.function, "x" * length)
        assert ("allocate" in seen.callees) == is_reported
        assert subject.state.memory.credit == spare


@covers(ops.ALLOCATE_ITEMS)
def test_listed_values_are_paid_for():
    subject = compiled("return { ... }", "1", "1, 2", is_metered=True)
    assert bytes_spent(subject, 1, 2, 3) == TABLE_SIZE + 3 * SLOT_SIZE


@covers(ops.CHARGE_VALUES)
def test_passing_on_many_values_takes_steps():
    subject, counts = compiled("return 0, ...", "1", "1, 2", is_metered=True), []
    for count in (1, 10 * BYTES_PER_STEP, BYTES_PER_STEP):
        before = subject.steps()
        subject.enter(subject.function, *range(count))
        counts.append(subject.steps() - before)
    assert counts[1] >= counts[0] + 10
    assert counts[2] > counts[0]


@covers(ops.STEP)
def test_the_end_of_a_batch_of_steps_checks_the_limit():
    subject = compiled("for _ = 1, a do end", "2", is_metered=True)
    subject.state.meter.budget.max_steps = subject.steps() + 1000
    with pytest.raises(LimitReached):
        subject.enter(subject.function, 2000)


@covers(ops.STEP, fails_by=["finish_batch"])
def test_the_end_of_a_batch_of_steps_notices_an_overdraft():
    counts = []
    for credit, failures in ((AMPLE, []), (-1, [("finish_batch", {ops.STEP})])):
        subject = compiled("for _ = 1, a do type(a) end", "2", is_metered=True)
        subject.state.memory.credit, before = credit, subject.steps()
        with observing() as seen:
            subject.enter(subject.function, 1000)
        assert seen.failures == failures
        counts.append(subject.steps() - before)
    assert counts[0] == counts[1]


def test_library_work_does_not_keep_a_loop_from_ending_a_batch():
    subject = compiled("for _ = 1, a do b:find('y', 1, true) end", "2, 'x'", is_metered=True)
    subject.state.memory.credit = -1
    with observing() as seen:
        subject.enter(subject.function, 300, "x" * 300 * BYTES_PER_STEP)
    assert seen.failures == [("finish_batch", {ops.STEP})]


@covers(ops.SAFEPOINT)
def test_a_safepoint_reads_the_clock_once_in_a_batch_and_takes_no_step():
    subject = compiled("return " + ", ".join(f"a.x{index} == b" for index in range(20)), "{}, 1", is_metered=True)
    meter, before = subject.state.meter, subject.steps()
    meter.budget.cancelled = True
    subject.enter(subject.function, new_table(), 1)
    assert subject.steps() == before + 1
    while not next(meter.safepoints):
        pass
    with pytest.raises(Cancelled):
        subject.enter(subject.function, new_table(), 1)


@covers(ops.DESCEND, fails_by=[AttributeError])
def test_deep_recursion_leaves_the_python_stack():
    subject = Subject("if a == 0 then return 0 end return 1 + b(a - 1, b)")
    subject.enter(subject.function, 3, subject.function)
    subject.compile()
    with observing() as seen:
        assert subject.enter(subject.function, 3000, subject.function) == 3000
    assert seen.failures
    assert all(failure == (AttributeError, {ops.DESCEND}) for failure in seen.failures)


@covers(ops.FAIL_SOMETIMES, fails_by=[AssertionError])
def test_forced_failures_come_when_asked_for():
    subject = compiled("return a + 1", "1", forced_failures=iter([False, True]))
    for failures in ([], [(AssertionError, {ops.FAIL_SOMETIMES})]):
        with observing() as seen:
            assert subject.enter(subject.function, 1) == 2
        assert seen.failures == failures
        assert ops.FAIL_SOMETIMES in seen.executed


@covers(ops.FRAME_FUNCTION)
def test_on_stack_replacement_finds_the_running_closure():
    subject = Subject("return function() local n = 0 for _ = 1, 5 do n = n + a end return n end")
    first, second = (subject.enter(subject.function, value) for value in (1, 2))
    subject.function, subject.tier = first, LOOP
    subject.enter(first)
    subject.compile()
    with observing() as seen:
        assert (subject.enter(first), subject.enter(second)) == (5, 10)
    assert ops.FRAME_FUNCTION in seen.executed
    assert not seen.failures


@covers(ops.EQUAL)
def test_a_table_equals_itself_without_a_call():
    subject, table = compiled("return a == b", "{}, {}"), new_table()
    with observing() as seen:
        assert subject.enter(subject.function, table, table) is TRUE
    assert ops.EQUAL in seen.executed
    assert not seen.callees


def layout(table):
    return list(table.array), table.array is NO_ARRAY, dict(table.hash)


@covers(ops.SET_INTEGER)
def test_storing_integer_keys_gives_the_interpreters_layout():
    subject = compiled("a[b] = c", "list(), 1, 5", "list(), 4, 5", "list(), 9, 5")
    queue = [pair for key in range(1, 2 * APPEND_CHECK_INTERVAL + 2) for pair in ((key, key), (key, None))]
    backwards = [(key, key) for key in range(40, -3, -1)]
    scattered = [(key * 7 % 23, key if key % 5 else None) for key in range(60)]
    for stores, hash_size in itertools.product((queue, backwards, scattered), (0, 1)):
        ours, expected = new_table(0, hash_size), new_table(0, hash_size)
        for key, value in stores:
            subject.enter(subject.function, ours, key, value)
            raw_set(expected, key, value)
            assert layout(ours) == layout(expected)


@covers(ops.RAW_CLEAR)
def test_clearing_integer_keys_gives_the_interpreters_layout():
    subject = compiled("a[b | 0] = nil", "list(), 8")
    for names in (0, 1, FEW_CLEARED_KEYS, FEW_CLEARED_KEYS + 1):
        ours, expected = new_table(), new_table()
        for table in (ours, expected):
            for key in (1, 2, 3, 0, -1, 50, 60, *map(str, range(names))):
                raw_set(table, key, 1)
            for name in range(names):
                raw_clear(table, str(name))
            raw_set(table, 70, 1)
        for key in (50, 55, 3, 1, 0, -1, 60):
            with observing() as seen:
                subject.enter(subject.function, ours, key)
            raw_clear(expected, key)
            assert layout(ours) == layout(expected)
            if key == 50:
                assert ("raw_clear" in seen.callees) == (names > FEW_CLEARED_KEYS)


@covers(ops.NEW_TABLE, ops.NEW_LIST, ops.MAKE_TABLE)
def test_constructors_give_the_interpreters_layout():
    long = ", ".join(["0"] * 201)
    body = f"local a = ... return {{}}, {{ x = a }}, {{ a, x = a }}, {{ a, nil }}, {{ a, ... }}, {{ {long} }}"
    subject = Subject(body)
    expected = subject.enter(subject.function, 1)
    subject.compile()
    with observing() as seen:
        made = subject.enter(subject.function, 1)
    assert not seen.failures
    assert [*map(layout, made)] == [*map(layout, expected)]
    assert all(table.hash is table.__dict__ and table.meta is table.side_notes is None for table in made)


@covers(ops.ENTRIES)
def test_a_long_traversal_ends_the_batch_of_steps():
    subject = compiled("for _ in next, a do end", "{ x = 1 }", is_metered=True)
    for size in (LONG_PASS - 1, LONG_PASS):
        table = new_table()
        table.hash.update(dict.fromkeys(map(str, range(size))))
        with observing() as seen:
            subject.enter(subject.function, table)
        assert (ops.ENTRIES in seen.helped) == (size == LONG_PASS)


@covers(ops.WARM_UP, fails_by=[StopIteration])
def test_code_counts_its_calls_until_there_is_a_verdict():
    subject = Subject("return (a + 1) * (a + 2)", argument_lists=["1"])
    subject.call("1")
    with patch("moonlet.jit.native.promotion.Promotion._countdown", lambda *_: iter("ab")):
        subject.compile(grade=PYTHON)
    for failures in ([], [], [(StopIteration, {ops.WARM_UP})]):
        with observing() as seen:
            assert subject.enter(subject.function, 1) == 6
        assert seen.failures == failures
    assert not subject.function.routine.is_compiled


@covers(ops.COUNT_DOWN, fails_by=[StopIteration])
def test_a_callee_is_inlined_once_it_has_been_called_enough():
    setup = "local function g(x) return (x + 1) * (x + 2) * (x + 3) * (x + 4) end"
    subject = Subject("return (g(a))", setup, argument_lists=["1"])
    subject.call("1")
    subject.state.jit.calls_before_inlining = 2
    subject.compile(inlines=False)
    for failures in ([], [], [(StopIteration, {ops.COUNT_DOWN})]):
        with observing() as seen:
            assert subject.enter(subject.function, 1) == 120
        assert seen.failures == failures
    assert subject.function.routine.compilation.inlines
