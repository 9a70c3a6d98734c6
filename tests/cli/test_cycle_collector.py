"""The command runs Python's cycle collector more often while that finds much garbage."""

import subprocess
import sys

import pytest

from moonlet.cli.cycle_collector import LONGEST_PERIOD, SHORTEST_PERIOD

pytestmark = pytest.mark.native

CYCLES = "for _ = 1, 6e5 do local t = {} t[1] = t last = t end "
LIVE_DATA = "local all = {} for i = 1, 6e5 do all[i] = {i} end "


def period_after(source):
    program = "import gc, sys; from moonlet.cli.lua import main; main(sys.argv); print(gc.get_threshold()[0])"
    return int(subprocess.check_output([sys.executable, "-c", program, "--jit=native-always", "-e", source]))


def test_garbage_in_cycles_shortens_the_period():
    assert period_after(CYCLES) == SHORTEST_PERIOD


def test_live_data_lengthens_it_again():
    assert period_after(CYCLES + LIVE_DATA) == LONGEST_PERIOD
