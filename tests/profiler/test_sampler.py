"""When samples are taken, and by whom, by a clock that the tests move."""

from itertools import count

import pytest

from moonlet import Lua
from moonlet.profiler.sampler import Sampler


@pytest.fixture
def lua():
    lua = Lua(jit="off")
    lua.execute("function busy(n) for i = 1, n or 1000 do end end")
    return lua


@pytest.fixture
def sampler(lua, clock):
    """One whose thread never gets the GIL."""
    sampler = Sampler(lua._host.state, str)
    sampler._schedule(clock.now, 0)
    lua._host.state.meter.alarm = sampler._alarm
    return sampler


def self_times(sampler):
    return {row.name: row.self_seconds for row in sampler.tally.functions() if row.self_seconds}


def test_a_script_samples_itself_if_the_thread_is_late(lua, sampler, clock):
    clock.tick = 1e-4
    lua.globals["busy"](100_000)
    assert sampler.tally.samples > 2
    assert self_times(sampler) == {"busy": sampler.tally.seconds}


def test_the_time_between_calls_is_not_blamed_on_the_next(lua, sampler, clock):
    clock.advance(1)
    lua.globals["busy"]()
    assert not sampler.tally.samples


def test_a_call_that_is_shorter_than_a_batch_is_seen_and_takes_the_same_steps(lua, sampler, clock):
    busy = lua.globals["busy"]
    clock.now, clock.tick = sampler._alarm.time - 1e-5, 1e-6
    busy(200)
    assert (list(self_times(sampler)), lua.steps) == (["busy"], 201)


def test_a_script_samples_itself_on_time_if_the_thread_is_early(lua, sampler, clock, monkeypatch):
    def wait(seconds):
        lua.execute("local f, seconds = ... f(seconds) busy()", clock.advance, seconds + 1e-6)

    due = sampler._due
    monkeypatch.setattr(sampler._stopping, "wait", wait)
    assert sampler._wait_until_due()
    sampler._sample_other_threads()
    assert (sampler.tally.samples, self_times(sampler)) == (1, {"busy": pytest.approx(due, abs=1e-5)})


def test_after_one_long_callback_the_alarm_is_noticed_in_the_next(lua, sampler, clock):
    def slow():
        clock.advance(1)

    lua.execute("local slow = ... for i = 1, 5 do slow() busy() end", slow)
    assert self_times(sampler) == {"busy": 1, "slow": 4}


@pytest.mark.parametrize("has_failed", [False, True])
def test_small_callbacks_are_soon_left_alone_unless_there_is_another_reason(lua, sampler, clock, has_failed):
    source = "local f, has_failed = ... f(1) busy() pcall(f, has_failed and {} or 0) for i = 1, 1000 do f(0) end"
    lua.load(source)(clock.advance, has_failed)
    assert lua._host.allowance.is_alert is has_failed


def test_costly_samples_come_less_often(lua, sampler, clock, monkeypatch):
    monkeypatch.setattr("moonlet.profiler.sampler.thread_time", count().__next__)
    lua.execute("for i = 1, 10 do (...)(1) busy() end", clock.advance)
    assert sampler.tally.samples == 1
