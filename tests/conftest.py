"""Hypothesis is seeded and quick by default. `pytest --hypothesis-profile=long` searches further, at random."""

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("oracle", "event_loops")

_COMMON = {"deadline": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **_COMMON)
settings.register_profile("long", max_examples=5000, derandomize=False, **_COMMON)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--refresh-golden", action="store_true", help="rewrite the expected IR in tests/jit/golden")
