"""When samples are taken, by a clock that the tests move."""

from math import inf

import pytest

from moonlet import Lua
from moonlet.profiler.sampler import Sampler


class Waits:
    """Stands for the event that stops a sampler. Each wait lasts as long as it is asked to, or runs a script."""

    def __init__(self, clock, *scripts):
        self.clock, self.scripts = clock, list(scripts)

    def wait(self, seconds):
        self.clock.advance(max(seconds, 0) + 1e-6)
        self.scripts.pop(0)()

    def is_set(self):
        return False


@pytest.fixture
def lua():
    return Lua(jit="off")


@pytest.fixture
def sampler(lua):
    sampler = Sampler(lua._host.state, str)
    lua._host.state.meter.on_alarm = sampler._read_own_stack
    return sampler


def test_a_script_that_lets_go_of_the_gil_takes_its_own_sample(lua, sampler, clock):
    busy = lua.eval("function() for i = 1, 1000 do end end", name="busy.lua")
    sampler._stopping = Waits(clock, busy, busy)
    assert sampler._wait_for_sample(clock.now, 0)
    sampler.sample(1)
    sampler.sample(1)
    assert sampler.tally.lines() == [("(anonymous)", "busy.lua", 1, 1, 1)]


def test_no_alarm_is_set_if_the_gil_came_on_time(lua, sampler, clock):
    sampler._stopping = Waits(clock, lambda: clock.advance(1))
    assert sampler._wait_for_sample(clock.now, 0)
    assert lua._host.state.meter.alarm == inf


def test_costly_samples_come_less_often(sampler, clock):
    sampler._stopping = Waits(clock, int, int)
    sampler._wait_for_sample(clock.now, 1)
    assert clock.now >= 20
