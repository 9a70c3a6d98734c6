"""Hypothesis is seeded and quick by default. `pytest --hypothesis-profile=long` searches further, at random."""

import gc
from math import inf

import pytest
from clocks import Clock
from hypothesis import HealthCheck, settings

from moonlet.jit.native.availability import require_support
from moonlet.runtime.code_cache import CODE_CACHE, DEFAULT_CAPACITY

pytest.register_assert_rewrite("oracle", "event_loops")

_COMMON = {"deadline": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **_COMMON)
settings.register_profile("long", max_examples=5000, derandomize=False, **_COMMON)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--refresh-golden", action="store_true", help="rewrite the expected IR in tests/jit/golden")


def pytest_runtest_setup(item):
    if item.get_closest_marker("native"):
        try:
            require_support()
        except (ImportError, RuntimeError) as error:
            pytest.skip(str(error))


@pytest.fixture(autouse=True, scope="module")
def _small_heap():
    """What earlier files have left lives to the end, so the collection after each test need not look at it."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _own_garbage():
    """A warning from a finalizer fails the test that left the object, and not whichever is running later."""
    yield
    gc.collect()


@pytest.fixture(autouse=True)
def _own_code_cache():
    """Which code is compiled must not depend on the tests that ran before."""
    CODE_CACHE.resize(DEFAULT_CAPACITY)


@pytest.fixture(autouse=True)
def _time_for_names(monkeypatch):
    """Otherwise a pause of the machine turns the names in a traceback into question marks."""
    monkeypatch.setattr("moonlet.embed.reporting._SECONDS_FOR_NAMES", inf)


@pytest.fixture
def clock(monkeypatch):
    """For any test in which something must finish under a `seconds` limit."""
    clock = Clock()
    clock.install(monkeypatch)
    return clock


@pytest.fixture
def install_package(tmp_path):
    """Puts a package of one module in `tmp_path` as pip would, without a registry."""

    def install(name, source, entry_points):
        (tmp_path / f"{name}.py").write_text(source)
        information = tmp_path / f"{name}-1.0.dist-info"
        information.mkdir()
        (information / "METADATA").write_text(f"Name: {name.replace('_', '-')}\nVersion: 1.0\n")
        (information / "entry_points.txt").write_text(entry_points)

    return install
