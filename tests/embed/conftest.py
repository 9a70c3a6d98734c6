import pytest

from moonlet import Lua


@pytest.fixture(params=["off", "auto", "always"])
def jit(request):
    return request.param


@pytest.fixture
def lua(jit):
    return Lua(jit=jit)
